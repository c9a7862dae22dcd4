"""Read a line, act on it, and carry on whatever happens to it."""

import argparse
import atexit
import os
import sys
from collections.abc import Iterator

from tablellm.cli.model_options import model_settings
from tablellm.cli.render import console, plain
from tablellm.cli.repl import commands, screens
from tablellm.cli.repl.state import State
from tablellm.errors import TableLLMError
from tablellm.grounding.teaching import read_examples, read_glossary
from tablellm.settings import resolve_settings


def converse(args: argparse.Namespace) -> int:
    settings = resolve_settings(**model_settings(args))
    read_glossary(settings.glossary)
    read_examples(settings.examples)
    state = State(args)
    screens.welcome(state)
    is_typed = sys.stdin.isatty() and sys.stdout.isatty()
    failed = False
    for line in _typed_lines(state) if is_typed else _piped_lines(state):
        if line.lower() in ("/quit", "/exit", "quit", "exit"):
            break
        failed |= not _handle(state, line)
        console().print()
    if state.warming.is_alive():  # Python's own shutdown would abort a thread that is inside the model's code
        sys.stdout.flush()
        atexit._run_exitfuncs()
        os._exit(0)
    return int(failed and not is_typed)


def _handle(state: State, line: str) -> bool:
    try:
        commands.dispatch(state, line)
    except (KeyboardInterrupt, EOFError):
        state.db.engine.interrupt()
        screens.say("Cancelled.")
    except BrokenPipeError:
        raise
    except Exception as error:  # not even a bug should cost a day's chat
        message = str(error) if isinstance(error, TableLLMError) else f"That failed: {type(error).__name__}: {error}"
        console(stderr=True).print(plain(message, "red"))
    else:
        return True
    return False


def _typed_lines(state: State) -> Iterator[str]:
    from prompt_toolkit.patch_stdout import patch_stdout

    from tablellm.cli.repl.typing_aids import open_prompt, read_line

    prompt = open_prompt(state)
    state.read_line, state.redraw = read_line, prompt.app.invalidate
    while True:
        try:
            with patch_stdout(raw=True):  # a model's download reports from behind the prompt
                line = prompt.prompt("> ", pre_run=None if state.model_status else state.warm_up).strip()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if line:
            yield line


def _piped_lines(state: State) -> Iterator[str]:
    state.read_line = lambda prompt, default: default  # nobody is there to agree to anything
    for line in filter(None, map(str.strip, sys.stdin)):
        console().print(plain(f"> {line}", "bold"))
        yield line
