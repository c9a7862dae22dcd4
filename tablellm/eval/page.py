"""One HTML page that compares runs, and opens any question's prompts, SQL and result."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from tablellm.eval import wording
from tablellm.eval.plot import lay_out
from tablellm.eval.record import Record
from tablellm.eval.report import Report


def render_page(figures: dict[str, Any], runs: Mapping[str, Report]) -> str:
    """`runs` hold the same questions in the same order."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "page_files"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {}  # keep the order of a step's details
    texts: dict[str, int] = {}
    questions = [
        {"id": records[0].id, "text": records[0].question, "gold": records[0].gold, "fields": records[0].fields}
        | {"attempts": [_attempt(record, texts) for record in records]}
        for records in zip(*(run.records for run in runs.values()), strict=True)
    ]
    return environment.get_template("page.html").render(
        figures=figures,
        wording=wording,
        run_rows=[wording.run_cells(run) for run in figures["runs"]],
        pair_rows=[wording.pair_cells(pair) for pair in figures["pairs"]],
        plot=lay_out(figures["runs"]),
        data={"runs": list(runs), "questions": questions, "texts": list(texts)},
        nonce=secrets.token_hex(16),
    )


def _attempt(record: Record, texts: dict[str, int]) -> dict[str, Any]:
    """Messages repeat from question to question, so each text is stored once, in `texts`."""
    steps = []
    for step in record.trace:
        detail = dict(step["detail"])
        messages = detail.pop("messages", [])
        numbered = [[message["role"], texts.setdefault(message["content"], len(texts))] for message in messages]
        steps.append(step | {"detail": detail, "messages": numbered})
    kept = {name: getattr(record, name) for name in ("status", "correct", "cause", "prediction", "answer")}
    return kept | {"tokens": record.usage.tokens, "steps": steps}
