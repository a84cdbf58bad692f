"""Code that is not ours: finding it by import path, and reporting its failures as its own."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from schemalint.errors import ConfigError, SchemalintError


def import_object(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:  # importing runs the module
        raise ConfigError(
            f"Cannot import {path}: {error}. Install its package, or put its folder on PYTHONPATH."
        ) from error


@contextmanager
def blamed_on(who: str) -> Iterator[None]:
    try:
        yield
    except SchemalintError:
        raise
    except Exception as error:
        raise ConfigError(f"{who} failed with {type(error).__name__}: {error}") from error
