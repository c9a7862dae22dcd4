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
from tablellm.grounding.words import Word, stems
from tablellm.sql.describe import used_columns
from tablellm.sql.names import name_key
from tablellm.sql.parsing import call_name, parse, write
from tablellm.strategies.asked import YES_OR_NO, unasked_filters
from tablellm.strategies.loose_words import find_loose_words, names_a_thing


@dataclass(frozen=True)
class Problem:
    """A firm one casts doubt on any model's query, and may be sent to the model, so it quotes only the question.

    Any other is often a right query that code cannot follow, so it counts only against a small model.
    """

    kind: str  # its name in ranking.json
    text: str
    is_firm: bool = False


@dataclass
class _Case:
    grounding: Grounding
    sql: str
    tree: exp.Query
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

    @cached_property
    def loose_words(self) -> list[Word]:
        used = {stem for text in self.literals for stem in stems(text)} | self.name_stems
        return find_loose_words(self.grounding, self.fields, used)

    @cached_property
    def loose_things(self) -> list[Word]:
        return [word for word in self.loose_words if names_a_thing(word, self.grounding.question)]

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
    tree = parse(sql)
    if not isinstance(tree, exp.Query):
        return []
    case = _Case(grounding, sql, tree, result)
    return [problem for check in _CHECKS for problem in check(case)]


def loose_words(grounding: Grounding, sql: str) -> list[Word]:
    tree = parse(sql)
    return _Case(grounding, sql, tree, Result([], [])).loose_words if isinstance(tree, exp.Query) else []


def _values_are_used(case: _Case) -> Iterator[Problem]:
    keys = [key for key in map(name_key, case.literals) if key]
    for mention, text in case.mentions("value"):
        wanted = [name_key(literal) for literal in (*mention.literals, text)]
        if not any(key in each or each in key for key in keys for each in wanted if len(key) > 2 or key == each):
            # "Not cancelled" may be written as the other statuses.
            is_firm = mention.sure and not (mention.is_negated and mention.fields[0] in case.fields)
            yield Problem("value unused", f'The question says "{text}", which the query does not use.', is_firm)


def _dates_are_used(case: _Case) -> Iterator[Problem]:
    written = " ".join(case.literals)
    for mention, text in case.mentions("date"):
        if all(literal.lower() in written.lower() for literal in mention.literals):
            continue
        # There are many right ways to write a period, but each names its year, or else uses a date column.
        years = re.findall(r"\d{4}", text)[:1]
        is_absent = any(year not in written for year in years) or not (years or set(mention.fields) & set(case.fields))
        is_named = any(len(name) > 2 and name.lower() in text.lower() for name in [*case.literals, *case.name_stems])
        is_firm = is_absent and mention.sure and (bool(years) or not is_named)  # a sheet may be called Feb
        yield Problem("date unused", f'The query may not cover "{text}".', is_firm)


def _numbers_are_used(case: _Case) -> Iterator[Problem]:
    present = {float(digits) for literal in case.literals for digits in re.findall(r"\d+(?:\.\d+)?", literal)}
    for mention, text in case.mentions("number"):
        number = float(mention.literals[0])
        if mention.sure and not present & {number, number / 100, number - 1, number + 1}:
            yield Problem(
                "number unused", f'The question says "{text}", which the query does not use.', text[0].isdigit()
            )


def _all_was_asked_for(case: _Case) -> Iterator[Problem]:
    for test in dict.fromkeys(unasked_filters(case.grounding, case.tree)):
        yield Problem("unasked filter", f"Nothing in the question clearly asks for {write(test)}.")


