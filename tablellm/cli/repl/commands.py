"""The chat's commands, and what it does with any other line."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tablellm.answer import Answer
from tablellm.cli.describe import print_table
from tablellm.cli.render import print_rows
from tablellm.cli.repl import screens
from tablellm.cli.repl.screens import say
from tablellm.cli.repl.state import State
from tablellm.errors import InputError
from tablellm.output.chart import KINDS
from tablellm.output.files import FileExists

_MOST_PLOTTED = 100_000

Action = Callable[[State, str], None]


@dataclass(frozen=True)
class Command:
    arguments: str  # in brackets if they may be left out
    summary: str
    action: Action


def dispatch(state: State, line: str) -> None:
    if not line.startswith("/"):
        _message(state, line)
        return
    name, *rest = line.split(maxsplit=1)
    if (command := COMMANDS.get(name.lower())) is None:
        guess = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name, COMMANDS, 1))
        raise InputError(f"There is no command {name}.{guess} /help lists them.")
    if not rest and command.arguments[:1].isalpha():
        raise InputError(f"Write {name} {command.arguments}")
    command.action(state, "".join(rest))


def _message(state: State, line: str) -> None:
    from tablellm.chat.requests import chart_request

    if re.fullmatch(r"[0-9]", line):
        screens.answer(state.chat.pick(int(line)))
        return
    request = chart_request(line)
    if request and not request.subject:
        _plot(state, request.kind or "")
        return
    answer = screens.working(state, lambda on_step: state.chat.ask(line, on_step))
    if request and answer.rows:
        _show_as_chart(state, answer, request.kind)
    else:
        screens.answer(answer)
    if answer.alternatives and len(readings := state.chat.readings()) > 1:
        screens.readings(readings)


def _show_as_chart(state: State, answer: Answer, kind: str | None) -> None:
    try:
        _plot(state, kind or "")
    except InputError as error:
        screens.answer(answer)
        say(str(error), "yellow")
    else:
        say("")
        screens.answer(
            Answer(answer.question, answer.status, sql=answer.sql, reading=answer.reading, notes=answer.notes)
        )


def _plot(state: State, text: str) -> None:
    from tablellm.cli.draw import print_chart

    first, _, rest = text.partition(" ")
    kind, path = (first.lower(), rest.strip()) if first.lower() in KINDS else (None, text)
    if first.lower() in ("pie", "donut", "area", "heatmap", "map"):
        raise InputError(f"There is no {first.lower()} chart. The kinds are {', '.join(KINDS)}.")
    if path and not Path(_unquoted(path)).suffix:
        _message(state, f"plot {text}")
        return
    last = state.chat.result()
    if path and not kind and state.last_plot[0] is last:  # save what was just seen
        kind = state.last_plot[1]
    chart = last.whole(state.db.engine, _MOST_PLOTTED).plot(kind)
    state.last_plot = last, kind
    if path:
        _write(state, path, chart.save)
    else:
        print_chart(chart)


def _write(state: State, text: str, save: Callable[[str, bool], Path]) -> None:
    name, forced = re.subn(r"^--force\s+|\s+--force$", "", text)
    path = _unquoted(name)
    try:
        saved = save(path, bool(forced))
    except FileExists:
        if state.read_line(f"{path} exists. Replace it? [y/N] ", "").strip().lower() not in ("y", "yes"):
            raise InputError(f"{path} was left as it is.") from None
        saved = save(path, True)
    say(f"Saved {saved}.")


def _unquoted(text: str) -> str:
    """As a path is typed, pasted, or dropped on a terminal."""
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "'\"" else text.replace("\\ ", " ")


def _help(state: State, text: str) -> None:
    say('Ask a question, then follow it up: "only 2024", "and by region?", "top five of those", "why?", "plot that".\n')
    screens.pairs((f"{name} {command.arguments}", command.summary) for name, command in COMMANDS.items())


def _schema(state: State, text: str) -> None:
    tables = [table for table in state.db.tables.values() if _unquoted(text).lower() in ("", table.name.lower())]
    if not tables:
        raise InputError(f"There is no table {text}. /tables lists them.")
    for table in tables:
        print_table(table)


def _sql(state: State, text: str) -> None:
    if text:
        screens.answer(screens.working(state, lambda _: state.chat.sql(text)))
    else:
        say(_last(state).sql or "The last answer has no query.", "")


def _edit(state: State, text: str) -> None:
    _sql(state, state.read_line("sql> ", _last(state).sql or "").strip())


def _last(state: State) -> Answer:
    if state.chat.last is None:
        raise InputError("There is no answer yet. Ask a question first.")
    return state.chat.last


def _trace(state: State, text: str) -> None:
    steps = [(step.stage, step.summary) for step in _last(state).trace]
    screens.pairs(steps or [("execute", _last(state).sql or "")])


def _evidence(state: State, text: str) -> None:
    if (evidence := _last(state).evidence) is None:
        raise InputError("The last answer has no source rows to show.")
    print_rows(evidence.columns, evidence.rows, "a wider window", _last(state).sql)
    say("These are the first source rows that the query used." if evidence.truncated else "These are all its rows.")


def _verify(state: State, text: str) -> None:
    screens.answer(screens.working(state, lambda on_step: state.chat.verify(text, on_step)))


def _model(state: State, text: str) -> None:
    if text:
        name, _, url = text.partition(" ")
        state.chat.configure(model=name, **({"base_url": url.strip()} if url else {}))
        state.warm_up()
    say(f"The model is {state.chat.settings.model}.")


def _strategy(state: State, text: str) -> None:
    if text:
        state.chat.configure(strategy=text)
    say(f"The strategy is {state.chat.settings.strategy}.")


def _usage(state: State, text: str) -> None:
    spent = {"last answer": state.chat.last.usage} if state.chat.last else {}
    print_rows(
        ["", "calls", "prompt tokens", "of them cached", "reply tokens", "seconds", "cost"],
        [
            (
                name,
                u.calls,
                u.prompt_tokens,
                u.cached_tokens,
                u.completion_tokens,
                round(u.seconds, 1),
                round(u.cost, 4),
            )
            for name, u in (spent | {"whole chat": state.chat.usage}).items()
        ],
    )


def _teach(state: State, text: str) -> None:
    example, path = state.chat.teach(text or None)
    say(f'Kept this query for "{example.question}". Another time, give --examples {path}')


def _define(state: State, text: str) -> None:
    if not (match := re.fullmatch(r"(.+?)(?: means |\s*=\s*)(.+)", text)):
        raise InputError("Write it like this: /define revenue means price times quantity")
    say(f"Added. Another time, give --glossary {state.chat.define(_unquoted(match[1]), match[2])}")


def _resume(state: State, text: str) -> None:
    if state.chat.turns and state.read_line("Leave this chat for the saved one? [y/N] ", "").lower()[:1] != "y":
        raise InputError("Nothing was resumed, so this chat goes on. /save keeps it, and /new forgets it.")
    state.resume(_unquoted(text))
    screens.tables(state.db.tables.values())
    screens.recap(state)


def _new(state: State, text: str) -> None:
    state.chat.reset()
    say("The earlier turns are forgotten.")


COMMANDS = {
    "/load": Command("FILE", "load another file", lambda state, text: screens.tables(state.chat.load(_unquoted(text)))),
    "/tables": Command("", "list the tables", lambda state, _: screens.tables(state.db.tables.values())),
    "/schema": Command("[TABLE]", "show columns, types and how the file was read", _schema),
    "/sql": Command("[QUERY]", "run your own query, or show the last one", _sql),
    "/edit": Command("", "edit the last query and run it", _edit),
    "/trace": Command("", "show the last answer's stages", _trace),
    "/evidence": Command("", "show the last answer's source rows", _evidence),
    "/verify": Command("CLAIM", "check a claim against the data", _verify),
    "/plot": Command("[KIND] [FILE]", "chart the last result; save it as .png, .svg or .html", _plot),
    "/export": Command(
        "FILE",
        "save the whole result as .csv, .xlsx, .parquet or .md",
        lambda state, text: _write(state, text, state.chat.export),
    ),
    "/teach": Command("[QUESTION]", "keep the last query as the right one for its question", _teach),
    "/define": Command("TERM means TEXT", "add to the glossary", _define),
    "/model": Command("[NAME [URL]]", "show or switch the model", _model),
    "/strategy": Command("[NAME]", "show or switch the strategy", _strategy),
    "/usage": Command("", "show the tokens spent", _usage),
    "/save": Command("FILE", "save this chat", lambda state, text: _write(state, text, state.chat.save)),
    "/resume": Command("FILE", "carry on with a saved chat", _resume),
    "/new": Command("", "forget the earlier turns", _new),
    "/help": Command("", "list the commands", _help),
    "/quit": Command("", "leave", lambda state, text: None),
}
