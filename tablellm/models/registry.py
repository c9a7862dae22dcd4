"""Open a model by name."""

from collections.abc import Mapping
from typing import Any

from tablellm.errors import SettingsError
from tablellm.models.base import Model


def open_model(model: str | Model, base_url: str | None, options: Mapping[str, Any], *, cache: bool) -> Model:
    if isinstance(model, Model):
        return model
    kind, _, name = model.partition(":")
    if kind == "local":
        from tablellm.models.local.model import LocalModel

        return LocalModel(name, **options)
    raise SettingsError(f"Unknown model {model!r}.")
