"""The default strategy: ground the question, write a query, check it, and spend more only if the checks fail."""

import re
from dataclasses import replace

from tablellm.answer import Answer
from tablellm.grounding.schema import DETAILS
from tablellm.models.base import Completion
from tablellm.strategies.asked import trim
from tablellm.strategies.auto_prompt import Correction, Prompt
from tablellm.strategies.candidates import Candidate, Pool
from tablellm.strategies.run import Run
from tablellm.strategies.stages.bind import ModelCalls
from tablellm.strategies.stages.options import options
from tablellm.strategies.understanding import Understanding, understand
from tablellm.tables.table import Table

_DECLINED = re.compile(r"^\W*UNANSWERABLE\W*(.*)", re.DOTALL)
SURE_SCORE = 0.3  # the least score at which a small model's query is answered


def ask(run: Run) -> Answer:
    understood = understand(run)
    run.step("ground", "; ".join(understood.grounding.hints) or "no values or dates matched")
    if understood.ready and (attempt := run.execute(understood.ready)).result:
        answer = run.answer(attempt, understood.doubts)
        return replace(answer, notes=answer.notes + understood.notes, written=understood.ready)
    prompt = _prompt(run, understood)
    count = options(run, "auto")["candidates"] if run.model.abilities.beams else 1
    replies = run.generate("generate", prompt.messages(), n=count, **prompt.sampling)
    if replies and (declined := _DECLINED.match(replies[0].text)):
        reason = declined[1].strip() or "the tables do not hold the answer."
        return Answer(run.question, "unanswerable", notes=[f"The model says: {reason}", *run.choice])
    pool = Pool(run, prompt.grounding, ModelCalls(run) if prompt.offers_calls else None)
    best = _correct(run, prompt, pool, _soundest(pool, replies))
    if run.model.abilities.small:
        _add_offers(pool, prompt)
        best = next(iter(pool.ranked()), best)
    if best is None or best.attempt is None:
        return run.answer(None)
    if run.model.abilities.small and (lacks := _lacks(best)):
        return Answer(run.question, "unanswerable", notes=[*lacks, *run.choice])
    notes, unknown = pool.calls.report(best.attempt) if pool.calls else ([], [])
    doubts, score = [*_doubts(run, best), *unknown, *understood.doubts], pool.score(best)
    if run.model.abilities.small and score < SURE_SCORE and not doubts and best.result_key:
        doubts.append("The question may be read in other ways.")
    answer = run.answer(best.attempt, doubts)
    rivals = _rivals(pool, best) if answer.status == "unsure" else []
    notes = [*answer.notes, *notes, *understood.notes]
    return replace(answer, notes=notes, written=best.written, alternatives=rivals, score=score)


def _prompt(run: Run, understood: Understanding) -> Prompt:
    prompt = Prompt(run, understood)
    grounding, shown = understood.grounding, _shown(prompt)
    if grounding.is_searched and not understood.previous and shown != grounding.tables:
        prompt = Prompt(run, replace(understood, grounding=grounding.narrowed(shown)))
    run.chose(_shown(prompt))
    return prompt


def _shown(prompt: Prompt) -> list[Table]:
    return prompt.grounding.tables[: DETAILS[prompt.detail].tables]


def _soundest(pool: Pool, replies: list[Completion]) -> Candidate | None:
    added = [
        pool.add(reply.text, "reply" if index else "first reply", reply.logprob or 0.0)
        for index, reply in enumerate(replies)
    ]
    return max(added, key=lambda candidate: candidate.soundness, default=None)


def _correct(run: Run, prompt: Prompt, pool: Pool, best: Candidate | None) -> Candidate | None:
    """Tell the model what is wrong, until it is mended, the model repeats itself, or the rounds run out."""
    corrections: list[Correction] = []
    while best and len(corrections) < options(run, "auto")["corrections"]:
        problem = _feedback(run, best)
        if not problem or any(earlier.reply == best.written for earlier in corrections):
            break
        corrections.append(Correction(best.written, problem))
        newer = _soundest(pool, run.generate("correct", prompt.messages(corrections), **prompt.sampling))
        best = newer if newer and newer.soundness >= best.soundness else best
    return best


def _add_offers(pool: Pool, prompt: Prompt) -> None:
    """A small model often tacks a condition or column on to a right query, or strays from the example that fits."""
    for candidate in list(pool.candidates):
        if candidate.attempt and (sql := trim(prompt.grounding, candidate.attempt.sql)):
            pool.add(sql, "trimmed")
    for index, sql in enumerate(prompt.drafts):
        pool.add(sql, "draft" if index else "first draft")


def _lacks(candidate: Candidate) -> list[str]:
    """A small model never declines. Code does so for it where the lack is certain."""
    found_nothing = candidate.result_key is None or any(problem.kind == "zero" for problem in candidate.problems)
    return [problem.text for problem in candidate.problems if problem.kind == "period absent" and found_nothing]


def _rivals(pool: Pool, best: Candidate) -> list[str]:
    """The best query for each result other than the chosen one's."""
    by_result = {best.result_key: ""}
    for each in sorted(pool.candidates, key=pool.score, reverse=True):
        if each.attempt and each.result_key:
            by_result.setdefault(each.result_key, each.attempt.sql)
    return list(by_result.values())[1:]


def _doubts(run: Run, candidate: Candidate) -> list[str]:
    return [problem.text for problem in candidate.problems if run.model.abilities.small or problem.is_firm]


def _feedback(run: Run, candidate: Candidate) -> str | None:
    """What to tell the model. A small one mends errors, but only repeats itself when told of a doubt."""
    if candidate.attempt is None:
        return "That reply holds no query."
    if error := candidate.attempt.error:
        # The engine's messages can quote cells.
        return "That query failed." if run.settings.schema_only else f"That query failed: {error[:400]}"
    if run.model.abilities.small:
        return None
    return " ".join(_doubts(run, candidate)) if candidate.result_key else "That query found nothing."
