"""The flags shared by every command that calls a model."""

import argparse
from typing import Any


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model")
    group.add_argument("--model", metavar="M", help="local:NAME, vllm:NAME, openai:NAME, or a name in the config file")
    group.add_argument("--base-url", metavar="URL", help="the server for an openai: model")
    group.add_argument("--strategy", metavar="S", help="auto (the default), another built-in name, or module:function")
    group.add_argument("--stages", metavar="FILE", help="a TOML file of stage settings")
    group.add_argument("--prompts", metavar="DIR", help="a folder of templates that replace built-in ones")
    group.add_argument("--prompt-tokens", type=int, metavar="N", help="the budget for one prompt")
    group.add_argument("--schema-only", action="store_true", default=None, help="send no cell values to the model")
    group.add_argument("--no-cache", dest="cache", action="store_false", default=None, help="ignore stored replies")


def model_settings(args: argparse.Namespace) -> dict[str, Any]:
    names = ("model", "base_url", "strategy", "stages", "prompts", "prompt_tokens", "schema_only", "cache")
    return {name: getattr(args, name) for name in names}
