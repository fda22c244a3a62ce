"""The `controls` of the descriptor that OSC's own chart mounts: settings, under their plain names."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from jamwatch.errors import InputError
from jamwatch.service.settings import load_settings
from xapp_sem.settings import XappSettings


class _Descriptor(BaseModel):
    controls: dict[str, Any] = {}


def settings_with_controls(**options: Any) -> XappSettings:
    """Options that are not None win over the controls, and those over the environment."""
    controls: dict[str, Any] = {}
    if folder := os.environ.get("XAPP_DESCRIPTOR_PATH"):
        path = Path(folder, "config-file.json")
        try:
            controls = _Descriptor.model_validate_json(path.read_bytes()).controls
        except ValidationError as error:
            raise InputError(f"{path}: {error.errors()[0]['msg']}") from error
    return load_settings(XappSettings, {name: None if v == "none" else v for name, v in controls.items()}, **options)
