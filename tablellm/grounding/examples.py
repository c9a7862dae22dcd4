"""Worked examples on the user's own table: query shapes chosen by the question's cues, and filled with its words."""

from dataclasses import dataclass
from string import Formatter
from typing import Any

from tablellm.engines.base import quote_text
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.schema import Grounding
from tablellm.sql.names import column_aliases


@dataclass(frozen=True)
class Example:
    question: str
    sql: str
    hints: list[str]


def make_examples(bank: list[dict[str, Any]], grounding: Grounding, count: int) -> list[Example]:
    """The shapes that account for the most cues, the best one last. prompts/examples/auto.toml explains the slots."""
    slots = _Slots(grounding)
    fitting = [
        shape
        for shape in bank
        if set(shape["cues"]) <= slots.cues
        and not set(shape.get("unless", ())) & slots.cues
        and _slot_names(shape["question"] + shape["sql"]) <= slots.values.keys()
    ]
    examples: dict[str, Example] = {}
    for shape in sorted(fitting, key=lambda shape: -len(shape["cues"])):
        sql = shape["sql"].format_map(slots.values)
        hints = [hint for hint in grounding.hints if hint.rpartition(" = ")[2] in sql or hint in sql]
        examples.setdefault(sql, Example(shape["question"].format_map(slots.values), sql, hints))
    return list(examples.values())[:count][::-1]


def _slot_names(text: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(text) if name}


