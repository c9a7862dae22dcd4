"""Tie a question's words to column names."""

from collections import Counter

from rapidfuzz.distance import OSA

from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.words import GLUE, GLUE_STEMS, Word, is_content, stems

# Everyday words for one another. A column is found through these only when no column has the word itself.
_SYNONYMS = """
    revenue sales turnover takings earnings income amount total
    salary pay paid wage earn compensation income
    price cost fee charge bill fare
    spend spent spending expenditure expense cost
    quantity qty units items pieces
    rating score stars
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
    weight heavy heavier heaviest lighter lightest
    price expensive cheap cheaper cheapest
    temperature temp hot hottest cold coldest warm warmest
    max maximum high hottest warmest
    min minimum low coldest
    distance miles kilometres far farthest furthest
    duration length minutes
    delay late
    attendance crowd spectators
    student pupil
    origin departure departing depart
    destination arrival arriving
    usd dollars
"""
_RELATED = [frozenset(stems(line)) for line in _SYNONYMS.strip().splitlines()]
_FLAGS = [({0, 1}, "1"), ({"Yes", "No"}, "'Yes'"), ({"yes", "no"}, "'yes'"), ({"Y", "N"}, "'Y'")]


def column_mentions(words: list[Word], fields: list[Field]) -> tuple[list[Mention], dict[Field, float]]:
    """Return the stretches that name columns, and how well the whole question fits each column."""
    names = {field: _name_stems(field) for field in fields if not field.part_of}
    frequency = Counter(stem for name in names.values() for stem in name)
    readings = [_readings(word, frequency) for word in words]

    def fit(field: Field, places: range) -> float:
        """The matched share of the name, where a word that many names have counts less."""
        weights = {stem: frequency[stem] ** -0.5 for stem in names[field]}
        matched = sum(
            weight * max(readings[place].get(stem, 0) for place in places) for stem, weight in weights.items()
        )
        return matched / sum(weights.values()) + 0.1 * matched if weights else 0.0

    scores = {field: fit(field, range(len(words))) if words else 0.0 for field in names}
    found = []
    for field in (field for field in names if scores[field]):
        for run in _runs(words, readings, names[field]):
            whole = all(any(readings[place].get(stem) == 1 for place in run) for stem in names[field])
            if whole or any(is_content(words[place]) for place in run):
                found.append((len(run), fit(field, run) + scores[field], run, field, whole))
    mentions: list[Mention] = []
    for _, score, run, field, whole in sorted(found, key=lambda item: (-item[0], -item[1])):
        rivals = tuple(
            other[3] for other in found if other[2] == run and other[3] is not field and other[1] > score - 0.01
        )
        sure = whole and any(is_content(words[place]) for place in run)
        condition = (
            _flag(field) if not rivals and stems(field.alias.removeprefix("is_"))[0] in readings[run[0]] else None
        )
        mention = Mention("column", words[run[0]].start, words[run[-1]].end, (field, *rivals), condition, sure=sure)
        if not any(mention.overlaps(other) for other in mentions):
            mentions.append(mention)
    return mentions, scores


def _name_stems(field: Field) -> frozenset[str]:
    own = frozenset(stems(field.alias)) - {"col"}
    return own - GLUE_STEMS or own


def _readings(word: Word, known: Counter[str]) -> dict[str, float]:
    """The stems of column names that a word may stand for, each with a weight."""
    if word.text.lower() in GLUE:
        return {}
    if word.stem in known:
        return {word.stem: 1.0}
    readings = {stem: 0.6 for group in _RELATED if word.stem in group for stem in group if stem in known}
    for stem in known if is_content(word) and word.stem.isalpha() else ():
        shorter, longer = sorted((stem, word.stem), key=len)
        is_misspelt = len(shorter) > 5 and OSA.distance(stem, word.stem, score_cutoff=1) <= 1
        if is_misspelt or (len(shorter) > 3 and longer.startswith(shorter)):
            readings[stem] = 0.8
    return readings


def _runs(words: list[Word], readings: list[dict[str, float]], name: frozenset[str]) -> list[range]:
    """Runs of words from the name; glue may stand between them."""
    runs: list[range] = []
    for place in (place for place, reading in enumerate(readings) if reading.keys() & name):
        if (
            runs
            and all(word.text.lower() in GLUE for word in words[runs[-1].stop : place][:3])
            and place - runs[-1].stop < 3
        ):
            runs[-1] = range(runs[-1].start, place + 1)
        else:
            runs.append(range(place, place + 1))
    return runs


def _flag(field: Field) -> str | None:
    """Naming a yes-or-no column usually asks for its yes rows."""
    if field.type == "boolean":
        return "{} = true"
    return next((f"{{}} = {yes}" for values, yes in _FLAGS if set(field.values) == values), None)
