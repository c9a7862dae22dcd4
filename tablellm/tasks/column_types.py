"""Give each column one of a list of labels: by its header or the form of its values, and otherwise by the model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tablellm.grounding.words import GLUE_STEMS, stems
from tablellm.strategies.stages.mapping import ValueQuestion
from tablellm.tasks.cells import Cells, clip
from tablellm.tasks.job import Job
from tablellm.tasks.value_types import VALUE_TYPES, ValueType, value_types

_NAMED_BY_MEANING = (
    "person, organisation, city, street address, place, product, event, title of a work, category, status, language"
)
_NUMBERS = ("identifier", "count", "measurement", "rank")
DEFAULT_LABELS = (*(each.names[0] for each in VALUE_TYPES), *_NAMED_BY_MEANING.split(", "), *_NUMBERS)
_BY_LAST_WORD = {
    "identifier": "id key sku",
    "count": "qty quantity units count",
    "amount of money": "price cost revenue fee salary",
}
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|[/_]")
_UNNAMED = re.compile(r"(?:column|col|field|unnamed)[ _:]*\d+", re.I)
_TESTED_VALUES, _SHOWN_VALUES = 50, 3


@dataclass(frozen=True)
class Typed:
    label: str | None
    source: Literal["table", "model"] | None


def is_unnamed(header: str) -> bool:
    return bool(_UNNAMED.fullmatch(header))


def sample_values(cells: Cells, column: int, count: int = _SHOWN_VALUES) -> str:
    return " | ".join(clip(text, 60) for text in list(dict.fromkeys(filter(None, cells.texts[column])))[:count])


def type_columns(job: Job, cells: Cells, labels: Sequence[str] = DEFAULT_LABELS) -> list[Typed]:
    spoken = {_spoken(label): label for label in reversed(labels)}
    known = list(spoken)[::-1]
    clues = [_read_column(cells, column, known) for column in range(len(cells.names))]
    asked = {_in_words(cells, column): clue for column, clue in enumerate(clues) if clue.likely and not clue.is_sure}
    is_small = bool(asked) and job.use_model and job.run.model.abilities.small
    choices = {value: clue.likely if is_small else known for value, clue in asked.items()}
    offered = [label for label in known if any(label in each for each in choices.values())]
    about = f' of the table "{clip(cells.table.caption)}"' if cells.table.caption else ""
    text = f"What does each column{about} hold? Choose from: {', '.join(offered)}."
    votes = job.ask(ValueQuestion(text, choices=choices, section="annotate"), list(choices))
    typed = []
    for column, clue in enumerate(clues):
        if vote := votes.get(_in_words(cells, column)):
            typed.append(Typed(spoken[vote.answer], "model"))
        else:
            typed.append(Typed(spoken[clue.guess], "table") if clue.guess else Typed(None, None))
    return typed


@dataclass(frozen=True)
class _Clue:
    likely: list[str]
    guess: str | None = None  # stands unless the model is asked
    is_sure: bool = False


def _read_column(cells: Cells, column: int, labels: list[str]) -> _Clue:
    unit = cells.table.columns[column].unit or ""
    texts = list(dict.fromkeys(filter(None, cells.texts[column])))[:_TESTED_VALUES]
    if not texts:
        return _Clue([])
    if label := _spelled_in(texts, labels):
        return _Clue([label], label, True)
    found = [
        (each, named) for each in value_types([text + unit for text in texts]) if (named := _labels_for(each, labels))
    ]
    header = "" if is_unnamed(cells.names[column]) else _spoken(cells.names[column])
    by_header = [label for label in labels if _content(label) == _content(header)]
    for rank, (each, named) in enumerate(found):
        is_plain = not (each.is_hint or by_header or (rank and each.names[0] == "country"))  # "CA" is also a state
        if is_plain or any(_content(name) <= _content(header) for name in each.names):
            return _Clue(named, next((label for label in by_header if label in named), named[0]), True)
    last_word = header.rpartition(" ")[2]
    by_header = by_header or [label for label in labels if last_word in _BY_LAST_WORD.get(label, "").split()]
    if by_header:
        return _Clue(by_header, by_header[0], True)
    # A small model does better when it is not offered what the values' form rules out.
    has_form = {label for each in VALUE_TYPES for label in _labels_for(each, labels) if "region" not in each.names}
    hinted = [label for _, named in found for label in named]
    rest = [label for label in labels if label not in has_form]
    if cells.table.columns[column].is_number:
        money = [label for label in labels if label == "amount of money"]
        rest = [label for label in labels if label in _NUMBERS] + money if set(_NUMBERS) <= set(labels) else rest
    likely = hinted if hinted and not header else [*hinted, *rest]
    is_likely = not header or len(likely) == 1 or hinted[:1] == ["year"]  # under its own name, 1001 is no postcode
    return _Clue(likely or labels, hinted[0] if hinted and is_likely else None, len(likely) == len(hinted) == 1)


def _spoken(label: str) -> str:
    return " ".join(_HUMP.sub(" ", label).lower().split())


def _content(text: str) -> frozenset[str]:
    return frozenset(stems(text)) - GLUE_STEMS or frozenset(stems(text))


def _labels_for(kind: ValueType, labels: list[str]) -> list[str]:
    """Those that hold one of the type's names, the nearest first."""
    named = ([label for label in labels if _content(name) <= _content(label)] for name in kind.names)
    return list(dict.fromkeys(label for each in named for label in sorted(each, key=len)))


def _spelled_in(texts: list[str], labels: list[str]) -> str | None:
    """Members of an enumeration, such as OrderShipped for "order status", spell out part of its name."""
    tails = [text.rpartition("/")[2] for text in texts]
    if not all(re.fullmatch(r"(?:[A-Z][a-z]+){2,}", tail) for tail in tails):
        return None
    shared = frozenset.intersection(*(_content(_spoken(tail)) for tail in tails))
    fitting = [label for label in labels if shared & _content(label) and _content(label) & _content("status type mode")]
    return max(fitting, key=lambda label: (len(shared & _content(label)), -len(label)), default=None)


def _in_words(cells: Cells, column: int) -> str:
    header = "" if is_unnamed(cells.names[column]) else f"{cells.names[column]}: "
    return header + sample_values(cells, column)
