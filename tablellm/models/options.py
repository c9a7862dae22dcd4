"""Check a user's options against the dataclass that will hold them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar, get_args, get_origin

from tablellm.errors import SettingsError

T = TypeVar("T")

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", Mapping: "a table"}


def build_checked(holder: type[T], values: Mapping[str, Any], noun: str) -> T:
    """Values are never quoted back: a misplaced one may be a key."""
    types = {field.name: field.type for field in fields(holder)}  # type: ignore[arg-type]
    for name, value in values.items():
        if name not in types:
            raise SettingsError(f"Unknown {noun} {name!r}. The {noun}s are: {', '.join(types)}.")
        members = [types[name]] if get_origin(types[name]) is Mapping else get_args(types[name]) or [types[name]]
        kinds: list[Any] = [get_origin(member) or member for member in members]
        if not any(_is_a(value, kind) for kind in kinds):
            raise SettingsError(f"The {noun} {name} must be {_KINDS[kinds[0]]}.")
        if type(value) in (int, float) and not (value > 0 or (value == 0 and name in getattr(holder, "MAY_BE_0", ()))):
            raise SettingsError(f"The {noun} {name} must be above 0.")
    return holder(**values)


def _is_a(value: Any, kind: Any) -> bool:
    if isinstance(value, bool):
        return kind is bool
    return isinstance(value, int | float if kind is float else kind)
