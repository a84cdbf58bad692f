"""Import a project's code only where the command line asks for it."""

from collections.abc import Mapping
from typing import Any

from schemalint.config.file import load_config
from schemalint.errors import ConfigError
from schemalint.sources import names_models


def refuse_unasked_code(options: Mapping[str, Any]) -> None:
    """A config that was merely found may have come with a download."""
    if options["sources"] or options["config"]:
        return
    config = load_config(None, isolated=options["isolated"])
    for source in filter(names_models, config.sources):
        raise ConfigError(
            f"{config.path} names the source {source}, and reading that runs Python code. "
            f"If you trust it, add --config {config.path}."
        )
