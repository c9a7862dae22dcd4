"""Test a claim: the model masks what it asserts and writes SQL for the mask; code does the comparing."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tablellm.answer import Answer
from tablellm.engines.base import Result, quote_text
from tablellm.grounding.examples import make_examples
from tablellm.grounding.roles import with_roles
from tablellm.grounding.words import is_content, split
from tablellm.sql.extract import extract_sql
from tablellm.sql.names import words
from tablellm.strategies.checks import loose_words
from tablellm.strategies.run import Run
from tablellm.strategies.stages.compare import Outcome, compare, compare_values, numbers_in
from tablellm.strategies.stages.grammars import one_of
from tablellm.strategies.stages.prompt import fit
from tablellm.strategies.stages.queries import Query, Schema, executor
from tablellm.strategies.stages.replies import bare
from tablellm.strategies.stages.verdict import with_verdict
from tablellm.strategies.stages.vote import Tally, poll, show_values

_CHECK = re.compile(
    r"\bSQL[* ]*:(.*?)\bClaimed[* ]*:[*`\s]*(==|!=|<>|<=|>=|[=<>≠≤≥])?(.*?)(?=\b(?:Masked|SQL)[* ]*:|\Z)", re.I | re.S
)
_SAME_TEST = {"": "=", "==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_MISSING = re.compile(r"^\W*Missing[* ]*:(.+)", re.I | re.M)
_EVERY_ROW = re.compile(r"\b(?:all|every|each|always|only)\b", re.I)
_GRAMMAR = r"""my-check ::= "Masked: " [^\n]{5,160} "\nSQL: " my-select "\nClaimed: " my-test " " (my-words | my-select)
my-test ::= "=" | "!=" | "<" | "<=" | ">" | ">=" """
_ROOT = r'my-check ("\n" my-check)? | "Missing: " [^\n]{2,60}'
_LONGEST_VALUE_WORDS = 3
_SHOWN_ROWS = 5
_MOST_PAIRED = 300


@dataclass(frozen=True)
class Check:
    query: Query
    test: str
    claimed: str | Query  # words of the claim, or the other side of its comparison
    outcome: Outcome

    @property
    def queries(self) -> list[Query]:
        return [self.query] if isinstance(self.claimed, str) else [self.query, self.claimed]

    @property
    def as_row(self) -> tuple[str, str, bool]:
        value = self.claimed if isinstance(self.claimed, str) else _show(self.claimed)
        return value if self.test == "=" else f"{self.test} {value}", _show(self.query), self.outcome.holds

    def __str__(self) -> str:
        return "claimed {}, found {}".format(*self.as_row)


@dataclass(frozen=True)
class Finding:
    """One reply's checks, all of which must hold; or else what the tables lack."""

    checks: list[Check]
    doubts: list[str]
    missing: str | None = None

    @property
    def holds(self) -> bool | None:
        return all(check.outcome.holds for check in self.checks) if self.checks else None

    def __str__(self) -> str:
        return "; ".join(map(str, self.checks)) or "not in the data"


def mask_and_compute(run: Run, schema: Schema) -> Tally[Finding]:
    prompt = fit(run, "mask", "mask", "verify", schema.texts(), hints=schema.hints)
    grammar = schema.grammar(_ROOT, _GRAMMAR.strip(), f"my-words ::= {one_of(_phrases(schema))}")
    execute = executor(run)
    findings: list[Finding] = []

    def read(reply: str) -> Finding | None:
        if finding := _read(schema, reply, execute):
            findings.append(finding)
        return finding if finding and not finding.doubts else None

    def side(finding: Finding) -> bool | None:
        return finding.holds

    tally = poll(run, "mask", prompt.messages, read, key=side, grammar=grammar)
    if not tally.candidates:  # doubtful findings vote only among themselves, and the least doubtful count most
        for finding in sorted(findings, key=lambda finding: len(finding.doubts)):
            tally.add(side(finding), finding, str(finding), 2.0 ** -len(finding.doubts))
    run.step("mask", str(tally.winner or "no reply held a check that runs"), fallback=tally.winner is None)
    return tally


def drafted_finding(run: Run, schema: Schema) -> Finding | None:
    """From the test in prompts/examples/claims.toml that fits the claim's wording, with no model."""
    for shape in make_examples(run.templates.examples("claims")["shapes"], with_roles(schema.grounding), 1):
        if finding := _read(schema, shape.sql, executor(run)):
            run.step("draft", str(finding), holds=finding.holds)
            return finding if finding.holds or not finding.doubts else None  # a partial test often fails by chance
    return None


def unexplained(schema: Schema, finding: Finding) -> list[str]:
    """A doubt for a refutation that leaves words of the claim unread: it may have tested something else."""
    if finding.holds is not False:
        return []
    loose = loose_words(schema.grounding, _as_one_query(finding.checks))
    return [f'Nothing in the test stands for "{word.text}".' for word in loose[:1]]


def _phrases(schema: Schema) -> list[str]:
    """The claim's values, and its short runs of words: a small model can name nothing else as the claimed value."""
    claim, grounding = schema.run.question, schema.grounding
    tokens = [word for word in split(claim) if is_content(word) or numbers_in(word.text)][:60]
    spans = (claim[first.start : last.end] for index, first in enumerate(tokens) for last in tokens[index : index + 3])
    values = (grounding.text_of(mention) for mention in grounding.mentions if mention.kind != "column")
    return [*values, *(span for span in spans if len(span.split()) <= _LONGEST_VALUE_WORDS), "0", "1"]


