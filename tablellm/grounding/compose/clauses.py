"""What a composed query shows, reads and groups by."""

import re
from functools import cached_property

from tablellm.grounding.compose.outputs import Output
from tablellm.grounding.cues import LESS, MORE
from tablellm.grounding.joins import Joins
from tablellm.grounding.mentions import Mention
from tablellm.grounding.owners import label_of
from tablellm.grounding.schema import Grounding
from tablellm.tables.routes import links_among
from tablellm.tables.table import Table

_NEGATION = re.compile(r"\b(not|no|never|without)\b(?! (more|less|fewer))|n't\b")
_THAN = re.compile(
    rf"\b(?:(?P<more>{MORE}|above|later)|{LESS}|below|earlier)\b(?:[\w ]*? than)?(?: that of)?(?: the)?(?: overall)? "
    r"(?P<what>average|mean|minimum|maximum|lowest|highest|smallest|largest|any|some|all|every)\b"
)
# After these, even half of a table's name means its rows.
_RELATES = re.compile(r"\b(most|fewest|least|many|number of|than \w+|least \w+|any|no|without|not|ha(s|ve|d))( \w+)? $")


class Clauses:
    def __init__(self, grounding: Grounding, outputs: list[Output]) -> None:
        self.grounding, self.outputs = grounding, outputs
        self.question = grounding.question.lower()
        self.subject = grounding.tables[0]
        self.than = _THAN.search(self.question)
        negation = _NEGATION.search(self.question)
        self.lacked = self._lacked_tables(negation) if negation else []
        # What follows "than the average" or "without" describes other rows, which a subquery finds.
        turns = (self.than, negation if self.lacked else None)
        self.end = min(match.start() if match else len(self.question) for match in turns)
        shown = [output.field.table for output in outputs if output.field]
        self.joins = Joins(grounding, [*shown, *self.tables_named(0, self.end)])

    def tables_named(self, start: int, end: int) -> list[Table]:
        things = [thing for thing in self.grounding.things if start <= thing.start < end]
        mentions = [mention for mention in self.grounding.mentions if start <= mention.start < end]
        homes = [m.fields[0].table for m in mentions if m.is_needed and not self.grounding.names_a_table(m)]
        nouns = [thing.start for thing in things] + [m.start for m in mentions if m.fields and not m.condition]
        things = [thing for thing in things if thing.end + 1 not in nouns]  # the "train" of "train stations"
        return homes + [t.table for t in things if t.is_whole or _RELATES.search(self.question[: t.start])]

    def _lacked_tables(self, negation: re.Match[str]) -> list[Table]:
        """The related tables in which the subject is to have no row."""
        named = self.tables_named(negation.end(), len(self.question))
        if any(link.to_many for link in Joins(self.grounding, named).links):
            return named
        links = links_among(self.grounding.tables)
        children = [link.end for link in links if link.start is self.subject and link.to_many]
        has_filter = any(mention.condition and mention.end > negation.start() for mention in self.grounding.mentions)
        return children if len(set(children)) == 1 and not has_filter else []

    @cached_property
    def spare_columns(self) -> list[Mention]:
        """Those that are named but neither shown nor filters."""
        return [
            mention
            for mention in self.grounding.named_columns
            if not any(output.start <= mention.start < output.end for output in self.outputs)
        ]

    @cached_property
    def plain(self) -> list[str]:
        fields = [output.field for output in self.outputs if output.field and not output.functions]
        return [self.joins.name(field) for field in fields if field.table in self.joins.tables]

    @cached_property
    def figures(self) -> list[str]:
        figures = []
        for output in self.outputs:
            if not output.field:
                figures.append("COUNT(*)")
            elif output.field.table in self.joins.tables:
                name = self.joins.name(output.field)
                figures += [f"{each}({'DISTINCT ' * (each == 'COUNT')}{name})" for each in output.functions]
        return figures

    @cached_property
    def keys(self) -> list[str]:
        """The subject's own, where the question is about its rows and each has many related ones."""
        is_named = any(thing.table is self.subject for thing in self.grounding.things)
        has_many = any(link.to_many for link in self.joins.links)
        return [self.joins.column(self.subject, key) for key in self.subject.primary_key if is_named and has_many]

    @cached_property
    def groups(self) -> list[str]:
        named = [m.fields[0] for m in self.spare_columns if m.role == "grouped" and not m.fields[0].is_measure]
        if not self.plain and not named:
            things = self.grounding.things
            each = [t for t in things if re.search(r"\b(each|every|per) (\w+ )?$", self.question[: t.start])]
            named = [field for thing in each if (field := label_of(self.grounding, thing.table))]
        is_of_subject = all(o.field.table is self.subject for o in self.outputs if o.field and not o.functions)
        keys = self.keys if self.plain and not named and is_of_subject else []
        names = [self.joins.name(field) for field in named if field.table in self.joins.tables]
        return list(dict.fromkeys([*keys, *self.plain, *names]))
