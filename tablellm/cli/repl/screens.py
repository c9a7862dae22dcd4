"""What the chat prints."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from rich.table import Table as Grid
from rich.text import Text

from tablellm.answer import Answer, Step
from tablellm.cli.render import console, plain, print_answer, show_cell
from tablellm.cli.repl.state import State
from tablellm.tables.table import Table

if TYPE_CHECKING:
    from tablellm.pipeline import OnStep

_LISTED_TABLES, _LISTED_COLUMNS, _RECALLED_TURNS = 8, 12, 5


def say(text: str, style: str = "dim") -> None:
    console().print(plain(text, style))


def welcome(state: State) -> None:
    tables(state.db.tables.values(), _LISTED_TABLES)
    if state.is_resumed:
        recap(state)
    else:
        say("\nYou could ask:")
        for question in state.starters:
            say(f"  {question}", "cyan")
    say("\nTab completes. /help lists commands. Ctrl-C cancels a question, Ctrl-D leaves.\n")


def recap(state: State) -> None:
    say(f"\nCarrying on after {len(state.chat.turns):,} turn(s):")
    for turn in state.chat.turns[-_RECALLED_TURNS:]:
        say(f"  {turn.question}", "cyan")


def tables(loaded: Iterable[Table], most: int | None = None) -> None:
    listed = list(loaded)
    for table in listed[:most]:
        names = [column.name for column in table.columns]
        more = f" and {len(names) - _LISTED_COLUMNS:,} more" if len(names) > _LISTED_COLUMNS else ""
        summary = f"  {table.row_count:,} rows: {', '.join(names[:_LISTED_COLUMNS])}{more}"
        console().print(Text.assemble(plain(table.name, "bold"), plain(summary)))
        for doubt in dict.fromkeys(column.doubt for column in table.columns if column.doubt):
            say(f"  {doubt}", "yellow")
    if most and len(listed) > most:
        say(f"... and {len(listed) - most:,} more; /tables lists them all.")


def working(state: State, task: Callable[["OnStep"], Answer]) -> Answer:
    """Show the stages on one line while they run."""
    stages: list[str] = []
    with console().status("Waiting for the model" if state.warming.is_alive() else "Thinking") as status:

        def on_step(step: Step) -> None:
            stages.append(step.stage)
            status.update(plain(f"{' > '.join(dict.fromkeys(stages))}: {' '.join(step.summary.split())[:70]}", "dim"))

        return task(on_step)


def answer(shown: Answer) -> None:
    from tablellm.chat.requests import asks_why

    print_answer(shown, "a wider window" if asks_why(shown.question) else "/export")


def readings(options: list[Answer]) -> None:
    say("\nThe question can be read in other ways. Type a number to pick one, or ask again:", "yellow")
    rows = []
    for number, option in enumerate(options, 1):
        first = ", ".join(map(show_cell, option.rows[0] if option.rows else ["no rows"]))[:40]
        more = f" (of {len(option.rows):,} rows)" if len(option.rows) > 1 else ""
        rows.append((str(number), f"{option.reading or option.sql} Gives {first}{more}."))
    pairs(rows)


def pairs(rows: Iterable[tuple[str, str]]) -> None:
    grid = Grid.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in rows:
        grid.add_row(plain(label, "cyan"), plain(text))
    console().print(grid)