def _read(schema: Schema, reply: str, execute: Callable[[str], Query]) -> Finding | None:
    checks = [_check(schema.run.question, sql, test, claimed, execute) for sql, test, claimed in _CHECK.findall(reply)]
    missing = _MISSING.search(reply)
    lacks = f"The model found nothing in the data on: {bare(missing[1])}." if missing else None
    if not checks or None in checks:
        return Finding([], [], lacks) if lacks and not checks else None
    whole = [check for check in checks if check]
    if any(not check.outcome.holds and not check.outcome.doubt for check in whole):
        doubts = []  # one part that surely fails refutes the whole
    else:
        doubts = [doubt for doubt in [*(check.outcome.doubt for check in whole), lacks] if doubt]
    return Finding(whole, [*doubts, *([] if lacks else _untested(schema, whole))])


def _check(claim: str, sql: str, test: str, claimed: str, execute: Callable[[str], Query]) -> Check | None:
    test = _SAME_TEST.get(test, test)
    other = extract_sql(claimed) if re.search(r"\b(?:SELECT|WITH)\b", claimed) else None
    value = execute(other) if other else bare(claimed.strip().partition("\n")[0])
    if not (written := extract_sql(sql)) or not value or not (query := execute(written)).ran:
        return None
    if isinstance(value, Query) and not value.ran:
        return None
    return Check(query, test, value, _judge(claim, query, test, value))


def _judge(claim: str, query: Query, test: str, claimed: str | Query) -> Outcome:
    found = _cells(query)
    others = [] if isinstance(claimed, str) else _cells(claimed)
    if not found or not (others or isinstance(claimed, str)):
        return Outcome(False, "No row matches what the claim is about.")
    if isinstance(claimed, str):
        outcomes = [compare(cell, test, claimed, claim) for cell in found]
    else:
        outcomes = [
            compare_values(cell, test, other) for cell in found[:_MOST_PAIRED] for other in others[:_MOST_PAIRED]
        ]
    holding = [outcome for outcome in outcomes if outcome.holds]
    doubt = next((outcome.doubt for outcome in holding or outcomes if outcome.doubt), None)
    if _is_partial(query) or (others and (max(len(found), len(others)) > _MOST_PAIRED)):
        return Outcome(bool(holding), "The query returned too many rows to compare.")
    if 0 < len(holding) < len(outcomes):
        some = f"It holds for {len(holding)} of the {len(outcomes)} values found."
        if _EVERY_ROW.search(claim) or test == "!=":
            return Outcome(False, some)
        is_among = test == "=" and isinstance(found[0], str) and Outcome(True) in holding
        return Outcome(True, None if is_among else some)
    return Outcome(bool(holding), doubt or _foreign(claim, claimed))


def _cells(query: Query) -> list[object]:
    return [cell for row in query.rows for cell in row if cell is not None]


def _is_partial(query: Query) -> bool:
    return bool(query.attempt and query.attempt.result and query.attempt.result.truncated)


def _foreign(claim: str, claimed: str | Query) -> str | None:
    """A value that the model took from the table, and not from the claim, would confirm itself."""
    if isinstance(claimed, Query) or claimed.lower() in ("0", "1", "true", "false"):
        return None
    stated = {abs(number.value) * scale for number in numbers_in(claim) for scale in (100, 1)}
    numbers = numbers_in(claimed)
    if set(words(claimed)) <= set(words(claim)) or (numbers and abs(numbers[0].value) * 100 in stated):
        return None
    return f"The claim does not say {claimed}."


def _untested(schema: Schema, checks: list[Check]) -> list[str]:
    """What the claim says that no check uses (a year, a name, an average), judged on all the checks as one query."""
    numbers = [f"{number.value:f}" for text in _claimed(checks) for number in numbers_in(text)]
    problems = schema.problems(_as_one_query(checks, *numbers), Result(["holds"], [(1,)]))
    return [re.sub(r"\b([Tt]he) question\b", r"\1 claim", problem) for problem in problems]


def _claimed(checks: list[Check]) -> list[str]:
    return [check.claimed for check in checks if isinstance(check.claimed, str)]


def _as_one_query(checks: list[Check], *more: str) -> str:
    queries = [f"({query.attempt.sql}\n)" for check in checks for query in check.queries if query.attempt]
    return f"SELECT {', '.join([*queries, *map(quote_text, _claimed(checks)), *more])}"


def _show(query: Query) -> str:
    return show_values(query.rows[:_SHOWN_ROWS]) + (" | ..." if query.rows[_SHOWN_ROWS:] else "") or "nothing"


def present(run: Run, finding: Finding, doubts: list[str]) -> Answer:
    """One row a check. The SQL and the evidence are those of the check that decides."""
    if not finding.checks:
        return with_verdict(Answer(run.question, "unanswerable", notes=[str(finding.missing), *doubts]), None)
    deciding = min(finding.checks, key=lambda check: (check.outcome.holds, bool(check.outcome.doubt)))
    answer, *others = [run.answer(query.attempt, [*finding.doubts, *doubts]) for query in deciding.queries]
    rest = [query for check in finding.checks if check is not deciding for query in check.queries]
    others += [run.answer(query.attempt) for query in rest if finding.holds]
    for other in others:
        answer.notes += [f"Also ran: {other.sql}", *other.notes]
        answer.status = "unsure" if other.status != "answered" else answer.status
        if answer.evidence and other.evidence and answer.evidence.columns == other.evidence.columns:
            answer.evidence.rows.extend(row for row in other.evidence.rows if row not in answer.evidence.rows)
    answer.columns, answer.rows = ["claimed", "found", "holds"], [check.as_row for check in finding.checks]
    answer.notes = list(dict.fromkeys([*map(str, finding.checks), *answer.notes]))
    return with_verdict(answer, finding.holds)
