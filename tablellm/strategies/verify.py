"""The default for claims: mask the claim's value or comparison, compute it in SQL, and compare in code."""

from dataclasses import replace

from tablellm.answer import Answer
from tablellm.strategies import direct
from tablellm.strategies.run import Run
from tablellm.strategies.stages.mask import drafted_finding, mask_and_compute, present, unexplained
from tablellm.strategies.stages.options import options
from tablellm.strategies.stages.queries import Schema
from tablellm.strategies.stages.verdict import with_verdict


def verify(run: Run) -> Answer:
    schema = Schema(run)
    tally = mask_and_compute(run, schema)
    is_checked = run.model.abilities.small and options(run, "auto")["drafts"]
    draft = drafted_finding(run, schema) if is_checked else None
    if draft and (tally.winner is None or tally.winner.holds != draft.holds):  # code's is the better guess
        return present(run, draft, ["The model's own test of the claim does not bear this one out."])
    if tally.winner is not None:
        unread = unexplained(schema, tally.winner) if run.model.abilities.small else []
        return present(run, tally.winner, [*tally.doubts, *unread])
    # What was not computed is no verdict; a reading of the table still gives the best guess.
    guess = Answer(run.question, "unsure") if run.settings.schema_only else direct.verify(run)
    notes = ["The model wrote no query that could test the claim."]
    return with_verdict(replace(guess, status="unsure", columns=[], rows=[], notes=notes), guess.likely_true)
