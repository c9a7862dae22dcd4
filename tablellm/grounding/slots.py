"""What a question gives to fill a query shape with. prompts/examples/auto.toml explains each slot."""

import re

from tablellm.grounding.filters import all_of, by_column, one_column
from tablellm.grounding.joins import Joins
from tablellm.grounding.mentions import Field, Mention, Role
from tablellm.grounding.schema import Grounding
from tablellm.grounding.wording import wording
from tablellm.tables.table import Table

_FUNCTION_WORDS = {"AVG": "average", "SUM": "total", "MEDIAN": "median", "MAX": "maximum", "MIN": "minimum"}
_PERIODS = {
    "weekday": ("weekday", "dayname({})"),
    "hourly": ("hour", "hour({})"),
    "monthly": ("month", "strftime({}, '%Y-%m')"),
    "quarterly": ("quarter", "quarter({})"),
    "yearly": ("year", "year({})"),
}
_PAIRING = {"difference", "change", "choice", "both", "comparative", "percent"}


class Slots:
    def __init__(self, grounding: Grounding) -> None:
        self._grounding = grounding
        self._filters = [mention for mention in grounding.mentions if mention.condition]
        self._table = grounding.tables[0]
        self._joins = Joins(grounding, self._needed_tables())
        self._columns = [
            mention
            for mention in grounding.mentions
            if mention.kind == "column" and not mention.condition and self._reachable(mention.fields[0])
        ]
        self._own = [field for field in grounding.fields if field.table is self._table and field.values]
        self.cues = set(grounding.cues)
        self.values = {"table": grounding.table_aliases[self._table.name]}
        self.values["from"] = self._joins.sql
        self._add_filters()
        number = self._add_columns()
        self.values |= wording(grounding, self.cues, number)
        self.cues |= {"n"} & self.values.keys()
        if self.cues & {"median", "average", "total"}:
            self.cues.add("aggregate")
        self._add_figures()
        self._add_period()

    def _needed_tables(self) -> list[Table]:
        grounding = self._grounding
        needed = (m for m in grounding.mentions if m.is_needed)
        wanted = [mention.fields[0].table for mention in needed if mention.role != "owner"]
        if grounding.cues & {"each", "common", "negation", "threshold", "count"}:  # these may count a table's rows
            wanted += [thing.table for thing in grounding.things]
        return wanted

    @property
    def _is_reversed(self) -> bool:
        """A question about how many fewer, or how many were lost, wants a positive number."""
        return {"difference", "less"} <= self.cues or ("drop" in self.cues and not self.cues & {"percent", "which"})

    def _reachable(self, field: Field) -> bool:
        return field.table in self._joins.tables

    def _named(self, *roles: Role | None) -> list[Field]:
        """By role, in the order given."""
        return list(dict.fromkeys(m.fields[0] for role in roles for m in self._columns if m.role == role))

    def _add_columns(self) -> Field | None:
        """Returns the column that is ranked or added up."""
        filtered = [mention.fields[0] for mention in self._filters]
        fixed = {m.fields[0] for m in self._filters if " = " in (m.condition or "") and filtered.count(m.fields[0]) < 2}
        aggregated = [mention.fields[0] for mention in self._columns if mention.functions and mention.role != "tested"]
        free = sorted(self._named(None), key=lambda field: -min(self._grounding.scores[field], 1))
        wanted = [*self._named("ranked"), *aggregated, *self._named("counted"), *free, *self._named("sorted")]
        subjects = [field for field in self._named("subject") if field not in self._named("ranked")]
        wanted += subjects if "which" not in self.cues else []
        measures = [field for field in dict.fromkeys(wanted) if field.is_measure and field not in fixed]
        ranked = self._named("ranked")
        measures += [field for field in ranked if field.is_date or (field.type == "text" and field.holds_digits)]
        labels = [
            field
            for field in dict.fromkeys([*subjects, *self._named("grouped", "counted", None, "ranked")])
            if field not in measures and field not in fixed
        ]
        shown = [m.fields[0] for m in self._columns if m.role in (None, "subject", "grouped", "counted")]
        shown = [field for field in dict.fromkeys(shown) if field not in fixed]
        dates = [f for f in [*shown, *filtered, *self._own] if f.is_date and self._reachable(f)]
        years = [field for field in [*shown, *self._own] if field.is_year]
        if "who" in self.cues:  # the columns that such a question names are mostly its verbs
            shown = [field for field in shown if field.is_wordy]
            labels = [field for field in labels if field.is_wordy]
        names = self._names(fixed)
        default = [*dates, *years] if "when" in self.cues else years if "yearly" in self.cues else []
        default += [field for field in filtered if field.type == "text" and self.cues & {"next", "previous"}] + names
        in_order = sorted(measures, key=[mention.fields[0] for mention in self._columns].index)
        if "change" in self.cues and all(re.search(r"\d{4}", field.alias) for field in in_order):
            in_order.sort(key=lambda field: re.findall(r"\d{4}", field.alias))
        if self._is_reversed:
            in_order.reverse()
        is_figure = measures and not self.cues & {"which", "when", "sorted"}
        choices = {
            "number": (measures or self._amounts(fixed))[:1],
            "number1": in_order[-2:-1],
            "number2": in_order[-1:] if len(measures) > 1 else [],
            "label": (labels or default)[:1],
            "asked": (subjects or shown or default)[:1],
            "shared": [field for field in shown if field not in [*filtered, *subjects]][:1],
            "date": dates[:1],
            "time": [*dates, *years][:1],
            "listed": (shown if "which" not in self.cues or "several" in self.cues else subjects[:1])[:4]
            or (measures if is_figure else default)[:1],
            "others": [field for field in shown if field not in measures[:1]][: 3 if "several" in self.cues else 1]
            or default[:1],
            "numbers": [f for f in self._grounding.fields if f.table is self._table and f.is_number][:30],
            "sorter": (self._named("sorted") or measures or shown or default)[:1],
        }
        if "with_figure" in self.cues:
            choices["others"] = [*choices["others"], *choices["number"]]
        for slot, fields in choices.items():
            if fields:
                self.values[slot] = ", ".join(map(self._joins.name, fields))
                self.values[f"{slot}_words"] = " and ".join(field.alias.replace("_", " ").strip() for field in fields)
        for field in choices["time"]:
            self.values["year"] = f"year({self.values['time']})" if field.is_date else self.values["time"]
        label, counted = next(iter(choices["label"]), None), self._named("counted")
        repeats = label and (self._joins.links or label.distinct < label.table.row_count * 0.9)
        is_amount = measures and label and label.is_category and (measures[0].is_additive or "heaps" in self.cues)
        is_summed = is_amount or any(set(m.functions) & {"SUM", "AVG", "MEDIAN"} for m in self._columns)
        time, asked = choices["time"], choices["asked"]
        facts = {
            "measure": measures,
            "label": labels,
            "counts_measure": any(field in measures and not field.is_serial and not field.is_year for field in counted),
            "one_row": any(
                m.fields[0] in fixed and m.sql().startswith(f"{m.fields[0].alias} = ") and m.fields[0].is_unique
                for m in self._filters
            ),
            "additive": measures and measures[0].is_additive,
            "counts_label": label and label in counted and label.distinct < label.table.row_count,
            "repeats": repeats,
            "adds_up": repeats and is_summed and measures and not measures[0].is_date,
            "has_total": any(field.alias == "total" for field in choices["number"]),
            "dated": dates,
            "timed": time and not time[0].name.endswith("_day") and (time[0].is_date or time[0].is_number),
            "single_rows": self._filters and all(m.fields[0].is_unique for m in self._filters),
            "many_a_day": dates and dates[0].is_category,
            "gappy": asked and asked[0].profile.non_null < 0.9 * self._table.row_count,
            "named": asked and asked[0] in shown,
            "few_labels": label and 3 < label.distinct < 0.7 * label.table.row_count and not self._filters,
            "join": self._joins.links,
            "ordered": self._table.ordered and len(self._grounding.tables) == 1,
        }
        self.cues |= {cue for cue, holds in facts.items() if holds}
        return next(iter(choices["number"]), None)

    def _names(self, fixed: set[Field]) -> list[Field]:
        """The columns likeliest to say what a row is about."""

        def unlikeness(field: Field) -> tuple[bool, ...]:
            is_varied = field.distinct * 2 > min(field.table.row_count, 20)
            return not field.is_wordy, not is_varied, not re.search("name|title", field.alias)

        return sorted((field for field in self._own if field not in fixed), key=unlikeness)

    def _amounts(self, fixed: set[Field]) -> list[Field]:
        """The columns likeliest to be meant by a figure that is not named."""
        found = (field for field in self._own[::-1] if field.is_measure and field not in fixed)
        return sorted(
            found, key=lambda f: (f.alias != "total", f.type != "decimal", not f.is_additive, "unit" in f.alias)
        )

    def _add_figures(self) -> None:
        """As in "the lowest and highest price"."""
        pairs = [(function, m.fields[0]) for m in self._columns for function in m.functions]
        if len(pairs) > 1 and "which" not in self.cues:
            self.cues.add("figures")
            self.values["figures"] = ", ".join(f"{name}({self._joins.name(f)})" for name, f in pairs)
            words = (f"{_FUNCTION_WORDS[name]} {field.alias.replace('_', ' ')}" for name, field in pairs)
            self.values["figures_words"] = " and ".join(words)

    def _add_period(self) -> None:
        """The months or years to group by, unless a column already holds them."""
        for cue, (word, expression) in _PERIODS.items():
            has_column = any(mention.sure and mention.fields[0].alias == word for mention in self._columns)
            if cue in self.cues and "date" in self.values and not has_column:
                self.cues.add("period")
                self.values |= {"period": expression.format(self.values["date"]), "period_words": word}
                return

    def _add_filters(self) -> None:
        groups = by_column(self._filters, self._joins)
        self._add_where("", groups)
        if not groups:
            return
        self.cues |= {"filter", "filters"} if len(groups) > 1 else {"filter"}
        flags = [group for group in groups if group[0].kind == "column"]
        pair = next((group for group in groups if len(group) > 1), [group[0] for group in flags[:2]])
        # With a share, the last filter usually picks the part, and the others the whole, as "in 2024" does.
        parts = [group for group in groups if not group[0].is_closed_period] or groups
        chosen = pair if len(pair) > 1 and (self.cues & _PAIRING or pair[0].kind == "value") else parts[-1]
        if "change" in self.cues and chosen[0].kind == "date":
            chosen = sorted(chosen, key=lambda mention: mention.literals)
        if self._is_reversed:
            chosen = chosen[::-1]
        self._add_where("rest_", [group for group in groups if not set(group) & set(chosen)])
        for slot, mention in zip("ab", chosen, strict=False):
            self.values[slot] = self._words(mention)
            self.values[f"is_{slot}"] = one_column(self._grounding, [mention], self._joins)
        self.values["key"] = self._joins.name(chosen[0].fields[0])
        self.values["is_either"] = one_column(self._grounding, chosen, self._joins)

    def _add_where(self, prefix: str, groups: list[list[Mention]]) -> None:
        condition = all_of(self._grounding, groups, self._joins)
        words = ", ".join(" or ".join(map(self._words, group)) for group in groups)
        self.values[f"{prefix}for"] = f" for {words}" if groups else ""
        self.values[f"{prefix}where"] = f" WHERE {condition}" if groups else ""
        self.values[f"{prefix}and"] = f" AND {condition}" if groups else ""

    def _words(self, mention: Mention) -> str:
        if mention.kind == "number":
            return mention.sql().replace("_", " ").replace(" = ", " ").lower()
        return "not " * (mention.role == "lacking") + self._grounding.text_of(mention)
