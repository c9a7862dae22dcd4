"""Put a query together clause by clause from a question's wording, with no model: one more candidate to rank."""

import re

from tablellm.grounding.bounds import operator_of
from tablellm.grounding.cues import LESS, MORE, SUPERLATIVE
from tablellm.grounding.filters import all_of, by_column
from tablellm.grounding.joins import Joins
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.outputs import Output, find_outputs
from tablellm.grounding.owners import is_a_table, label_of
from tablellm.grounding.schema import Grounding
from tablellm.grounding.slots import Slots
from tablellm.tables.routes import links_among
from tablellm.tables.table import Table

_BEYOND_IT = {
    "percent",
    "difference",
    "change",
    "yes_or_no",
    "next",
    "previous",
    "same",
    "monthly",
    "yearly",
    "when",
    "weekday",
    "streak",
    "choice",
}
_NEGATION = re.compile(r"\b(not|no|never|without)\b(?! (more|less|fewer))|n't\b")
_THAN = re.compile(
    rf"\b(?:(?P<more>{MORE}|above|later)|{LESS}|below|earlier)\b(?:[\w ]*? than)?(?: that of)?(?: the)?(?: overall)? "
    r"(?P<what>average|mean|minimum|maximum|lowest|highest|smallest|largest|any|some|all|every)\b"
)
_RELATED = re.compile(r"\b(most|fewest|least|many|number of|than \w+|least \w+|any|no|without|not|ha(s|ve|d))( \w+)? $")
_EVERYTHING = re.compile(r"\ball (the )?(info|information|data|details)\b")
_TOP = re.compile(rf"(?<!at )\b({SUPERLATIVE}|latest|earliest)\b")
_SORT = re.compile(r"\b(sort(ed)?|order(ed)?)\b[\w ]* by\b|\border of\b|\balphabetic|\b(asc|desc)ending\b")


def compose(grounding: Grounding) -> str | None:
    """None for a question of a kind that only a shape covers."""
    outputs = find_outputs(grounding)
    return _Query(grounding, outputs).sql() if outputs and not grounding.cues & _BEYOND_IT else None