def _the_right_thing_is_counted(case: _Case) -> Iterator[Problem]:
    mentions = case.grounding.mentions
    named = {field.name for mention in mentions for field in mention.fields}
    for call in case.tree.find_all(exp.Sum, exp.Avg, exp.Distinct):
        for column in (column for column in call.iter_expressions() if isinstance(column, exp.Column)):
            if column.name not in named:
                kind = "unnamed distinct" if isinstance(call, exp.Distinct) else "unnamed measure"
                yield Problem(kind, f"The question does not name {column.name}, which the query works on.")
    if len(case.result.columns) > 1 or not isinstance(case.tree.selects[0].unalias(), exp.Count):
        return
    question = case.grounding.question.lower()
    for mention in (mention for mention in mentions if mention.fields and mention.fields[0].is_additive):
        if question[: mention.start].endswith(("many ", "number of ")) and mention.fields[0] not in case.fields:
            yield Problem("rows counted", f"The query counts rows, not the {mention.fields[0].name} in them.")
    if case.result.rows == [(1,)] and any(field.distinct == field.table.row_count > 20 for field in case.fields):
        yield Problem("one row counted", "The query counts the rows of something that has just one.")
    if not case.has(exp.Where, exp.Distinct) and len(case.loose_words) > 1:
        yield Problem(
            "all rows counted", f'The query counts every row, taking no account of "{case.loose_words[-1].text}".'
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
            yield Problem("column unused", f'The question says "{text}", but the query does not use that column.')


def _operations_match(case: _Case) -> Iterator[Problem]:
    present = {call_name(node) or node.key for node in case.tree.walk()}

    def lacks(cue: str, operations: str, unless_named: str = "") -> bool:
        return (
            cue in case.cues
            and not present & set(operations.split())
            and not set(stems(unless_named)) & case.name_stems
        )

    is_percent_column = any((column := f.table.column(f.name)) and column.unit == "%" for f in case.fields)
    if lacks("percent", "div avg", "percent percentage pct share rate ratio") and not is_percent_column:
        yield Problem("no share", "The question asks for a share, but the query divides nothing.", is_firm=True)
    if lacks("average", "avg mean div", "average avg mean per"):
        yield Problem("no average", "The question asks for an average, but the query takes none.", is_firm=True)
    if lacks("median", "median quantile quantile_cont percentile_cont", "median"):
        yield Problem("no median", "The question asks for a median, but the query takes none.", is_firm=True)
    if lacks("difference", "sub date_diff datediff age", "difference diff change margin"):
        yield Problem(
            "no difference", "The question asks for a difference, but the query subtracts nothing.", is_firm=True
        )
    if lacks("extreme", "order max min arg_max arg_min max_by min_by"):
        yield Problem("no extreme", "The question asks for an extreme, but the query ranks nothing.")
    if lacks("negation", "not neq except is boolean") and not YES_OR_NO & set(map(name_key, case.literals)):
        yield Problem("no negation", "The question holds a negation, but the query has none.")
    if lacks("streak", "window", "consecutive streak"):
        yield Problem("no streak", "The question asks about a run, but the query does not look at the rows' order.")
    if "both" in case.cues and case.has(exp.In, exp.Or) and not present & {"intersect", "having", "count", "sum"}:
        yield Problem("not both", "The question asks for both, but the query takes either.")
    if case.has(exp.Avg) and not case.cues & {"average", "percent"}:
        yield Problem("unasked average", "The query takes an average, which the question does not ask for.")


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
        yield Problem("wrong direction", "The query ranks from the other end than the question does.")


def _categories_are_added_up(case: _Case) -> Iterator[Problem]:
    order = case.tree.args.get("order")
    if not order or not isinstance(case.tree, exp.Select) or case.has(exp.AggFunc) or not case.has(exp.Limit):
        return
    fields = {field.name: field for field in case.fields}
    ranked, label = fields.get(order.expressions[0].this.name), fields.get(case.tree.selects[0].unalias().name)
    if ranked and label and ranked.is_additive and label.is_category and "single" not in case.grounding.question:
        yield Problem("not added up", f"The query ranks single rows, not the total of each {label.name}.")


def _result_is_the_kind_asked(case: _Case) -> Iterator[Problem]:
    cues, rows = case.cues, case.result.rows
    if not rows or all(cell is None for cell in rows[0]):
        return
    selected = case.tree.selects
    only_totals = bool(selected) and all(each.find(exp.Count, exp.Sum, exp.Avg) for each in selected)
    wants_number = cues & {"count", "amount", "difference"} or (
        cues & {"total", "average", "percent"} and "extreme" not in cues
    )
    if wants_number and not cues & {"which", "each", "when", "top_n", "than_average"}:
        if not case.has_number and not any(character.isdigit() for character in str(rows[0][0])):
            yield Problem("no number", "The question asks for a number, but the result holds none.", is_firm=True)
        elif len(rows) > 1:
            yield Problem("several rows", "The question asks for one figure, but the result has several rows.")
    if cues & {"which", "when"} and not cues & {"count", "amount"} and only_totals:
        yield Problem("only a figure", "The question asks which, but the query returns only a figure.")
    if "each" in cues and cues & {"count", "total", "average", "percent"} and "extreme" not in cues and len(rows) == 1:
        yield Problem("no breakdown", "The question asks for a breakdown, but the result has one row.")
    if "extreme" in cues and not cues & {"top_n", "each"} and len(rows) > 2:
        yield Problem("many rows", "The question asks for the top one, but the result has many rows.")
    if "percent" in cues and case.has(exp.Div) and all(row[-1] in (1, 100) for row in rows):
        yield Problem("whole share", "The share is the whole, which a filter in the wrong place also gives.")
    if rows == [(0,)]:
        yield Problem("zero", "The result is zero, which a wrong filter also gives.")


def _subject_exists(case: _Case) -> Iterator[Problem]:
    """The thing asked about, and any proper name, should be somewhere in the data."""
    for word in case.loose_words:
        before = case.grounding.question[: word.start]
        is_name = word.text[0].isupper() and re.search(r"\w $", before)
        if is_name or before.lower().endswith(("which ", "average ", "most ", "highest ", "lowest ")):
            yield Problem("subject absent", f'Nothing in the data is clearly "{word.text}".')
            return


def _output_was_named(case: _Case) -> Iterator[Problem]:
    """Asked for what the data lacks, a small model returns some other column."""
    named = {field.name for mention in case.grounding.mentions for field in mention.fields}
    shown = {column.name for output in case.tree.selects for column in output.find_all(exp.Column)}
    if case.loose_things and shown and not shown & named:
        yield Problem("stand-in output", f'Nothing in the data is clearly "{case.loose_things[0].text}".')


def _columns_are_clear(case: _Case) -> Iterator[Problem]:
    for mention in (mention for mention in case.grounding.mentions if mention.kind == "column"):
        own = [field for field in mention.fields if field.table is mention.fields[0].table and field.is_measure]
        if 0 < len(set(own) & set(case.fields)) < len(own):
            names = " or ".join(field.name for field in own[:3])
            yield Problem("column unclear", f'"{case.grounding.text_of(mention)}" could be {names}.')


def _period_exists(case: _Case) -> Iterator[Problem]:
    for mention, text in case.mentions("date"):
        field = mention.fields[0]
        years = [int(literal[:4]) for literal in mention.literals if re.match(r"\d{4}", literal)]
        if years and field.values and mention.is_closed_period:
            profile = field.profile
            if max(years) < int(str(profile.minimum)[:4]) or min(years) > int(str(profile.maximum)[:4]):
                yield Problem("period absent", f'The data has nothing for "{text}" in {field.name}.')


_CHECKS = (
    _values_are_used,
    _dates_are_used,
    _numbers_are_used,
    _all_was_asked_for,
    _the_right_thing_is_counted,
    _named_columns_are_used,
    _operations_match,
    _direction_matches,
    _categories_are_added_up,
    _result_is_the_kind_asked,
    _subject_exists,
    _output_was_named,
    _columns_are_clear,
    _period_exists,
)
