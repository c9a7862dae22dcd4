"""The default strategy: ground the question, write a query, check it, and spend more only if the checks fail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tablellm.answer import Answer
from tablellm.grounding.schema import DETAILS
from tablellm.models.base import Completion
from tablellm.sql.extract import extract_sql
from tablellm.strategies.asked import trim
from tablellm.strategies.auto_prompt import Correction, Prompt
from tablellm.strategies.checks import FIRM, Problem, find_problems
from tablellm.strategies.run import Attempt, Run
from tablellm.strategies.understanding import Understanding, understand
from tablellm.tables.table import Table

_DECLINED = re.compile(r"^\W*UNANSWERABLE\W*(.*)", re.DOTALL)
_TRIMMING_COST = 1.0  # less than the doubt that it removes
_UNLIKELY = -3.0  # a small model's query with a lower log-probability is more often wrong than right


@dataclass(frozen=True)
class Candidate:
    written: str  # as the model wrote it
    attempt: Attempt | None  # None if the reply holds no query
    problems: list[Problem]
    logprob: float

    @property
    def has_values(self) -> bool:
        result = self.attempt and self.attempt.result
        return bool(result and any(cell is not None for row in result.rows for cell in row))

    @property
    def score(self) -> tuple[bool, bool, float]:
        penalty = sum(problem.weight for problem in self.problems) + FIRM * (not self.has_values)
        return self.attempt is not None, bool(self.attempt and self.attempt.result), self.logprob - penalty


def ask(run: Run) -> Answer:
    understood = understand(run)
    run.step("ground", "; ".join(understood.grounding.hints) or "no values or dates matched")
    if understood.ready and (attempt := run.execute(understood.ready)).result:
        answer = run.answer(attempt, understood.doubts)
        return replace(answer, notes=answer.notes + understood.notes, written=understood.ready)
    prompt = _prompt(run, understood)
    replies = run.generate("generate", prompt.messages(), **prompt.sampling)
    if replies and (declined := _DECLINED.match(replies[0].text)):
        reason = declined[1].strip() or "the tables do not hold the answer."
        return Answer(run.question, "unanswerable", notes=[f"The model says: {reason}", *run.choice])
    candidates = _try(run, prompt, replies)
    candidates += _trimmed(run, prompt, candidates)
    if run.model.abilities.beams and not _is_settled(run, _best(candidates)):
        others = run.generate("explore", prompt.messages(), n=run.setting("auto", "candidates", 4), **prompt.sampling)
        candidates += _try(run, prompt, others, candidates)
        candidates += _trimmed(run, prompt, candidates)
    best = _correct(run, prompt, _best(candidates))
    if best is None or best.attempt is None:
        return run.answer(None)
    doubts = [*_doubts(run, best), *understood.doubts]
    if run.model.abilities.small and best.logprob < _UNLIKELY and not doubts:
        doubts.append("The model was not confident of this query.")
    answer = run.answer(best.attempt, doubts)
    rivals = _rivals(best, candidates) if answer.status == "unsure" else []
    return replace(answer, notes=answer.notes + understood.notes, written=best.written, alternatives=rivals)


def _prompt(run: Run, understood: Understanding) -> Prompt:
    prompt = Prompt(run, understood)
    grounding, shown = understood.grounding, _shown(prompt)
    if grounding.is_searched and not understood.previous and shown != grounding.tables:
        prompt = Prompt(run, replace(understood, grounding=grounding.narrowed(shown)))
    run.chose(_shown(prompt))
    return prompt


def _shown(prompt: Prompt) -> list[Table]:
    return prompt.grounding.tables[: DETAILS[prompt.detail].tables]


def _rivals(best: Candidate, candidates: list[Candidate]) -> list[str]:
    """The likeliest query for each result other than the best one's."""
    by_result: dict[str, str] = {}
    for each in [best, *sorted(candidates, key=lambda candidate: candidate.score, reverse=True)]:
        if each.attempt and each.attempt.result and each.has_values:
            by_result.setdefault(repr(each.attempt.result.rows), each.written)
    return [written for written in by_result.values() if written != best.written]


def _trimmed(run: Run, prompt: Prompt, candidates: list[Candidate]) -> list[Candidate]:
    """A small model often tacks one more condition or column on to a right query."""
    offers = [
        Completion(sql, logprob=candidate.logprob - _TRIMMING_COST)
        for candidate in candidates
        if run.model.abilities.small and candidate.attempt and (sql := trim(prompt.grounding, candidate.attempt.sql))
    ]
    return _try(run, prompt, offers, candidates)


def _correct(run: Run, prompt: Prompt, best: Candidate | None) -> Candidate | None:
    """Tell the model what is wrong, until it is mended, the model repeats itself, or the rounds run out."""
    corrections: list[Correction] = []
    while best and len(corrections) < run.setting("auto", "corrections", 2):
        problem = _feedback(run, best)
        if not problem or any(earlier.reply == best.written for earlier in corrections):
            break
        corrections.append(Correction(best.written, problem))
        replies = run.generate("correct", prompt.messages(corrections), **prompt.sampling)
        # A reply to another prompt has no comparable likelihood: the checks decide, and a tie goes to the newer.
        best = _best([*(replace(each, logprob=best.logprob) for each in _try(run, prompt, replies, [best])), best])
    return best


def _try(run: Run, prompt: Prompt, replies: list[Completion], tried: Sequence[Candidate] = ()) -> list[Candidate]:
    candidates: list[Candidate] = []
    for reply in replies:
        sql = extract_sql(reply.text)
        written = sql or reply.text
        if any(written == other.written for other in [*tried, *candidates]):
            continue
        attempt = run.execute(sql) if sql else None
        problems = find_problems(prompt.grounding, attempt.sql, attempt.result) if attempt and attempt.result else []
        if problems:
            run.step("check", " ".join(problem.text for problem in problems))
        candidates.append(Candidate(written, attempt, problems, reply.logprob or 0.0))
    return candidates


def _best(candidates: list[Candidate]) -> Candidate | None:
    return max(candidates, key=lambda candidate: candidate.score, default=None)


def _is_settled(run: Run, candidate: Candidate | None) -> bool:
    return candidate is not None and candidate.has_values and not _doubts(run, candidate)


def _doubts(run: Run, candidate: Candidate) -> list[str]:
    return [problem.text for problem in candidate.problems if run.model.abilities.small or problem.weight >= FIRM]


def _feedback(run: Run, candidate: Candidate) -> str | None:
    """What to tell the model. A small one mends errors, but only repeats itself when told of a doubt."""
    if candidate.attempt is None:
        return "That reply holds no query."
    if error := candidate.attempt.error:
        # The engine's messages can quote cells.
        return "That query failed." if run.settings.schema_only else f"That query failed: {error[:400]}"
    if run.model.abilities.small:
        return None
    return " ".join(_doubts(run, candidate)) if candidate.has_values else "That query found nothing."
