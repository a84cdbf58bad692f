"""Write a file whole or not at all."""

import os
import shutil
from pathlib import Path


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
