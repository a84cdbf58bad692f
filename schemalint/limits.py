"""How large an input may be. Each limit lies far above what real projects bring."""

import io
from pathlib import Path
from typing import BinaryIO

from schemalint.errors import SourceError

MIB = 2**20

SCRIPT_BYTES = 1024 * MIB  # a SQL file or a dbt artifact, which is read into memory
SETTINGS_BYTES = 16 * MIB  # a config or a data set's manifest
MANIFEST_DEPTH = 50
MANIFEST_VALUES = 1_000_000  # with YAML's aliases written out
UNCLOSED_QUOTES = 100  # and comments, in a SQL file; each costs a search to the end of it
HOPS = 60  # a sampled row keeps one bit for each hop in a 64-bit integer


def read_file(path: Path, most: int) -> bytes:
    _check_size(path.stat().st_size, str(path), most)
    with path.open("rb") as file:
        return read_stream(file, str(path), most)


def read_stream(stream: BinaryIO, name: str, most: int) -> bytes:
    """All of a stream, which may be a pipe and have no known size."""
    content = io.BytesIO()
    while chunk := stream.read(MIB):
        content.write(chunk)
        _check_size(content.tell(), name, most)
    return content.getvalue()


def _check_size(size: int, name: str, most: int) -> None:
    if size > most:
        raise SourceError(
            f"{name} is larger than {most // MIB:,} MiB, the limit for a file of its kind. "
            "Check that it is the right file, and that it holds no rows."
        )
