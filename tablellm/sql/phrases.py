"""Words for SQL's values and conditions."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from tablellm.sql.parsing import arguments, call_name
from tablellm.sql.scope import output_named

_OPERATORS = {exp.Add: "plus", exp.Sub: "minus", exp.Mul: "times", exp.Div: "divided by", exp.DPipe: "followed by"}
_COMPARISONS: dict[type, tuple[str, str]] = {  # for amounts, and for dates
    exp.EQ: ("is", "is"),
    exp.NEQ: ("is not", "is not"),
    exp.GT: ("is more than", "is after"),
    exp.GTE: ("is at least", "is on or after"),
    exp.LT: ("is less than", "is before"),
    exp.LTE: ("is at most", "is on or before"),
}
_DATE_FIELDS = ("year", "quarter", "month", "week", "day", "hour", "minute")
_CALLS = {
    ("count", 1): "the number of {} values",
    ("sum", 1): "the sum of {}",
    ("avg", 1): "the average of {}",
    ("median", 1): "the median of {}",
    ("mode", 1): "the commonest {}",
    ("min", 1): "the lowest {}",
    ("max", 1): "the highest {}",
    ("stddev", 1): "the standard deviation of {}",
    ("corr", 2): "the correlation of {} and {}",
    ("first", 1): "the first {}",
    ("any_value", 1): "any one {}",
    ("arg_max", 2): "the {} with the highest {}",
    ("arg_min", 2): "the {} with the lowest {}",
    ("abs", 1): "the absolute value of {}",
    ("round", 1): "{} rounded to a whole number",
    ("round", 2): "{} rounded to {} decimals",
    ("length", 1): "the length of {}",
    ("lower", 1): "{} in lower case",
    ("upper", 1): "{} in upper case",
    ("coalesce", 2): "{} (or {} if that is missing)",
    ("nullif", 2): "{} (unless it is {})",
    ("dayname", 1): "the weekday of {}",
    ("monthname", 1): "the month of {}",
    ("current_date", 0): "today",
    ("localtimestamp", 0): "now",
    **{(name, 1): f"the {name} of {{}}" for name in _DATE_FIELDS},
}
_FORMATS = {"%Y": "year", "%m": "month", "%Y-%m": "year and month", "%Y-%m-%d": "date", "%A": "weekday", "%B": "month"}


class Unsayable(Exception):
    """There are no faithful plain words for this."""


def listed(items: list[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else items[0]


@dataclass(frozen=True)
class Phrases:
    say_query: Callable[[exp.Expr], str]
    tables: dict[str, str]  # what to call each qualifier

    def value(self, node: exp.Expr) -> str:
        if isinstance(node, exp.Paren) and node.comments:
            return node.comments[0].strip()  # a compound column's part, as `repair` names it
        if isinstance(node, exp.Paren | exp.Alias):
            return self.value(node.this)
        if isinstance(node, exp.Column) and not node.is_star and not node.db:
            return self._column(node)
        if isinstance(node, exp.Literal):
            return f"'{node.name}'" if node.is_string else node.name
        if isinstance(node, exp.Boolean):
            return "true" if node.this else "false"
        if isinstance(node, exp.Neg):
            return f"-{node.this.name}" if node.this.is_number else f"minus {self._operand(node.this)}"
        if type(node) in _OPERATORS:
            operator = _OPERATORS[type(node)]  # type: ignore[index]
            return f"{self._operand(node.this)} {operator} {self._operand(node.expression)}"
        if isinstance(node, exp.Subquery):
            return f"({self.say_query(node)})"
        if isinstance(node, exp.Interval) and isinstance(node.this, exp.Literal) and node.unit:
            return f"{node.name} {node.unit.name.lower().removesuffix('s')}{'' if node.name == '1' else 's'}"
        if isinstance(node, exp.Filter):
            return f"{self.value(node.this)} (of rows where {self.condition(node.expression.this)})"
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
            return f"whether {self.condition(node)}"
        return self._cast(node) if isinstance(node, exp.Cast) else self._call(node)

    def _column(self, column: exp.Column) -> str:
        if output := output_named(column):
            return self.value(output)
        table = self.tables.get(column.table.lower(), column.table)
        name = "row number (from 0)" if column.name == "rowid" else column.name
        return f"{name} of {table}" if table else name

    def _operand(self, node: exp.Expr) -> str:
        inner = node.unnest() if isinstance(node, exp.Paren) and not node.comments else node
        needs_brackets = isinstance(inner, exp.Binary | exp.Case) or call_name(inner) in ("round", "abs")
        return f"({self.value(node)})" if needs_brackets else self.value(node)

    def _cast(self, cast: exp.Cast) -> str:
        said = self._operand(cast.this)
        if cast.to.is_type("date") and not cast.this.is_string:
            return f"the date of {said}"
        if cast.to.is_type(*exp.DataType.INTEGER_TYPES):
            return f"{said} as a whole number"
        if cast.to.is_type("double", "text", "date", "timestamp", "timestampntz"):
            return said
        raise Unsayable

    def _call(self, call: exp.Expr) -> str:
        name, given = call_name(call), arguments(call)
        if isinstance(call, exp.Case):
            return self._case(call)
        if name == "count" and (not given or isinstance(given[0], exp.Star | exp.Literal)):
            return "the number of rows"
        if name in ("count", "sum") and (counted := _counted_condition(name, call.this)):
            return f"the number of rows for which ({self.condition(counted)})"
        if name in ("extract", "date_part", "date_trunc", "date_diff", "strftime") and len(given) > 1:
            return self._date_call(name, given)
        if (ordered := call.find(exp.Ordered)) and ordered.parent and ordered.parent.parent is call:
            if name != "first" or len(ordered.parent.expressions) > 1 or ordered.args.get("nulls_first"):
                raise Unsayable
            name, given = "arg_max" if ordered.args.get("desc") else "arg_min", [given[0], ordered.this]
        if not (template := _CALLS.get((name, len(given)))):
            raise Unsayable
        said = [self._operand(argument) for argument in given]
        if any(isinstance(node, exp.Distinct) for node in call.iter_expressions()):
            said[0] = f"different {said[0].removeprefix('the ')}"
        return template.format(*said)

    def _date_call(self, name: str, given: list[exp.Expr]) -> str:
        unit, dates = given[0].name.lower(), [self._operand(node) for node in given[1:]]
        if name == "strftime" and given[1].is_string and given[1].name in _FORMATS:
            return f"the {_FORMATS[given[1].name]} of {self._operand(given[0])}"
        if name == "strftime" or unit not in _DATE_FIELDS or len(dates) != (2 if name == "date_diff" else 1):
            raise Unsayable
        if name == "date_diff":
            return f"the calendar {unit}s from {dates[0]} to {dates[1]}"
        return f"the {'calendar ' if name == 'date_trunc' else ''}{unit} of {dates[0]}"

    def _case(self, case: exp.Case) -> str:
        said = []
        for when in case.args["ifs"]:
            test = f"{self.value(case.this)} is {self.value(when.this)}" if case.this else self.condition(when.this)
            said.append(f"{self.value(when.args['true'])} if {test}")
        otherwise = case.args.get("default")
        return ", otherwise ".join([*said, self.value(otherwise)] if otherwise else said)

    def condition(self, node: exp.Expr, nested: bool = False) -> str:
        if isinstance(node, exp.Paren):
            return self.condition(node.this, nested)
        if isinstance(node, exp.And | exp.Or):
            terms = [self.condition(term, nested=True) for term in node.flatten(unnest=False)]
            text = (" and " if isinstance(node, exp.And) else " or ").join(terms)
            return f"({text})" if nested else text
        if isinstance(node, exp.Not):
            inner = node.this.unnest()
            if isinstance(inner, exp.In | exp.Is | exp.Between | exp.Like | exp.ILike | exp.Exists):
                return self._test(inner, negated=True)
            return f"it is not so that ({self.condition(inner)})"
        if type(node) in _COMPARISONS:
            is_date = any(_is_date(side) for side in node.iter_expressions())
            return f"{self.value(node.this)} {_COMPARISONS[type(node)][is_date]} {self.value(node.expression)}"
        return f"{self.value(node)} is true" if isinstance(node, exp.Column) else self._test(node, negated=False)

    def _test(self, node: exp.Expr, negated: bool) -> str:
        negated ^= bool(node.args.get("negate"))
        if isinstance(node, exp.Exists):
            return f"there is {'no' if negated else 'a'} row in ({self.say_query(node.this)})"
        if not isinstance(node, exp.In | exp.Is | exp.Between | exp.Like | exp.ILike) or node.args.get("symmetric"):
            raise Unsayable
        subject, verb = self.value(node.this), "is not" if negated else "is"
        if isinstance(node, exp.Between):
            return f"{subject} {verb} from {self.value(node.args['low'])} to {self.value(node.args['high'])}"
        if isinstance(node, exp.Is):
            is_null = isinstance(node.expression, exp.Null)
            return f"{subject} {verb} {'missing' if is_null else self.value(node.expression)}"
        if isinstance(node, exp.In) and node.expressions:
            return f"{subject} {verb} one of {listed([self.value(item) for item in node.expressions], 'or')}"
        if isinstance(node, exp.In) and node.args.get("query"):
            return f"{subject} {verb} among {self.value(node.args['query'])}"
        return f"{subject} {_pattern(node.expression, negated)}"


def _pattern(pattern: exp.Expr | None, negated: bool) -> str:
    if not pattern or not pattern.is_string or not (text := pattern.name.strip("%")) or "%" in text or "_" in text:
        raise Unsayable
    verbs = {
        (True, True): ("contains", "does not contain"),
        (False, True): ("starts with", "does not start with"),
        (True, False): ("ends with", "does not end with"),
        (False, False): ("is", "is not"),
    }
    return f"{verbs[pattern.name.startswith('%'), pattern.name.endswith('%')][negated]} '{text}'"


def _counted_condition(name: str, case: exp.Expr) -> exp.Expr | None:
    """The c of `COUNT(CASE WHEN c THEN 1 END)` or `SUM(CASE WHEN c THEN 1 ELSE 0 END)`."""
    if not isinstance(case, exp.Case) or case.this or len(case.args["ifs"]) != 1:
        return None
    when, otherwise = case.args["ifs"][0], case.args.get("default")
    counts = when.args["true"] == exp.Literal.number(1) and (not otherwise or (name, otherwise.name) == ("sum", "0"))
    condition: exp.Expr = when.this
    return condition if counts else None


def _is_date(node: exp.Expr) -> bool:
    node = node.this if isinstance(node, exp.Cast) else node
    return node.is_string and len(node.name) >= 7 and node.name[:4].isdigit() and node.name[4] == "-"