class _Query:
    def __init__(self, grounding: Grounding, outputs: list[Output]) -> None:
        self._grounding, self._outputs = grounding, outputs
        self._question = grounding.question.lower()
        self._subject = grounding.tables[0]
        self._slots = Slots(grounding)
        self._columns = [
            mention
            for mention in grounding.mentions
            if mention.kind == "column"
            and not mention.condition
            and not is_a_table(mention, grounding.things)
            and not any(output.start <= mention.start < output.end for output in outputs)
        ]
        self._than = _THAN.search(self._question)
        self._lacked = self._lacked_tables()
        negation = _NEGATION.search(self._question) if self._lacked else None
        # What follows "than" or "without" describes other rows, which a subquery finds.
        self._end = min(match.start() if match else len(self._question) for match in (self._than, negation))
        self._joins = Joins(grounding, [*(o.field.table for o in outputs if o.field), *self._tables(0, self._end)])

    def sql(self) -> str:
        joins, cues = self._joins, self._grounding.cues
        outputs = [output for output in self._outputs if not output.field or output.field.table in joins.tables]
        plain = [joins.name(output.field) for output in outputs if output.field and not output.functions]
        figures = [figure for output in outputs for figure in self._figures(output)]
        having, (order, limit) = self._having(), self._order()
        is_ranked_group = "(" in order
        groups = self._groups(plain) if figures or having or is_ranked_group else []
        shown = [*(plain or (groups[-1:] if figures and not having else [])), *figures]
        if _EVERYTHING.search(self._question) and not groups and not joins.links:
            shown = ["*"]
        distinct = "DISTINCT " if "distinct" in cues and not figures and not groups else ""
        select = f"SELECT {distinct}{', '.join(dict.fromkeys(shown))} FROM {joins.sql}"
        tail = f" GROUP BY {', '.join(groups)}{having}" if groups else ""
        query = " INTERSECT ".join(f"{select}{where}{tail}" for where in self._wheres())
        if having and figures and not plain and "each" not in cues and (keys := self._keys()):
            query = f"SELECT 1 FROM {joins.sql}{self._wheres()[0]} GROUP BY {', '.join(keys)}{having}"
            return f"SELECT COUNT(*) FROM ({query})"
        return query + (f" ORDER BY {order}{limit}" if order and (groups or not figures) else "")

    def _tables(self, start: int, end: int) -> list[Table]:
        things = [thing for thing in self._grounding.things if start <= thing.start < end]
        mentions = [m for m in self._grounding.mentions if start <= m.start < end and m.fields]
        needed = (mention for mention in mentions if mention.is_needed)
        homes = [m.fields[0].table for m in needed if not is_a_table(m, self._grounding.things)]
        starts = [each.start for each in (*things, *mentions) if not getattr(each, "condition", None)]
        return homes + [
            thing.table
            for thing in things
            if thing.end + 1 not in starts and (thing.is_whole or _RELATED.search(self._question[: thing.start]))
        ]

    def _lacked_tables(self) -> list[Table]:
        """The related tables in which the subject is to have no row."""
        if not (negation := _NEGATION.search(self._question)):
            return []
        named = self._tables(negation.end(), len(self._question))
        others = Joins(self._grounding, named)
        if any(link.to_many for link in others.links):
            return named
        children = [
            link.end for link in links_among(self._grounding.tables) if link.start is self._subject and link.to_many
        ]
        has_filter = any(m.condition and m.end > negation.start() for m in self._grounding.mentions)
        return children if len(set(children)) == 1 and not has_filter else []

    def _figures(self, output: Output) -> list[str]:
        if not output.field:
            return ["COUNT(*)"]
        name = self._joins.name(output.field)
        return [f"{function}({'DISTINCT ' * (function == 'COUNT')}{name})" for function in output.functions]

    def _groups(self, plain: list[str]) -> list[str]:
        named = [m.fields[0] for m in self._columns if m.role == "grouped" and not m.fields[0].is_measure]
        each = (
            t for t in self._grounding.things if re.search(r"\b(each|every|per) (\w+ )?$", self._question[: t.start])
        )
        named += [] if plain or named else [f for t in each if (f := label_of(self._grounding, t.table))]
        is_of_subject = all(o.field.table is self._subject for o in self._outputs if o.field and not o.functions)
        keys = self._keys() if plain and not named and is_of_subject else []
        names = [self._joins.name(field) for field in named if field.table in self._joins.tables]
        return list(dict.fromkeys([*keys, *plain, *names]))

    def _keys(self) -> list[str]:
        """The subject's own, where the question is about its rows and each has many related ones."""
        is_named = any(thing.table is self._subject for thing in self._grounding.things)
        has_many = any(link.to_many for link in self._joins.links)
        return [self._joins.column(self._subject, key) for key in self._subject.primary_key if is_named and has_many]

    def _filters(self, start: int, end: int, joins: Joins) -> list[list[Mention]]:
        return by_column((mention for mention in self._grounding.mentions if start <= mention.start < end), joins)

    def _wheres(self) -> list[str]:
        """Two for a question about "both", whose results are intersected."""
        groups = self._filters(0, self._end, self._joins)
        pair = next((group for group in groups if len(group) == 2 and self._wants_both(*group)), None)
        choices = [[[one] if group is pair else group for group in groups] for one in pair] if pair else [groups]
        tests = [[all_of(self._grounding, each, self._joins), self._subquery()] for each in choices]
        return [f" WHERE {' AND '.join(filter(None, each))}" if any(each) else "" for each in tests]

    def _wants_both(self, first: Mention, second: Mention) -> bool:
        gap = self._question[first.end : second.start]
        is_related = first.fields[0].table is not self._subject and first.kind == "value"
        return "both" in self._grounding.cues or (is_related and bool(re.search(r"\b(and|as well as)\b", gap)))

    def _subquery(self) -> str:
        if self._end == len(self._question):
            return ""
        inner = Joins(self._grounding, self._lacked or self._tables(self._end, len(self._question)))
        groups = self._filters(self._end, len(self._question), inner)
        source = inner.sql + (f" WHERE {all_of(self._grounding, groups, inner)}" if groups else "")
        if self._lacked and inner.links:
            key = inner.column(self._subject, inner.links[0].columns[0][0])
            return f"{key} NOT IN (SELECT {key} FROM {source})"
        measures = [m for m in self._grounding.mentions if m.kind == "column" and m.fields[0].is_quantity]
        if not self._than or not measures:
            return ""
        field = min(measures, key=lambda mention: abs(mention.start - self._end)).fields[0]
        is_more, what = bool(self._than["more"]), self._than["what"]
        is_least = what in ("minimum", "lowest", "smallest") or what in (
            ("any", "some") if is_more else ("all", "every")
        )
        function = "AVG" if what in ("average", "mean") else "MIN" if is_least else "MAX"
        return f"{self._joins.name(field)} {'>' if is_more else '<'} (SELECT {function}({inner.name(field)}) FROM {source})"

    def _having(self) -> str:
        for number in (m for m in self._grounding.mentions if m.kind == "number" and not m.condition):
            operator = operator_of(self._question, number)
            if not operator and re.search(r"\b(only|exactly|just|has|have|with) $", self._question[: number.start]):
                operator = "="
            if operator and number.start < self._end:
                near = [m for m in self._grounding.mentions if m.functions and abs(m.start - number.start) < 45]
                measure = f"{near[-1].functions[-1]}({self._joins.name(near[-1].fields[0])})" if near else "COUNT(*)"
                return f" HAVING {measure} {operator} {number.literals[0]}"
        return ""

    def _order(self) -> tuple[str, str]:
        if sort := _SORT.search(self._question):
            return self._sorted(sort) + self._slots.values["ORDER"], ""
        taken = [*self._outputs, *(m for m in self._grounding.mentions if m.sure and m.role != "ranked")]
        tops = (
            t
            for t in _TOP.finditer(self._question, 0, self._end)
            if not any(x.start <= t.start() < x.end for x in taken)
        )
        if not (top := max(tops, key=lambda top: top[0] != "top", default=None)):
            return "", ""
        numbers = (
            m for m in self._grounding.mentions if m.kind == "number" and not m.condition and m.start < top.end() + 2
        )
        limit = f" LIMIT {next((m.literals[0] for m in numbers if not operator_of(self._question, m)), 1)}"
        ranked = [m for m in self._columns if m.role == "ranked" and (m.fields[0].is_quantity or m.fields[0].is_date)]
        if re.match(r"latest|earliest|newest|most recent", self._question[top.start() :]) or (
            top[0] == "oldest" and not ranked
        ):
            times = [f for f in [*(m.fields[0] for m in self._columns), *self._grounding.fields] if self._is_time(f)]
            direction = "ASC" if top[0] in ("earliest", "oldest") else "DESC"
            return (f"{self._joins.name(times[0])} {direction}", limit) if times else ("", "")
        is_counted = re.match(r"(most|fewest|least)\b|\w+ (number|count|amount)", self._question[top.start() :])
        shown = [o.field for o in self._outputs if o.field and o.field.is_measure]
        if ranked:
            key = self._measure(ranked[0])
        elif is_counted:
            key = "COUNT(*)"
        elif shown:
            key = self._joins.name(shown[-1])
        else:
            return "", ""
        return f"{key} {self._slots.values['DESC']}", limit

    def _is_time(self, field: Field) -> bool:
        is_timely = field.is_date or field.is_year or "date" in field.alias
        return is_timely and field.table in self._joins.tables

    def _measure(self, mention: Mention) -> str:
        name = self._joins.name(mention.fields[0])
        functions = [
            each for each in mention.functions if each in ("SUM", "AVG", "MEDIAN") and each.lower() not in name
        ]
        if functions and not mention.fields[0].alias.startswith(("total", "average")):
            return f"{functions[0]}({name})"
        return f"SUM({name})" if "adds_up" in self._slots.cues and not self._joins.links else name

    def _sorted(self, sort: re.Match[str]) -> str:
        named = [m for m in self._grounding.mentions if m.kind == "column" and m.start > sort.start()]
        named = [
            m for m in named if not is_a_table(m, self._grounding.things) and m.fields[0].table in self._joins.tables
        ]
        if re.search(r"\b(count|number|frequency)\b", self._question[sort.start() :]) and not any(
            m.fields[0].is_measure for m in named
        ):
            return "COUNT(*)"
        if named and (named[0].role == "sorted" or named[0] in self._columns):
            return self._measure(named[0])
        fields = [output.field for output in self._outputs if output.field and not output.functions]
        return self._joins.name(fields[0]) if fields else "1"
