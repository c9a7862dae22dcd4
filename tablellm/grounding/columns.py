"""Tie a question's words to column names."""

import math
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import OSA

from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.words import GLUE, GLUE_STEMS, Word, is_content, shortens, stems
from tablellm.tables.table import Table

# Everyday words for one another. A column is found through these too, but less surely.
_SYNONYMS = """
    revenue sales turnover takings income amount total
    money billed billings charged amount revenue
    sales sell sold
    won win winner victory
    lost loss lose defeat
    supplier vendor
    stock inventory qty quantity
    rain rainfall precipitation wet wettest dry driest
    satisfaction satisfied happy
    salary pay paid wage earn make compensation payroll
    price cost fee charge bill fare
    pay payment charge
    value worth cost amount
    spend spent spending expenditure expense cost
    quantity qty units items pieces
    rating score stars review
    profit margin gain
    customer client buyer account
    product item sku article
    employee staff worker
    country nation nationality
    city town
    gender sex
    population residents inhabitants people
    age old older oldest young younger youngest
    height tall taller tallest
    weight weigh mass heavy heavier heaviest lighter lightest
    price expensive cheap cheaper cheapest
    temperature temp degrees hot hottest cold coldest warm warmest
    max maximum high hottest warmest
    min minimum low coldest
    distance miles kilometres far farthest furthest
    duration length minutes longer longest shorter shortest
    delay late
    attendance crowd spectators
    student pupil kids enrollment enrolment
    origin departure departing depart left leave
    destination arrival arriving
    usd dollars
"""
_RELATED = [frozenset(stems(line)) for line in _SYNONYMS.strip().splitlines()]
_FLAGS = [({0, 1}, "1"), ({"Yes", "No"}, "'Yes'"), ({"yes", "no"}, "'yes'"), ({"Y", "N"}, "'Y'")]


_JOINING_WORDS = {"of", "in", "per", "the", "for", "a", "on", "to", "from"}
_SHORT_FORMS = {
    "fname": "first name",
    "lname": "last name",
    "dob": "birth date",
    "dept": "department",
    "pct": "percent",
    "num": "number",
    "avg": "average",
}
_GENERIC = frozenset(stems("name total number"))


def column_mentions(
    question: str, words: list[Word], fields: list[Field], tables: list[Table]
) -> tuple[list[Mention], dict[Field, float]]:
    """Return the stretches that name columns, and how well the question fits each. `tables` are those it names."""
    names = {field: name_stems(field) for field in fields if not field.part_of}
    frequency = Counter(stem for name in names.values() for stem in name)
    readings = [_readings(word, frequency) for word in words]
    for place, (word, following) in enumerate(pairwise(words)):  # "invoice date" for invoicedate
        if len(joined := stems(word.text + following.text)) == 1 and joined[0] in frequency:
            readings[place][joined[0]] = readings[place + 1][joined[0]] = 1.0
    for field in (field for field in names if field.alias.count("_") > 1):  # "mpg" for miles_per_gallon
        initials = "".join(part[:1] for part in field.alias.split("_"))
        for place in (place for place, word in enumerate(words) if word.text.lower() == initials and is_content(word)):
            readings[place] |= dict.fromkeys(names[field], 0.9)
    table_stems = {stem for table in tables for stem in stems(table.name)}

    def fit(field: Field, places: range) -> float:
        """The matched share of the name, where a word that many names have counts less."""
        weights = {stem: frequency[stem] ** -0.5 * (0.5 if stem in _GENERIC else 1) for stem in names[field]}
        # Exact sums: a set's order differs between processes, and rounding would then break ties at random.
        matched = math.fsum(
            weight * max(readings[place].get(stem, 0) for place in places) for stem, weight in weights.items()
        )
        return matched / math.fsum(weights.values()) + 0.1 * matched if weights else 0.0

    scores = {field: fit(field, range(len(words))) if words else 0.0 for field in names}
    scores = {field: score + 0.4 * (score > 0 and field.table in tables) for field, score in scores.items()}
    found = []
    for field in (field for field in names if scores[field]):
        for run in _runs(question, words, readings, names[field]):
            whole = all(any(readings[place].get(stem) == 1 for place in run) for stem in names[field])
            if question[words[run[0]].start :].lower().startswith("number of") and field.alias.endswith("_number"):
                continue  # the number of trains is no train_number
            own = [words[place] for place in run if words[place].stem not in table_stems]
            if (whole and (own or field.table in tables)) or any(
                is_content(word) or _asks_for_a_name(word) for word in own
            ):
                sure = whole and any(map(is_content, own))
                found.append(_Found(run, fit(field, run) + scores[field], field, sure))
    mentions: list[Mention] = []
    for best in sorted(found, key=lambda each: (-len(each.run), -each.score)):
        close = [each.field for each in found if each.run == best.run and each.score > best.score - 0.01]
        homes = tuple(dict.fromkeys([best.field, *close]))
        leads = any(stem in readings[best.run[0]] for stem in stems(best.field.alias.removeprefix("is_"))[:1])
        is_alone = any(readings[best.run[-1]].get(stem) == 1 and frequency[stem] == 1 for stem in names[best.field])
        condition = _flag(best.field) if (leads or is_alone) and len(homes) == 1 else None
        mention = Mention("column", words[best.run[0]].start, words[best.run[-1]].end, homes, condition, sure=best.sure)
        if not any(mention.overlaps(other) for other in mentions):
            mentions.append(mention)
    return mentions, scores


