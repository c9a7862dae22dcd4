"""Tie a question's words to cell values."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from tablellm.engines.base import quote_text
from tablellm.grounding.codes import OUTCOMES, spelled_out
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.peoples import country_of, country_stems
from tablellm.grounding.value_index import index_of
from tablellm.grounding.words import GLUE, GLUE_STEMS, ORDINALS, Word, is_content, stems
from tablellm.sql.names import name_key
from tablellm.sql.names import words as fold
from tablellm.tables.table import Table

_NEGATION = re.compile(
    r"(?i)\b(not|non|other than|besides|except( for)?|excluding|apart from)( (in|from|an?|the))?[ \"'-]+$"
)
_BOUNDS = frozenset(stems("the top bottom least most than over under"))
_BEFORE_A_NAME = frozenset(("for", "did", "does", "is", "was", "by", "of", "has", "from", "with", "to", "many"))
_FEW_NAMES = 50
_PLACINGS = dict(list(ORDINALS.items())[:5])
_OPPOSITES = {"=": "!=", "IN": "NOT IN", "LIKE": "NOT LIKE"}


@dataclass(frozen=True)
class _Match:
    field: Field
    value: str
    first: int  # in the question's words
    last: int
    share: float  # of the value's words that were matched
    verbatim: bool  # no word was misspelt or abbreviated


def value_mentions(
    question: str, words: list[Word], fields: list[Field], columns: list[Mention], tables: list[Table]
) -> list[Mention]:
    """Each stretch of the question gets its best match; longer and more complete matches go first.

    `columns` and `tables` are those that the question names: their words do not stand for cells as well.
    """
    table_stems = {stem for table in tables for stem in stems(table.name)}
    named = {
        place
        for place, word in enumerate(words)
        if word.stem in table_stems or any(column.start <= word.start < column.end for column in columns)
    }
    groups: dict[tuple[int, int], list[_Match]] = defaultdict(list)
    for match in _matches(question, words, fields, named):
        if _is_telling(match, words, named) and not _is_a_plain_word(question, match, words):
            groups[match.first, match.last].append(match)

    def rank(span: tuple[int, int]) -> tuple[float, int]:
        content = sum(word.text.lower() not in GLUE for word in words[span[0] : span[1] + 1])
        return -content - 0.9 * max(match.share for match in groups[span]), span[0] - span[1]

    mentions: list[Mention] = []
    loose = []
    for span in sorted(groups, key=rank):
        mention = _mention(question, words, groups[span], columns)
        if mention and not any(mention.overlaps(other) for other in mentions):
            mentions.append(mention)
            if not mention.sure and all(match.share < 1 for match in groups[span]):
                loose.append(mention)

    def is_stray(mention: Mention) -> bool:
        """Beside a sure match, a loose one on the same column or on the thing counted is likely chance."""
        is_counted = question[: mention.start].lower().endswith(("many ", "many more ", "number of ", "most "))
        return any(other.sure and (is_counted or other.fields[0] is mention.fields[0]) for other in mentions)

    def is_a_column(mention: Mention) -> bool:
        """With a column of votes for each candidate, a name means the winner only if the question says so."""
        is_measure = any(
            c.sure and c.start == mention.start and c.fields[0].is_measure for c in columns if c.end == mention.end
        )
        return is_measure and not any(mention.fields[0] in column.fields for column in columns)

    kept = (
        mention for mention in mentions if (mention not in loose or not is_stray(mention)) and not is_a_column(mention)
    )
    return [_negated(question, mention) for mention in [*kept, *_outcomes(words, fields, named)]]


def _outcomes(words: list[Word], fields: list[Field], named: set[int]) -> list[Mention]:
    """Results such as "W 21-7" have a part that says who won."""
    return [
        Mention("value", word.start, word.end, (field,), f"{{}} = '{letter}'", (letter,), sure=False)
        for field in [field for field in fields if field.part_of and field.name.endswith("_outcome")][:1]
        for place, word in enumerate(words)
        for letter, spellings in OUTCOMES.items()
        if word.text.lower() in spellings.split() and place not in named
    ]


def _negated(question: str, mention: Mention) -> Mention:
    """Words like "other than" exclude the cell, unless it is also what "the same" compares with."""
    negation = _NEGATION.search(question[: mention.start])
    if not negation or not mention.condition or "same" in question.lower():
        return mention
    column, operator, value = mention.condition.split(" ", 2)
    return replace(mention, start=negation.start(), condition=f"{column} {_OPPOSITES[operator]} {value}")


def _matches(question: str, words: list[Word], fields: list[Field], named: set[int]) -> list[_Match]:
    matches = []
    for table in dict.fromkeys(field.table for field in fields):
        by_name = {field.name: field for field in fields if field.table is table}
        index = index_of(table)
        readings = [
            {word.stem, *index.spellings(word.stem)} if is_content(word) and place not in named else {word.stem}
            for place, word in enumerate(words)
        ]
        for place, word in enumerate(words):
            readings[place] |= {*country_stems(word.text), *_placing(question, word)}
        wanted = {stem for word, each in zip(words, readings, strict=True) if word.text not in GLUE for stem in each}
        for name, value in index.cells(wanted) + index.unindexed_cells(table, question, words):
            matches += _align(by_name[name], value, words, readings)
        for field in by_name.values():
            matches += [_Match(field, value, *span, 1.0, False) for value, span in spelled_out(field, words)]
    return matches


def _placing(question: str, word: Word) -> list[str]:
    """The "1st" of "took first place"."""
    if word.text not in _PLACINGS:
        return []
    is_placing = re.search(r"\b(plac|finish|came|rank)\w* (in )?$", question[: word.start])
    is_placing = is_placing or re.match(r"[ -](place|position)\b", question[word.end :])
    return [_PLACINGS[word.text]] if is_placing else []


def _align(field: Field, value: str, words: list[Word], readings: list[set[str]]) -> list[_Match]:
    """Find each run of the question's words that are all in the value."""
    own = set(stems(value))
    needed = own - GLUE_STEMS or own
    matches = []
    run: list[int] = []
    for place, reading in enumerate([*readings, set()]):
        if reading & own:
            run.append(place)
            continue
        found = {stem for member in run for stem in readings[member]} & needed
        if found:
            share = len(found) / len(needed)
            # Glue belongs to a whole value ("The Who"), but at the edge of a partial one it is chance.
            kept = run if share == 1 else [member for member in run if readings[member] & needed]
            verbatim = all(words[member].stem in own for member in kept)
            matches.append(_Match(field, value, kept[0], kept[-1], share, verbatim))
        run = []
    return matches


