"""The text of a script, from a file or standard input."""

import codecs
import io
import sys
from pathlib import Path

from schemalint.errors import SourceError

_STDIN = Path("-")


def shown(path: Path) -> str:
    return "<stdin>" if path == _STDIN else str(path)


def read_text(path: Path) -> str:
    try:
        data = sys.stdin.buffer.read() if path == _STDIN else path.read_bytes()
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return io.TextIOWrapper(io.BytesIO(data), "utf-16" if is_utf16 else "utf-8-sig").read()
    except OSError as error:
        raise SourceError(f"Could not read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise SourceError(f"{shown(path)} is not UTF-8 text. Save it as UTF-8.") from error