def _asks_for_a_name(word: Word) -> bool:
    """A "Name" that opens the question is a verb."""
    return word.text.lower() in ("name", "names") and word.start > 0


class _Found(NamedTuple):
    run: range
    score: float
    field: Field
    sure: bool


def name_stems(field: Field) -> frozenset[str]:
    parts = re.sub("^no_of_", "number_", field.alias).split("_")
    parts = [_SHORT_FORMS.get(part) or re.sub(r"^[a-z](name|type)$", r"\1", part) for part in parts]
    own = frozenset(stems(" ".join(parts))) - {"col", "flag", "flg"}
    return own - GLUE_STEMS or own


def _readings(word: Word, known: Counter[str]) -> dict[str, float]:
    """The stems of column names that a word may stand for, each with a weight."""
    if word.text.lower() in GLUE:
        return {}
    related = {stem for group in _RELATED if word.stem in group for stem in group}
    readings = {stem: 0.6 for stem in known if stem in related or any(shortens(stem, each) for each in related)}
    if word.stem in known:
        return dict.fromkeys(readings, 0.55) | {word.stem: 1.0}
    for stem in known if is_content(word) and word.stem.isalpha() else ():
        shorter, longer = sorted((stem, word.stem), key=len)
        is_misspelt = len(shorter) > 5 and OSA.distance(stem, word.stem, score_cutoff=1) <= 1
        if (
            is_misspelt
            or shortens(stem, word.text.lower())
            or (len(shorter) > 3 and longer.startswith(shorter))
            or (len(word.stem) > 3 and stem[1:] == word.stem)
        ):
            readings[stem] = 0.8
    return readings


def _runs(question: str, words: list[Word], readings: list[dict[str, float]], name: frozenset[str]) -> list[range]:
    """Runs of words from the name; "of the" and the like may stand between them."""
    runs: list[range] = []
    for place in (place for place, reading in enumerate(readings) if reading.keys() & name):
        gap = question[words[runs[-1][-1]].end : words[place].start].lower() if runs else ","
        if set(re.split(r"[\s_-]+", gap)) <= {*_JOINING_WORDS, ""}:
            runs[-1] = range(runs[-1].start, place + 1)
        else:
            runs.append(range(place, place + 1))
    return runs


def _flag(field: Field) -> str | None:
    """Naming a yes-or-no column usually asks for its yes rows."""
    if field.type == "boolean":
        return "{} = true"
    return next((f"{{}} = {yes}" for values, yes in _FLAGS if set(field.values) == values), None)
