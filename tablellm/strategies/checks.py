"""Compare a query and its result with what the question says. Each check is a function that yields problems."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from sqlglot import exp

from tablellm.engines.base import Result
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.schema import Grounding
from tablellm.grounding.words import is_content, split, stems
from tablellm.sql.describe import used_columns
from tablellm.sql.names import name_key
from tablellm.sql.parsing import parse

# A firm problem casts doubt on any model's query. A faint one is often a right query that code cannot follow, so it
# only ranks a small model's candidates and tempers its answer. The figures are log-probability given up.
FIRM = 4.0
FAINT = 1.5


@dataclass(frozen=True)
class Problem:
    text: str  # quotes only the question and the query, never a cell: it may be sent to the model
    weight: float


@dataclass
class _Case:
    grounding: Grounding
    sql: str
    tree: exp.Expr
    result: Result

    @cached_property
    def literals(self) -> list[str]:
        return [node.name for node in self.tree.find_all(exp.Literal)]

    @cached_property
    def fields(self) -> list[Field]:
        used = used_columns(self.sql, {table.name: table for table in self.grounding.tables})
        return [field for field in self.grounding.fields if (field.table.name, field.part_of or field.name) in used]

    @cached_property
    def name_stems(self) -> set[str]:
        """The words in the names of the columns and tables that the query uses."""
        names = [name for field in self.fields for name in (field.alias, field.table.name)]
        return {stem for name in names for stem in stems(name)}

    @property
    def cues(self) -> frozenset[str]:
        return self.grounding.cues

    def has(self, *kinds: type[exp.Expr]) -> bool:
        return self.tree.find(*kinds) is not None

    def mentions(self, kind: str) -> list[tuple[Mention, str]]:
        """With their words; but not those that a name in the query already accounts for."""
        found = [
            (mention, self.grounding.text_of(mention)) for mention in self.grounding.mentions if mention.kind == kind
        ]
        return [
            (mention, text) for mention, text in found if kind == "column" or not set(stems(text)) <= self.name_stems
        ]

    @property
    def has_number(self) -> bool:
        return any(isinstance(cell, int | float | Decimal) for cell in self.result.rows[0])


def find_problems(grounding: Grounding, sql: str, result: Result) -> list[Problem]:
    if all(cell is None for row in result.rows for cell in row):
        return [Problem("The query found nothing.", FIRM)]
    tree = parse(sql)
    if tree is None:
        return []
    case = _Case(grounding, sql, tree, result)
    return [problem for check in _CHECKS for problem in check(case)]


def _values_are_used(case: _Case) -> Iterator[Problem]:
    keys = [key for key in map(name_key, case.literals) if key]
    for mention, text in case.mentions("value"):
        wanted = [name_key(literal) for literal in (*mention.literals, text)]
        if not any(key in each or each in key for key in keys for each in wanted if len(key) > 2 or key == each):
            yield Problem(f'The question says "{text}", which the query does not use.', FIRM if mention.sure else FAINT)


def _dates_are_used(case: _Case) -> Iterator[Problem]:
    written = " ".join(case.literals)
    for mention, text in case.mentions("date"):
        if all(literal.lower() in written.lower() for literal in mention.literals):
            continue
        # There are many right ways to write a period, but each names its year, or else uses a date column.
        years = re.findall(r"\d{4}", text)[:1]
        is_absent = any(year not in written for year in years) or not (years or set(mention.fields) & set(case.fields))
        yield Problem(f'The query may not cover "{text}".', FIRM if is_absent and mention.sure else FAINT)


def _numbers_are_used(case: _Case) -> Iterator[Problem]:
    present = {float(digits) for literal in case.literals for digits in re.findall(r"\d+(?:\.\d+)?", literal)}
    for mention, text in case.mentions("number"):
        number = float(mention.literals[0])
        if mention.sure and not present & {number, number / 100, number - 1, number + 1}:
            yield Problem(
                f'The question says "{text}", which the query does not use.', FIRM if text[0].isdigit() else FAINT
            )


def _filters_were_asked_for(case: _Case) -> Iterator[Problem]:
    mentions = case.grounding.mentions
    known = {name_key(literal) for mention in mentions for literal in mention.literals}
    question = name_key(case.grounding.question)
    named = {field.name.lower() for mention in mentions if mention.kind == "column" for field in mention.fields}
    for predicate in case.tree.find_all(
        exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.ILike, exp.Between
    ):
        is_named_flag = predicate.this.name.lower() in named
        for side in (side for side in predicate.iter_expressions() if isinstance(side, exp.Literal | exp.Boolean)):
            key = name_key(str(side.this))
            if key in known or (key in question and len(key) > 2) or (is_named_flag and key in _YES_OR_NO):
                continue
            if not (isinstance(side, exp.Literal) and side.is_number and key in question):
                yield Problem(
                    f"Nothing in the question clearly asks for {predicate.this.sql('duckdb')} to be tested so.", FAINT
                )


def _named_columns_are_used(case: _Case) -> Iterator[Problem]:
    counts_rows = case.has(exp.Count)
    for mention, text in case.mentions("column"):
        if set(mention.fields) & set(case.fields) or set(stems(text)) <= case.name_stems:
            continue
        # "How many salaries" counts rows without touching the column.
        is_counted = counts_rows and re.search(
            r"(many|number|most|percent\w*|share)( of)?( the)?( \w+)? $",
            case.grounding.question[: mention.start].lower(),
        )
        if mention.sure and (mention.condition or not is_counted):
            yield Problem(f'The question says "{text}", but the query does not use that column.', FAINT)


def _operations_match(case: _Case) -> Iterator[Problem]:
    def lacks(cue: str, kinds: tuple[type[exp.Expr], ...], unless_named: str = "") -> bool:
        return cue in case.cues and not case.has(*kinds) and not set(stems(unless_named)) & case.name_stems

    is_percent_column = any((column := f.table.column(f.name)) and column.unit == "%" for f in case.fields)
    if lacks("percent", (exp.Div, exp.Avg), "percent percentage pct share rate ratio") and not is_percent_column:
        yield Problem("The question asks for a share, but the query divides nothing.", FIRM)
    if lacks("average", (exp.Avg, exp.Div), "average avg mean per"):
        yield Problem("The question asks for an average, but the query takes none.", FIRM)
    if lacks("median", (exp.Median, exp.PercentileCont, exp.Quantile), "median"):
        yield Problem("The question asks for a median, but the query takes none.", FIRM)
    if lacks("difference", (exp.Sub, exp.DateDiff), "difference diff change margin"):
        yield Problem("The question asks for a difference, but the query subtracts nothing.", FIRM)
    if lacks("extreme", (exp.Order, exp.Max, exp.Min, exp.ArgMax, exp.ArgMin)):
        yield Problem("The question asks for an extreme, but the query ranks nothing.", FAINT)
    if lacks("distinct", (exp.Distinct, exp.Group)):
        yield Problem("The question asks for different values, but the query keeps repeats.", FAINT)
    if lacks("negation", (exp.Not, exp.NEQ, exp.Except, exp.Is, exp.Boolean)) and not _YES_OR_NO & set(
        map(name_key, case.literals)
    ):
        yield Problem("The question holds a negation, but the query has none.", FAINT)
    if case.has(exp.Avg) and not case.cues & {"average", "percent"}:
        yield Problem("The query takes an average, which the question does not ask for.", FAINT)


def _direction_matches(case: _Case) -> Iterator[Problem]:
    wanted = case.cues & {"high", "low"}
    order = case.tree.args.get("order")
    if len(wanted) != 1 or {"rank", "plac", "position", "pos", "dat", "rowid"} & case.name_stems:
        return
    if order and case.has(exp.Limit):
        is_high = bool(order.expressions[0].args.get("desc"))
    elif case.has(exp.Max) != case.has(exp.Min):
        is_high = case.has(exp.Max)
    else:
        return
    if is_high != ("high" in wanted):
        yield Problem("The query ranks from the other end than the question does.", FAINT)


def _categories_are_added_up(case: _Case) -> Iterator[Problem]:
    order = case.tree.args.get("order")
    if not order or not isinstance(case.tree, exp.Select) or case.has(exp.AggFunc) or not case.has(exp.Limit):
        return
    fields = {field.name: field for field in case.fields}
    ranked, label = fields.get(order.expressions[0].this.name), fields.get(case.tree.selects[0].unalias().name)
    if ranked and label and ranked.is_additive and label.is_category and "single" not in case.grounding.question:
        yield Problem(f"The query ranks single rows, not the total of each {label.name}.", FAINT)


def _result_is_the_kind_asked(case: _Case) -> Iterator[Problem]:
    cues, rows = case.cues, case.result.rows
    selected = case.tree.selects if isinstance(case.tree, exp.Query) else []
    only_totals = bool(selected) and all(each.find(exp.Count, exp.Sum, exp.Avg) for each in selected)
    wants_number = cues & {"count", "amount", "difference"} or (
        cues & {"total", "average", "percent"} and "extreme" not in cues
    )
    if wants_number and not cues & {"which", "each", "when", "top_n", "than_average"}:
        if not case.has_number and not any(character.isdigit() for character in str(rows[0][0])):
            yield Problem("The question asks for a number, but the result holds none.", FIRM)
        elif len(rows) > 1:
            yield Problem("The question asks for one figure, but the result has several rows.", FAINT)
    if cues & {"which", "when"} and not cues & {"count", "amount"} and only_totals:
        yield Problem("The question asks which, but the query returns only a figure.", FAINT)
    if "each" in cues and cues & {"count", "total", "average", "percent"} and "extreme" not in cues and len(rows) == 1:
        yield Problem("The question asks for a breakdown, but the result has one row.", FAINT)
    if "extreme" in cues and not cues & {"top_n", "each"} and len(rows) > 2:
        yield Problem("The question asks for the top one, but the result has many rows.", FAINT)
    if rows == [(0,)]:
        yield Problem("The result is zero, which a wrong filter also gives.", FAINT)


def _subject_exists(case: _Case) -> Iterator[Problem]:
    """The thing asked about, and any proper name, should be somewhere in the data."""
    grounding = case.grounding
    words = split(grounding.question)
    titles = {stem for table in grounding.tables for stem in stems(f"{table.name} {table.caption or ''}")}
    used = {stem for literal in case.literals for stem in stems(literal)} | titles | case.name_stems
    for before, word in zip(words, words[1:], strict=False):  # noqa: RUF007
        is_tied = word.stem in used or any(m.start <= word.start < m.end for m in grounding.mentions)
        is_subject = before.text.lower() in ("which", "average", "most", "highest", "lowest") or (
            word.text.istitle() and word.start - before.end < 2
        )
        if is_subject and is_content(word) and not is_tied:
            yield Problem(f'Nothing in the data is clearly "{word.text}".', FAINT)
            return


_YES_OR_NO = {"0", "1", "yes", "no", "y", "n", "true", "false"}
_CHECKS = (
    _values_are_used,
    _dates_are_used,
    _numbers_are_used,
    _filters_were_asked_for,
    _named_columns_are_used,
    _operations_match,
    _direction_matches,
    _categories_are_added_up,
    _result_is_the_kind_asked,
    _subject_exists,
)
