"""Build a stage's prompt from its template and examples, as large as the budget allows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tablellm.errors import InputError, SettingsError
from tablellm.grounding.excerpt import Excerpt
from tablellm.grounding.layouts import lay_out
from tablellm.models.base import Message
from tablellm.strategies.run import Run
from tablellm.strategies.stages.options import options

Context = TypeVar("Context", Excerpt, str)


@dataclass(frozen=True)
class Prompt(Generic[Context]):
    messages: tuple[Message, ...]
    shown: Context


def fit(
    run: Run,
    stage: str,
    template: str,
    kind: str,
    contexts: Iterable[Context],
    own_examples: list[dict[str, Any]] | None = None,
    **variables: Any,
) -> Prompt[Context]:
    """Show the first of `contexts` (tables or schemas, largest first) that fits.

    Examples give way first, the last before the others. One stays while anything can shrink, to show the reply's form.
    `own_examples` take the place of the bank's.
    """
    chosen = options(run, stage)
    layout = chosen.get("layout", "markdown")
    examples = (own_examples or _examples(run, template, kind, layout))[: chosen["examples"]]
    variables = {"question": run.question, **variables}

    def render(context: Context, count: int) -> tuple[Message, ...]:
        asked = {"context": context if isinstance(context, str) else lay_out(context, layout), **variables}
        return run.templates.render(template, **asked, asked=asked, kind=kind, examples=examples[:count])

    tried: list[Context] = []
    for least in (min(1, len(examples)), 0):
        for context in list(tried) or contexts:
            tried.append(context)
            if run.fits(render(context, least)):
                count = next(count for count in range(len(examples), -1, -1) if run.fits(render(context, count)))
                if count < len(examples):
                    run.step(stage, f"{count} of {len(examples)} examples fit the prompt")
                return Prompt(render(context, count), context)
    raise InputError(f"The {stage} prompt does not fit in {run.prompt_tokens:,} tokens, even without examples.")


def _examples(run: Run, template: str, kind: str, layout: str) -> list[dict[str, Any]]:
    """A bank's examples of one kind. Each may name a table or a schema of examples/data.toml as its context."""
    data = run.templates.examples("data")
    examples = []
    try:
        for example in run.templates.examples(template).get(kind, []):
            context = data["schemas"][example["schema"]].strip() if "schema" in example else ""
            if "table" in example:
                table = data["tables"][example["table"]]
                rows = {number: list(map(str, row)) for number, row in enumerate(table["rows"], 1)}
                context = lay_out(Excerpt(table["caption"], table["header"], table["types"], rows), layout)
            examples.append({"context": context, **example})
    except KeyError as error:
        raise SettingsError(f"An example in examples/{template}.toml names {error}, which is missing.") from error
    return examples


def needs_cells(run: Run, what: str) -> None:
    if run.settings.schema_only:
        raise SettingsError(f"{what} shows cell values to the model, which schema_only forbids.")
