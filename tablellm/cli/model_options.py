"""The flags shared by every command that calls a model."""

import argparse
import json
from dataclasses import fields
from typing import Any

from tablellm.settings import Settings


def add_model_arguments(parser: argparse.ArgumentParser, answering: bool = True) -> None:
    """Without `answering`, the flags that shape only a question's answer are left out."""
    group = parser.add_argument_group("model")
    group.add_argument("--model", metavar="M", help="local:NAME, vllm:NAME, openai:NAME, or a name in the config file")
    group.add_argument("--base-url", metavar="URL", help="the server for an openai: model")
    group.add_argument(
        "-o",
        "--model-option",
        action="append",
        type=parse_option,
        metavar="NAME=VALUE",
        help="an option for the back end, such as concurrency=8 or input_price=0.25; may be repeated",
    )
    group.add_argument("--stages", metavar="FILE", help="a TOML file of stage settings, or a preset such as paper")
    group.add_argument("--prompts", metavar="DIR", help="a folder of templates that replace built-in ones")
    group.add_argument("--prompt-tokens", type=int, metavar="N", help="the budget for one prompt")
    group.add_argument("--token-cap", type=int, metavar="N", help="stop once this many tokens are spent")
    group.add_argument("--no-cache", dest="cache", action="store_false", default=None, help="keep and reuse no replies")
    if not answering:
        return
    group.add_argument("--strategy", metavar="S", help="auto (the default), another built-in name, or module:function")
    group.add_argument("--glossary", metavar="FILE", help="what your words and columns mean")
    group.add_argument("--examples", metavar="FILE", help="queries kept with /teach")
    group.add_argument("--schema-only", action="store_true", default=None, help="send no cell values to the model")


def model_settings(args: argparse.Namespace) -> dict[str, Any]:
    names = [setting.name for setting in fields(Settings) if setting.name not in ("model_options", "max_rows")]
    return {name: getattr(args, name, None) for name in names} | {
        "model_options": dict(args.model_option or ()) or None
    }


def parse_option(text: str) -> tuple[str, Any]:
    """The value is JSON where it can be, and text otherwise."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    try:
        parsed = json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        parsed = value
    return name.strip().replace("-", "_"), parsed
