"""Read a short follow-up as changes to the last query. It counts only if the changes account for every word."""

import re
from collections.abc import Callable, Iterable

from sqlglot import exp

from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.schema import Grounding
from tablellm.grounding.words import stem, stems
from tablellm.sql.parsing import aggregates, call_name, fill, write
from tablellm.strategies.follow_ups.editor import Editor, Unclear, require
from tablellm.strategies.follow_ups.previous import Previous

_FILLER = """
    a about actually all also an and any are as at add be belong but can correspond corresponding could did display do
    does down during find for from get give had has have her his how i in include instead is it its just list located
    me now of ok okay on one ones only please provide result results return s same see show split break broken group
    tell that the their them then there these they this those to too us want was well were what which who whose with
    you among along further
"""
_FUNCTIONS = {"average": "AVG", "mean": "AVG", "total": "SUM", "sum": "SUM", "median": "MEDIAN"}
_FUNCTIONS |= {"maximum": "MAX", "max": "MAX", "minimum": "MIN", "min": "MIN"}
_OPERATORS = {
    ">=": "at least",
    "<=": "at most",
    ">": "over|above|(?:more|greater|higher|larger|bigger) than",
    "<": "under|below|(?:less|fewer|lower|smaller) than",
}
_PERIODS = {"year": "year(x)", "month": "strftime(x, '%Y-%m')", "day": "CAST(x AS DATE)"}
_HIGH = "top|most|highest|largest|biggest|greatest"
_LOW = "bottom|least|lowest|smallest|fewest"
_NEGATION = r"(?:not|without|exclud\w+|except|other than|remove|drop)(?: in| from| for| include| the)*"
_SUBJECT = r"(?:(?P<C>C\d+) (?:is |of |named )?)?"
_RANKED = r"(?: (?P<C>C\d+))?(?: of \w+)?(?: by (?P<D>C\d+))?"


def edit_query(previous: Previous, grounding: Grounding) -> str | None:
    try:
        return _Reading(previous, grounding).apply()
    except Unclear:
        return None