class _Slots:
    def __init__(self, grounding: Grounding) -> None:
        self._grounding = grounding
        self._filters = [mention for mention in grounding.mentions if mention.condition]
        self._table = grounding.tables[0]
        self._joined = self._join()
        self.cues = set(grounding.cues)
        self.values = {"table": grounding.table_aliases[self._table.name]}
        self.values["from"] = self.values["table"] + "".join(self._joined.values())
        self._add_columns()
        self._add_filters()
        self._add_wording()

    def _join(self) -> dict[str, str]:
        """JOIN clauses, along declared keys, to the other tables that the question needs."""
        grounding, aliases = self._grounding, self._grounding.table_aliases
        tables = {table.name: table for table in grounding.tables}
        links: dict[str, dict[str, str]] = {name: {} for name in tables}
        for child in grounding.tables:
            for key in (key for key in child.foreign_keys if key.table in tables):
                left = column_aliases(child).get(key.columns[0], key.columns[0])
                right = column_aliases(tables[key.table]).get(key.references[0], key.references[0])
                on = f"{aliases[child.name]}.{left} = {aliases[key.table]}.{right}"
                links[child.name][key.table] = links[key.table][child.name] = on
        paths: dict[str, dict[str, str]] = {self._table.name: {}}
        queue = [self._table.name]
        for name in queue:
            for other, on in links[name].items():
                if other not in paths:
                    paths[other] = paths[name] | {other: f" JOIN {aliases[other]} ON {on}"}
                    queue.append(other)
        wanted = [m.fields[0].table for m in grounding.mentions if m.fields and m.sure]
        if grounding.cues & {"each", "common", "negation", "threshold"}:  # these may count a table's rows
            wanted += grounding.named_tables
        return {name: clause for table in wanted for name, clause in paths.get(table.name, {}).items()}

    def _qualifier(self, field: Field) -> str:
        return f"{self._grounding.table_aliases[field.table.name]}." if self._joined else ""

    def _reachable(self, field: Field) -> bool:
        return field.table is self._table or field.table.name in self._joined

    def _add_columns(self) -> None:
        grounding = self._grounding
        filtered = {mention.fields[0] for mention in self._filters}
        columns = [m for m in grounding.mentions if m.kind == "column" and self._reachable(m.fields[0])]
        subject = list(dict.fromkeys(mention.fields[0] for mention in columns))
        named = [field for field in subject if field not in filtered]
        own = [f for f in grounding.fields if f.table is self._table and f not in filtered and f.values]
        measures = sorted((f for f in named if f.is_measure), key=lambda f: -min(grounding.scores[f], 1))
        labels = [field for field in named if not field.is_measure]
        texts = [field for field in own if field.type == "text" and not field.is_measure]
        texts.sort(key=lambda field: ("name" not in field.alias, -min(field.distinct, 5)))
        amounts = sorted(
            (f for f in own[::-1] if f.is_measure),
            key=lambda f: (f.type != "decimal", not f.is_additive, "unit" in f.alias),
        )
        choices = {
            "number": (measures or amounts)[:1],
            "number2": measures[1:2],
            "label": (labels or texts or own)[:1],
            "asked": (named or texts or own)[:1],
            "subject": (subject or [mention.fields[0] for mention in self._filters] or texts)[:1],
            "date": [
                field
                for field in [*named, *(m.fields[0] for m in self._filters), *own]
                if field.is_date and self._reachable(field)
            ][:1],
            "listed": named[:4],
            "others": [field for field in named if field not in measures[-1:]][:3] or texts[:1],
            "last_number": measures[-1:],
            "last": named[-1:],
            "leading": named[:-1][:3] or named,
        }
        for slot, fields in choices.items():
            if fields:
                self.values[slot] = ", ".join(self._qualifier(field) + field.alias for field in fields)
                self.values[f"{slot}_words"] = " and ".join(field.alias.replace("_", " ").strip() for field in fields)
        label = next(iter(choices["label"]), None)
        facts = {
            "measure": measures,
            "label": labels,
            "repeats": label and (self._joined or label.distinct < label.table.row_count * 0.9),
            "adds_up": measures and labels and measures[0].is_additive and labels[0].is_category,
            "join": self._joined,
            "ordered": self._table.ordered and len(grounding.tables) == 1,
        }
        self.cues |= {cue for cue, holds in facts.items() if holds}

    def _add_filters(self) -> None:
        groups: dict[Field, list[Mention]] = {}
        for mention in self._filters:
            if self._reachable(mention.fields[0]):
                groups.setdefault(mention.fields[0], []).append(mention)
        self._add_where("", list(groups.values()))
        if not groups:
            return
        self.cues.add("filter")
        flags = [group for group in groups.values() if group[0].kind == "column"]
        pair = next((group for group in groups.values() if len(group) > 1), [group[0] for group in flags[:2]])
        # With a share, the last filter usually picks the part, and the others the whole.
        chosen = pair if len(pair) > 1 else list(groups.values())[-1]
        self._add_where("rest_", [group for group in groups.values() if not set(group) & set(chosen)])
        for slot, mention in zip("ab", chosen, strict=False):
            self.values[slot] = self._grounding.text_of(mention)
            self.values[f"is_{slot}"] = self._condition([mention])
        self.values["key"] = self._qualifier(chosen[0].fields[0]) + chosen[0].fields[0].alias
        self.values["is_either"] = self._condition(chosen)

    def _add_where(self, prefix: str, groups: list[list[Mention]]) -> None:
        condition = " AND ".join(map(self._condition, groups))
        words = ", ".join(" or ".join(map(self._grounding.text_of, group)) for group in groups)
        self.values[f"{prefix}for"] = f" for {words}" if groups else ""
        self.values[f"{prefix}where"] = f" WHERE {condition}" if groups else ""
        self.values[f"{prefix}and"] = f" AND {condition}" if groups else ""

    def _condition(self, group: list[Mention]) -> str:
        field = group[0].fields[0]
        conditions = list(dict.fromkeys(mention.sql(self._qualifier(field)) for mention in group))
        if len(conditions) == 1:
            return conditions[0]
        if any(mention.is_negated for mention in group):
            return " AND ".join(conditions)
        if all(mention.kind == "value" and " LIKE " not in mention.sql() for mention in group):
            listed = ", ".join(quote_text(literal) for mention in group for literal in mention.literals)
            return f"{self._qualifier(field)}{field.alias} IN ({listed})"
        return f"({' OR '.join(conditions)})"

    def _add_wording(self) -> None:
        cues = self.cues
        numbers = [
            mention for mention in self._grounding.mentions if mention.kind == "number" and not mention.condition
        ]
        for slot, mention in zip(("n", "n2"), sorted(numbers, key=lambda mention: not mention.sure), strict=False):
            self.values[slot] = mention.literals[0]
        low = "low" in cues and "high" not in cues
        self.values |= {"highest": "lowest", "most": "fewest"} if low else {"highest": "highest", "most": "most"}
        self.values |= {"MAX": "MIN", "DESC": "ASC"} if low else {"MAX": "MAX", "DESC": "DESC"}
        over, operator = _COMPARISONS["below" in cues, "inclusive" in cues]
        self.values |= {"over": over, "GT": operator}
        word, function = next((pair for cue, pair in _AGGREGATES.items() if cue in cues), ("total", "SUM"))
        self.values |= {"total": word, "SUM": function}
        if cues & {*_AGGREGATES, "total"}:
            cues.add("aggregate")


_COMPARISONS = {
    (False, False): ("over", ">"),
    (False, True): ("at least", ">="),
    (True, False): ("below", "<"),
    (True, True): ("at most", "<="),
}
_AGGREGATES = {"median": ("median", "MEDIAN"), "average": ("average", "AVG")}
