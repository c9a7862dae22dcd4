"""Turn an answer's score and status into the chance that it is right, for a model on which that was measured."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tablellm.errors import SettingsError
from tablellm.paths import config_file

FORMAT = 1
BUILT_IN = Path(__file__).with_name("calibration.json")  # written by eval/fit_ranking.py
_NEWTON_STEPS = 25

Curve = list[float]  # the weights of a constant, the score, and being "answered"


def curve_key(model: str, strategy: str, task: str) -> str:
    return f"{task} {strategy} {model}"


def own_file() -> Path:
    return config_file().with_name("calibration.json")


def find_curve(key: str) -> Curve | None:
    return (read_curves(BUILT_IN) | read_curves(own_file())).get(key)


def confidence(curve: Curve, score: float | None, is_answered: bool) -> float | None:
    if score is None and curve[1]:  # a taught query or a chat's edit, which the curve was not fitted on
        return None
    log_odds = curve[0] + curve[1] * (score or 0.0) + curve[2] * is_answered
    return round(1 / (1 + math.exp(-max(log_odds, -30.0))), 2)


def fit_curve(answers: Sequence[tuple[float | None, bool, bool]]) -> Curve:
    """From each answer's score, whether it was "answered", and whether it was right."""
    rows = [[1.0, score or 0.0, float(is_answered)] for score, is_answered, _ in answers]
    return fit_logistic(rows, [is_right for *_, is_right in answers])


def fit_logistic(rows: list[list[float]], outcomes: list[bool], counts: list[float] | None = None) -> list[float]:
    """Weights under a unit normal prior, which keeps them finite and small where the evidence is thin."""
    import numpy

    inputs, wanted = numpy.array(rows), numpy.array(outcomes, dtype=float)
    shares, weights = numpy.array(counts or [1.0] * len(rows)), numpy.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + numpy.exp(-inputs @ weights))
        curvature = (inputs.T * shares * chances * (1 - chances)) @ inputs + numpy.eye(len(weights))
        weights += numpy.linalg.solve(curvature, inputs.T @ (shares * (wanted - chances)) - weights)
    return [round(float(weight), 3) for weight in weights]


def read_curves(path: Path) -> dict[str, Curve]:
    if not path.exists():
        return {}
    try:
        stored: dict[str, Any] = json.loads(path.read_text(encoding="utf-8-sig"))
        if stored["format"] != FORMAT:
            raise SettingsError(f"{path} is not in format {FORMAT}, which this tablellm reads.")
        return {key: [float(a), float(b), float(c)] for key, (a, b, c) in stored["curves"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise SettingsError(f"Cannot read {path}. Delete it, and run `tablellm eval --calibrate` again.") from error


def with_curve(path: Path, key: str, curve: Curve) -> bytes:
    """The file's contents, with this curve added or replaced."""
    return (json.dumps({"format": FORMAT, "curves": read_curves(path) | {key: curve}}, indent=2) + "\n").encode()