class _Reading:
    """In the masked question, F3 is mention 3 as a filter, C3 as a column and N3 as a number."""

    def __init__(self, previous: Previous, grounding: Grounding) -> None:
        self._previous, self._grounding = previous, grounding
        self._editor = Editor(previous, grounding)
        self._whole = self._text = self._mask()
        self._adds = self._says("also|too|as well|add|include|along|further")

    def apply(self) -> str:
        before = write(self._editor.query)
        rules: list[tuple[str, Callable[[re.Match[str]], None]]] = [
            (rf"(?P<no>{_NEGATION} )?{_SUBJECT}(?P<F>F\d+(?: (?:or |and )?F\d+)*)", self._filter),
            (rf"{_SUBJECT}(?P<how>{'|'.join(_OPERATORS.values())}) (?P<N>N\d+)(?: (?P<D>C\d+))?", self._bound),
            (rf"(?P<how>{'|'.join(_FUNCTIONS)})(?: of)?(?: (?P<C>C\d+))?", self._aggregate),
            (r"how many|(?:the )?(?:count|number of)", self._count),
            (r"(?:sort|order|rank)(?:ed)?\b.*", self._sort),
            (rf"(?:(?P<M>N\d+) )?(?P<how>{_HIGH}|{_LOW})(?: (?P<N>N\d+))?{_RANKED}", self._top),
            (rf"(?:by|per|each) (?:(?P<C>C\d+)|(?P<how>{'|'.join(_PERIODS)}))", self._group),
            (r"C\d+(?: (?:and )?(?:the |their )?C\d+)*", self._show),
        ]
        for pattern, change in rules:
            while match := re.search(rf"\b(?:{pattern})\b", self._text):
                self._text = f"{self._text[: match.start()]}. {self._text[match.end() :]}"
                change(match)
        self._require_filler(self._text)
        after = write(self._editor.query)
        require(after != before)
        return after

    def _mask(self) -> str:
        question, masked, place = self._grounding.question, "", 0
        for index, mention in enumerate(self._grounding.mentions):
            if mention.kind == "number" and not mention.sure and not re.search(r"(?i)top $", question[: mention.start]):
                continue
            letter = "C" if mention.kind == "column" else "F" if mention.condition else "N"
            require(letter != "N" or mention.kind == "number")
            # "Total" can stand for a column of revenue, but here it says what to do with one.
            first, _, rest = self._grounding.text_of(mention).lower().partition(" ")
            is_verb = letter == "C" and first in _FUNCTIONS and first[:3] not in mention.fields[0].alias
            token = f"{letter}{index}" if rest or not is_verb else ""
            kept = "not" if mention.is_negated else first if is_verb else ""
            masked += f"{question[place : mention.start].lower()} {kept} {token} "
            place = mention.end
        masked += question[place:].lower()
        require(not re.search(r"[<>=%+*/≥≤]|!=|-\s*N", masked))
        return " ".join(re.findall(r"\w+", masked.replace("n't", " not")))

    def _says(self, words: str) -> bool:
        return bool(re.search(rf"\b({words})\b", self._whole))

    def _require_filler(self, text: str) -> None:
        subjects = {each for table in self._previous.tables[:1] for each in stems(table.name)}
        words = re.findall(r"\w+", text)
        require(all(word in _FILLER.split() or stem(word) in subjects for word in words))

    def _mention(self, token: str) -> Mention:
        return self._grounding.mentions[int(token[1:])]

    def _field(self, token: str | None) -> Field | None:
        return self._only_field(token) if token else None

    def _only_field(self, token: str) -> Field:
        mention = self._mention(token)
        fields = [field for field in mention.fields if field.table in self._previous.tables] or mention.fields
        require(len(fields) == 1 and (mention.sure or fields[0].table in self._previous.tables))
        return fields[0]

    def _filter(self, match: re.Match[str]) -> None:
        editor = self._editor
        require(not (editor.is_cut and self._says("those|these|them")))  # before the limit, or after it?
        groups: dict[Field, list[Mention]] = {}
        for mention in map(self._mention, re.findall(r"F\d+", match["F"])):
            homes = mention.fields if mention.kind == "value" else mention.fields[:1]
            named = [field for field in homes if match["C"] and field in self._mention(match["C"]).fields]
            chosen = named or [field for field in homes if editor.tests_on(field)] or homes
            require(len(chosen) == 1 and mention.sure)
            require(named or mention.kind != "value" or not mention.literals[0].isdigit())  # it may be a count
            groups.setdefault(chosen[0], []).append(mention)
        if (label := re.search(r"\. +(C\d+)", self._text[match.start() :][:10])) and self._names(label[1], groups):
            self._text = re.sub(rf"\b{label[1]}\b", "", self._text)  # the "cylinders" of "8 cylinders"
        if match["C"] and not self._names(match["C"], groups):
            self._text += f" . {match['C']}"  # a column to show, not the filter's own
        require(len(groups) == 1 or not (match["no"] or " or " in match["F"]))
        for field, mentions in groups.items():
            test = exp.or_(*(self._test(field, mention) for mention in mentions))
            old = editor.tests_on(field)
            if match["no"]:
                editor.filter(
                    field, fill("x IS NOT TRUE", x=exp.paren(test)) if _has_gaps(field) else exp.not_(test), []
                )
            elif old and self._says("add|include"):
                editor.filter(field, exp.or_(exp.and_(*old), test), old)
            else:
                require(not self._adds)
                editor.filter(field, test, _periods_replaced(old, test) if field.is_date else old)

    def _names(self, token: str, fields: Iterable[Field]) -> bool:
        return bool(set(self._mention(token).fields) & set(fields))

    def _test(self, field: Field, mention: Mention) -> exp.Expr:
        """Without its negation: in "not West or East", that covers both."""
        condition = re.sub(r"^\{\} NOT", "{}", re.sub(r"^\{\} !=", "{} =", mention.condition or ""))
        only = Mention(mention.kind, 0, 0, (field,), condition)
        return fill(only.sql(self._editor.qualifier(field)))

    def _bound(self, match: re.Match[str]) -> None:
        require(not (self._editor.is_cut and self._says("those|these|them")))
        require(all(self._mention(token).sure for token in (match["C"], match["D"]) if token))
        operator = next(sign for sign, words in _OPERATORS.items() if re.fullmatch(words, match["how"]))
        self._editor.bound(self._field(match["D"] or match["C"]), operator, self._mention(match["N"]).literals[0])

    def _aggregate(self, match: re.Match[str]) -> None:
        field = self._field(match["C"])
        require(not self._adds and not self._says("which|who|how many") and (field is None or field.is_measure))
        require(len(re.findall(rf"\b({'|'.join(_FUNCTIONS)})\b", self._whole)) == 1)
        # "The total" of a breakdown is one figure; "the average" could be of its groups or within them.
        require(not self._editor.keys or (self._says("about|instead|and") and match["how"] not in ("total", "sum")))
        self._editor.aggregate(_FUNCTIONS[match["how"]], field)

    def _count(self, match: re.Match[str]) -> None:
        require(not self._adds and not self._says(f"{_HIGH}|{_LOW}|sort|order"))
        require(not re.search(r"(?<!by )(?<!per )(?<!each )\bC\d", self._text))
        self._editor.count(of_groups=not self._says("by|per|each") and self._says("those|these|them|there"))

    def _top(self, match: re.Match[str]) -> None:
        editor = self._editor
        number = match["N"] or match["M"]
        count = self._mention(number).literals[0] if number else "1"
        require(count.isdigit() and int(count))
        self._require_filler(" ".join(re.findall(r" of (\w+)", match[0])))
        field, by = self._field(match["C"]), self._field(match["D"])
        shown = [each for output in editor.query.selects for each in editor.fields(output)]
        if field and not field.is_measure:  # "top five regions" names the rows, not what ranks them
            require(field in shown and number)
            field = None
        descending = match["how"] in _HIGH.split("|")
        if editor.is_cut and self._says("those|these|them"):
            require(editor.order and bool(editor.order[0].args.get("desc")) == descending)
            require(int(count) <= int(editor.query.args["limit"].expression.name or 0))
        elif editor.is_cut and not number:
            count = editor.query.args["limit"].expression.name if not self._says("which|who") else count
        asks_value = not number and not editor.figures and not editor.is_cut and not self._says("which|who|whose|one")
        if asks_value:
            editor.aggregate("MAX" if descending else "MIN", field)
            return
        editor.rank(by or field, descending, int(count))
        if self._says("which|who") and (labels := [each for each in editor.query.selects if not aggregates(each)]):
            editor.query.set("expressions", labels)

    def _sort(self, match: re.Match[str]) -> None:
        down = r"desc\w*|decreasing|reverse|(?:high|large|bigg?)(?:est)? (?:first|to \w+)"
        columns = re.findall(r"C\d+", match[0])
        require(len(columns) == 1 or (not columns and self._editor.keys and not self._says(r"alphabetical\w*")))
        self._require_filler(
            re.sub(rf"\b({down}|asc\w*|increasing|alphabetical\w*|C\d+|by|(sort|order|rank)\w*)\b", "", match[0])
        )
        descending = self._says(down) or (self._says("rank") and not self._says(r"asc\w*|increasing"))
        self._editor.rank(self._field(columns[0] if columns else None), descending, None)

    def _group(self, match: re.Match[str]) -> None:
        editor = self._editor
        if match["C"]:
            field = self._only_field(match["C"])
            require(not field.is_additive)
            key = editor.column(field)
        else:
            dates = [
                field for field in self._grounding.fields if field.is_date and field.table in self._previous.tables
            ]
            require(len(dates) == 1)
            key = fill(_PERIODS[match["how"]], x=editor.column(dates[0]))
        require(not (editor.is_cut and self._says("per|each")))
        require(not any(key.name == m.fields[0].alias for m in self._grounding.mentions if m.condition))
        require(not (match["how"] == "year" and any(m.kind == "date" for m in self._grounding.mentions)))
        editor.group(key, keep_others=self._adds or self._says("split|break|broken"))
        self._adds = True  # "by month and region" asks for both
        rest = re.sub(r"^\. +(and )?(?=C\d|(year|month|day)\b)", ". by ", self._text[match.start() :])
        self._text = self._text[: match.start()] + rest

    def _show(self, match: re.Match[str]) -> None:
        editor = self._editor
        require(not re.search(r"C\d", self._text) and not self._says("how many"))
        fields = [self._only_field(token) for token in re.findall(r"C\d+", match[0])]
        if self._says("about|instead|same") or (self._whole.startswith("and") and not self._says("their|its")):
            require(len(fields) == 1 and fields[0].is_measure and len(editor.figures) == 1)
            require(call_name(editor.figures[0]) in ("sum", "avg", "min", "max", "median"))
            editor.aggregate(call_name(editor.figures[0]).upper(), fields[0])
        else:
            # "Those with a discount" is a filter, not a column to show.
            require(not re.search(r"\b(with|has|have|had|are|were)( an?| any)? C\d", self._whole))
            require(not any(self._mention(token).condition for token in re.findall(r"C\d+", match[0])))
            editor.show(fields, self._adds or self._whole.startswith("and"))


def _has_gaps(field: Field) -> bool:
    return field.profile.non_null < field.table.row_count


def _periods_replaced(old: list[exp.Expr], new: exp.Expr) -> list[exp.Expr]:
    """A year gives way to another year but stays beside a month. "March 2024, and April?" is left to the model."""

    def unit(test: exp.Expr) -> str:
        return call_name(test.this) if isinstance(test, exp.EQ) else ""

    def has_year(test: exp.Expr) -> bool:
        return bool(re.search(r"\d{4}", write(test)))

    if has_year(new) and unit(new) != "year":
        return old
    require(all(unit(test) in ("year", "month", "quarter") for test in old))
    return [test for test in old if (unit(test) == "year") == has_year(new)]
