"""Write a file whole or not at all, and never over a source."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from schemalint.errors import ConfigError

_SOURCE_SUFFIXES = {".sql", ".csv", ".tsv", ".parquet", ".pq", ".yaml"}
_FILE_URL = re.compile(r"(?:(?:sqlite|duckdb)[\w+]*:///(?:file:)?|spark://parquet/)([^?]*)")


def refuse_input(path: Path, inputs: Iterable[str | Path]) -> None:
    """`inputs` are files, folders of data files, or URLs."""
    if not path.exists():
        return
    is_data = bool(_SOURCE_SUFFIXES.intersection(map(str.lower, path.suffixes)))
    for given in map(str, inputs):
        source = Path(url[1] if (url := _FILE_URL.match(given)) else given).resolve()
        if path.resolve() == source or (is_data and path.resolve().is_relative_to(source)):
            raise ConfigError(f"{path} is an input of this run. Write to another file.")


def write_whole(path: Path, content: bytes) -> None:
    """After an interrupt or on a full disk, the file is as it was."""
    if path.exists() and not path.is_file():  # a device or a pipe, which a rename would replace
        path.write_bytes(content)
        return
    path = path.resolve()
    partial = path.with_name(f".schemalint.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
