"""Link each mention in a table to a row of a reference table, or to none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tablellm.errors import InputError
from tablellm.output.text import unique
from tablellm.strategies.stages.mapping import ValueQuestion
from tablellm.tasks.cells import Cells, clip, read_cells
from tablellm.tasks.job import SAMPLING, Job, Vote
from tablellm.tasks.likeness import Likeness, Record
from tablellm.tasks.outcome import Outcome

_SURE, _LIKELY, _POSSIBLE = 0.85, 0.65, 0.5  # of likeness
_CLEAR_LEAD = 0.05
_LETTERS = "ABCD"
_QUESTION = "Which candidate is the same thing as the mention? Give its letter, or none."

Shortlist = list[tuple[int, float]]


@dataclass(frozen=True)
class Link:
    row: int | None  # of the reference, counting from 1
    source: Literal["table", "model"]  # which of them decided
    confidence: float


@dataclass
class Matched(Outcome):
    """The table's columns, the reference's, then match_row, match_source and match_confidence."""

    links: list[Link | None] = field(repr=False)  # one a row; None where the mention is empty


def match(
    table: Any,
    reference: Any,
    columns: str | Sequence[str],
    reference_columns: str | Sequence[str] | None = None,
    **settings: Any,
) -> Matched:
    """The first of `columns` holds the mentions; any others, such as an address, help to tell namesakes apart."""
    job, cells, other = Job(**settings), read_cells(table), read_cells(reference)
    ours, theirs = cells.positions(columns), other.positions(reference_columns or columns)
    if not ours or len(ours) != len(theirs):
        raise InputError("Name at least one column to match on, and as many of the reference's as of the table's.")
    mentions, records = _records(cells, ours), _records(other, theirs)
    asked = [mention for mention in dict.fromkeys(mentions) if mention[0]]
    likeness = Likeness(records, asked)
    shortlists = {each: [pair for pair in likeness.shortlist(each) if pair[1] >= _POSSIBLE] for each in asked}
    if len(ours) > 1:
        shortlists = _without_namesakes(shortlists)
    open_ones = {mention: found[: len(_LETTERS)] for mention, found in shortlists.items() if _is_open(found)}
    is_small = bool(open_ones) and job.use_model and job.run.model.abilities.small
    if is_small:  # it hardly ever says "none", so it only breaks ties between likely rows
        open_ones = {each: found for each, found in open_ones.items() if _is_tied(found)}
    values = {mention: _in_words(mention, found, records) for mention, found in open_ones.items()}
    choices = {values[mention]: [*_LETTERS[: len(found)], "none"] for mention, found in open_ones.items()}
    question = ValueQuestion(_QUESTION, choices=choices, section="match", alone=True, **SAMPLING)
    votes = job.ask(question, list(choices))
    decided = {each: _link(found, votes.get(values.get(each, ""))) for each, found in shortlists.items()}

    links = [decided.get(mention) for mention in mentions]
    notes = [*cells.notes, *other.notes, _summary(links)]
    tied = {each for each, found in shortlists.items() if _is_tied(found)}
    if count := sum(each in tied and not decided[each].row for each in mentions):
        notes.append(f"{count:,} of those fit several reference rows equally. Match on a further column as well.")
    return Matched(*_joined(cells, other, links), notes, job.usage, links)


def _records(cells: Cells, columns: list[int]) -> list[Record]:
    return list(zip(*(cells.texts[column] for column in columns), strict=True))


def _without_namesakes(shortlists: dict[Record, Shortlist]) -> dict[Record, Shortlist]:
    """A row that another mention fits surely, and far better, is likelier that one's: a chain's other branch, say."""
    best: dict[int, float] = {}
    for row, score in (pair for found in shortlists.values() for pair in found):
        best[row] = max(score, best.get(row, 0.0))

    def doubted(row: int, score: float) -> tuple[int, float]:
        return row, min(score, _LIKELY - _CLEAR_LEAD) if score < _SURE <= best[row] - _CLEAR_LEAD else score

    return {
        mention: sorted((doubted(*pair) for pair in found), key=lambda pair: -pair[1])
        for mention, found in shortlists.items()
    }


def _leads(found: Shortlist) -> bool:
    return len(found) == 1 or found[0][1] - found[1][1] >= _CLEAR_LEAD or found[0][1] == 1 > found[1][1]


def _is_tied(found: Shortlist) -> bool:
    return bool(found) and found[0][1] >= _LIKELY and not _leads(found)


def _is_open(found: Shortlist) -> bool:
    """Whether the model could help. It cannot where a candidate is spelled just as the mention is."""
    return bool(found) and found[0][1] < 1 and not (found[0][1] >= _SURE and _leads(found))


def _in_words(mention: Record, found: Shortlist, records: list[Record]) -> str:
    labelled = [
        ("Mention", mention),
        *((letter, records[row]) for letter, (row, _) in zip(_LETTERS, found, strict=False)),
    ]
    return " | ".join(f"{label}: {', '.join(map(clip, filter(None, record)))}" for label, record in labelled)


def _link(found: Shortlist, vote: Vote | None) -> Link:
    """Spelling decides unless the model's samples all agree."""
    best = found[0][1] if found else 0.0
    is_likely = best >= _LIKELY and _leads(found)
    if vote and vote.share == 1:
        if vote.answer == "none":
            return Link(None, "model", round(1 - best / 2, 2))
        row, score = found[_LETTERS.index(vote.answer)]
        return Link(row + 1, "model", round((1 + score) / 2, 2))
    return Link(found[0][0] + 1, "table", round(best, 2)) if is_likely else Link(None, "table", round(1 - best, 2))


def _summary(links: list[Link | None]) -> str:
    sources = [link.source for link in links if link and link.row]
    counts = f"{sources.count('table'):,} row(s) matched by their spelling, {sources.count('model'):,} by the model"
    return f"{counts}, and {len(links) - len(sources):,} have no match."


def _joined(cells: Cells, other: Cells, links: list[Link | None]) -> tuple[list[str], list[tuple[Any, ...]]]:
    names = [*cells.names, *(f"{other.table.name}_{name}" for name in other.names)]
    blank = (None,) * len(other.names)
    rows = [
        (*row, *(other.rows[link.row - 1] if link.row else blank), link.row, link.source, link.confidence)
        if link
        else (*row, *blank, None, None, None)
        for row, link in zip(cells.rows, links, strict=True)
    ]
    return unique([*names, "match_row", "match_source", "match_confidence"]), rows
