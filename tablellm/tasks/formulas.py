"""Sums and products that hold between a table's columns, such as revenue = units * price."""

import operator
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, islice

from tablellm.tasks.cells import Cells

_SIGNS = {"+": (operator.add, operator.sub), "*": (operator.mul, operator.truediv)}
_MOST_COLUMNS = 40
_LEAST_ROWS, _TESTED_ROWS = 6, 2_000
_LEAST_SHARE = 0.9
_FINEST = Decimal("1e-9")

Numbers = list[Decimal | None]


@dataclass(frozen=True)
class Formula:
    result: str
    expression: str
    sign: str
    columns: tuple[int, int, int]  # the result, then the two operands
    share: float  # of the complete rows, those on which it holds
    numbers: dict[int, Numbers]
    steps: dict[int, Decimal]  # each column's last decimal place

    def __str__(self) -> str:
        return f"{self.result} = {self.expression}"

    def solve(self, row: int, column: int) -> Decimal | None:
        """The value that the row's other two cells call for, if they settle it."""
        first, second = (self.numbers[other][row] for other in self.columns if other != column)
        forward, backward = _SIGNS[self.sign]
        is_result = column == self.columns[0]
        if first is None or second is None or (self.sign == "*" and not is_result and not second):
            return None
        step = self.steps[column]
        value: Decimal = round((forward if is_result else backward)(first, second) / step) * step
        return value if is_result or _holds(self.sign, first, second, value, self.steps[self.columns[0]]) else None

    def is_broken(self, row: int) -> bool:
        result, first, second = (self.numbers[column][row] for column in self.columns)
        if result is None or first is None or second is None:
            return False
        return not _holds(self.sign, result, first, second, self.steps[self.columns[0]])


def find_formulas(cells: Cells) -> list[Formula]:
    numeric = (index for index, column in enumerate(cells.table.columns) if column.is_number)
    columns = [index for index in numeric if len(set(cells.texts[index])) > 2][:_MOST_COLUMNS]
    numbers = {column: [_number(text) for text in cells.texts[column]] for column in columns}
    steps = {column: _step(numbers[column]) for column in columns}
    found = []
    for pair in combinations(columns, 2):
        for result in (column for column in columns if column not in pair):
            for sign in _SIGNS:
                if share := _share(sign, [numbers[column] for column in (result, *pair)], steps[result]):
                    expression = f" {sign} ".join(cells.names[column] for column in pair)
                    found.append(Formula(cells.names[result], expression, sign, (result, *pair), share, numbers, steps))
    return found


def _share(sign: str, columns: list[Numbers], step: Decimal) -> float:
    """0 unless it holds nearly everywhere, and on enough rows where it could have failed."""
    hits = misses = 0
    telling = set()
    for result, first, second in islice(zip(*columns, strict=True), _TESTED_ROWS):
        if result is None or first is None or second is None:
            continue
        if _holds(sign, result, first, second, step):
            hits += 1
            if result not in (first, second):
                telling.add((first, second))
        elif (misses := misses + 1) > hits + 3:
            return 0.0
    return hits / (hits + misses + 1) if len(telling) >= _LEAST_ROWS and hits >= _LEAST_SHARE * (hits + misses) else 0.0


def _holds(sign: str, result: Decimal, first: Decimal, second: Decimal, step: Decimal) -> bool:
    return bool(abs(_SIGNS[sign][0](first, second) - result) <= step / 2)


def _number(text: str) -> Decimal | None:
    return number if text and (number := Decimal(text)).is_finite() else None


def _step(numbers: Numbers) -> Decimal:
    places = (int(number.normalize().as_tuple().exponent) for number in set(numbers) if number is not None)
    return max(Decimal(1).scaleb(min([0, *places])), _FINEST)
