"""The statistics in reports and comparisons."""

import math
from fractions import Fraction
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(correct: int, total: int) -> tuple[float, float]:
    """A 95% interval for a proportion, which stays sound for small samples and near 0 or 1."""
    if not total:
        return 0.0, 1.0
    centre = (correct + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(correct * (total - correct) / total + _Z**2 / 4) / (total + _Z**2)
    return (centre - reach if correct else 0.0), (centre + reach if correct < total else 1.0)


def mcnemar_p(gained: int, lost: int) -> float:
    """The exact two-sided test on the questions that only one of two runs got right."""
    changed = gained + lost
    tail = sum(math.comb(changed, count) for count in range(min(gained, lost) + 1))
    return min(1.0, float(Fraction(2 * tail, 2**changed)))


def difference_interval(gained: int, lost: int, total: int) -> tuple[float, float]:
    """A 95% interval for the change in accuracy on shared questions (Bonett and Price's adjusted Wald interval)."""
    up, down = (gained + 1) / (total + 2), (lost + 1) / (total + 2)
    reach = _Z * math.sqrt((up + down - (up - down) ** 2) / (total + 2))
    return max(-1.0, up - down - reach), min(1.0, up - down + reach)
