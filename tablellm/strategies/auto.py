"""The default strategy: ground the question, write a query, check it, and spend more only if the checks fail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tablellm.answer import Answer
from tablellm.grounding.schema import ground
from tablellm.models.base import Completion
from tablellm.sql.extract import extract_sql
from tablellm.strategies.auto_prompt import Correction, Prompt
from tablellm.strategies.checks import FIRM, Problem, find_problems
from tablellm.strategies.run import Attempt, Run

_DECLINED = re.compile(r"^\W*UNANSWERABLE\W*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Candidate:
    written: str  # as the model wrote it
    attempt: Attempt
    problems: list[Problem]
    logprob: float

    @property
    def score(self) -> tuple[bool, float]:
        return self.attempt.result is not None, self.logprob - sum(problem.weight for problem in self.problems)


def ask(run: Run) -> Answer:
    grounding = ground(run.db.tables, run.question, with_values=not run.settings.schema_only)
    run.step("ground", "; ".join(grounding.hints) or "no values or dates matched")
    prompt = Prompt(run, grounding)
    replies = run.generate("generate", prompt.messages(), **prompt.sampling)
    if replies and (declined := _DECLINED.match(replies[0].text)):
        return Answer(
            run.question, "unanswerable", notes=[f"The model says: {declined[1].strip() or 'not in the data.'}"]
        )
    candidates = _try(run, prompt, replies)
    if _doubts(run, _best(candidates)) and run.model.abilities.beams:
        more = run.generate("explore", prompt.messages(), n=run.setting("auto", "candidates", 5), **prompt.sampling)
        candidates += _try(run, prompt, more, candidates)
    corrections: list[Correction] = []
    while (best := _best(candidates)) and len(corrections) < run.setting("auto", "corrections", 2):
        if not (problem := _feedback(run, best)) or any(earlier.sql == best.written for earlier in corrections):
            break
        corrections.append(Correction(best.written, problem))
        corrected = _try(
            run, prompt, run.generate("correct", prompt.messages(corrections), **prompt.sampling), candidates
        )
        candidates = [replace(each, logprob=best.logprob) for each in corrected] + candidates
    best = _best(candidates)
    return run.answer(best and best.attempt, _doubts(run, best) if best and best.attempt.result else [])


def _try(run: Run, prompt: Prompt, replies: list[Completion], tried: Sequence[Candidate] = ()) -> list[Candidate]:
    candidates = []
    for reply in replies:
        sql = extract_sql(reply.text)
        if sql is None or any(sql == other.written for other in tried):
            continue
        attempt = run.execute(sql)
        problems = find_problems(prompt.grounding, attempt.sql, attempt.result) if attempt.result else []
        if problems:
            run.step("check", " ".join(problem.text for problem in problems))
        candidates.append(Candidate(sql, attempt, problems, reply.logprob or 0.0))
    return candidates


def _best(candidates: list[Candidate]) -> Candidate | None:
    return max(candidates, key=lambda candidate: candidate.score, default=None)


def _doubts(run: Run, candidate: Candidate | None) -> list[str]:
    if candidate is None or candidate.attempt.result is None:
        return ["No query ran."]
    return [problem.text for problem in candidate.problems if run.model.abilities.small or problem.weight >= FIRM]


def _feedback(run: Run, candidate: Candidate) -> str | None:
    """What to tell the model. A small one mends errors, but only repeats itself when told of a doubt."""
    if error := candidate.attempt.error:
        # The engine's messages can quote cells.
        return "That query failed." if run.settings.schema_only else f"That query failed: {error[:400]}"
    return None if run.model.abilities.small else " ".join(_doubts(run, candidate))
