"""The text of a script, from a file or standard input."""

import codecs
import io
import sys
from pathlib import Path

from schemalint import limits
from schemalint.errors import SourceError

_STDIN = Path("-")


def shown(path: Path) -> str:
    return "<stdin>" if path == _STDIN else str(path)


def _read_bytes(path: Path) -> bytes:
    if path == _STDIN:
        return limits.read_stream(sys.stdin.buffer, shown(path), limits.SCRIPT_BYTES)
    return limits.read_file(path, limits.SCRIPT_BYTES)


def read_text(path: Path) -> str:
    try:
        data = _read_bytes(path)
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return io.TextIOWrapper(io.BytesIO(data), "utf-16" if is_utf16 else "utf-8-sig").read()
    except OSError as error:
        raise SourceError(f"Could not read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise SourceError(f"{shown(path)} is not UTF-8 text. Save it as UTF-8.") from error