def _is_telling(match: _Match, words: list[Word], named: set[int]) -> bool:
    """Whether the words are more likely to mean this cell than to be there for another reason."""
    span = words[match.first : match.last + 1]
    own = [word for place, word in enumerate(span, match.first) if is_content(word) and place not in named]
    capitalised = match.first > 0 and span[0].text[0].isupper() and span[0].text != "I"
    if len(span) == 1 and span[0].text.lower() in GLUE and match.last + 1 in named:
        return False  # as in "US dollars"
    if len(span) == 1 and match.value.isupper() and len(match.value) < 5 and len(span[0].text) > len(match.value):
        return not match.verbatim or span[0].text[:-1] == match.value  # "based" is not the code BAS, but "P1s" is P1
    if match.share == 1:
        if len(span) == 1 and span[0].text.isdigit() and len(span[0].text) < 4:
            is_bound = words[match.first - 1].stem in _BOUNDS
            return bool({match.first - 1, match.last + 1} & named) and not is_bound and len(stems(match.value)) == 1
        if span[0].text in _PLACINGS and stems(match.value) == (_PLACINGS[span[0].text],):
            return True
        if len(span) == 1 and len(stems(match.value)) > 2 and not capitalised and match.field.distinct > _FEW_NAMES:
            return False  # "living" is not the song "Live With Me"
        is_phrase = sum(word.text.lower() not in GLUE for word in span) > 1
        return bool(own) or (match.verbatim and (capitalised or is_phrase))
    if match.field.table.derived_from or not own or all(word.text[0].isdigit() and len(word.text) < 4 for word in own):
        return False
    if len(own) > 1:
        return True
    if not match.verbatim:
        return match.share >= 0.5 and len(own[0].text) > 4
    is_inside = own[0].text.lower().removesuffix("s") in " ".join(fold(match.value))
    return (
        is_inside and len(own[0].text) > 2 and match.share >= (0.15 if capitalised or match.field.distinct < 6 else 0.3)
    )


def _is_a_plain_word(question: str, match: _Match, words: list[Word]) -> bool:
    """Among many names, one holds nearly any word: "Which place" is not about Carleton Place."""
    word = words[match.first]
    if match.share == 1 or match.last > match.first or not word.text.islower() or match.value.islower():
        return False
    before = words[match.first - 1].text.lower() if match.first else ""
    if match.field.distinct > _FEW_NAMES and before in ("which", "what", "among", "each", "per"):
        return True
    return question[0].isupper() and match.field.distinct > _FEW_NAMES and before not in _BEFORE_A_NAME


def _holds_names(field: Field) -> bool:
    """There, "Guelph/Eramosa" is a name of its own, and no list."""
    return field.is_unique and field.distinct > _FEW_NAMES


def _lists(value: str, phrase: str) -> bool:
    """Whether the cell is a list, such as "Writer, Producer", with the phrase as one of its items."""
    items = [item.strip().lower() for item in re.split(r"[,;/|\n]", value)]
    return len(items) > 1 and phrase.lower() in items


def _mention(question: str, words: list[Word], group: list[_Match], columns: list[Mention]) -> Mention | None:
    start, end = words[group[0].first].start, words[group[0].last].end
    phrase = question[start:end]

    def quality(match: _Match) -> tuple[bool, bool, bool]:
        return match.share == 1, match.verbatim, name_key(match.value) == name_key(phrase)

    best = max(map(quality, group))
    among_others = {match.field for match in group if _lists(match.value, phrase) and not _holds_names(match.field)}
    group = [
        m for m in group if quality(m) == best or (best[0] and m.field in among_others and _lists(m.value, phrase))
    ]

    def distance(field: Field) -> tuple[float, float]:
        gaps = [abs(column.start - start) for column in columns if field in column.fields]
        return min(gaps, default=len(question)), -max(match.share for match in group if match.field is field)

    fields = sorted(dict.fromkeys(match.field for match in group), key=distance)
    values = sorted({match.value for match in group if match.field is fields[0]})
    whole, verbatim, _ = best
    sure = (whole and verbatim) or group[0].last > group[0].first or (start > 0 and phrase[0].isupper())
    is_short = all(value.isprintable() and len(value) < len(phrase) + 40 for value in values)
    if is_short and (len(values) == 1 or (whole and len(values) <= 3 and fields[0] not in among_others)):
        listed = ", ".join(map(quote_text, values))
        homes = tuple(field for field in fields if any(m.field is field and m.value in values for m in group))
        condition = f"{{}} = {listed}" if len(values) == 1 else f"{{}} IN ({listed})"
        return Mention("value", start, end, homes, condition, tuple(values), sure)
    spellings = (phrase, phrase.removesuffix("s"), country_of(phrase) or phrase)
    shared = [text for text in spellings if all(text.lower() in v.lower() for v in values)]
    if not shared:
        return None
    return Mention("value", start, end, tuple(fields), f"{{}} LIKE {quote_text(f'%{shared[0]}%')}", (shared[0],), sure)
