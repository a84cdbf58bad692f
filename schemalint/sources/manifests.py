"""Read the files of a downloaded data set, trusting none of them."""

from pathlib import Path
from typing import Any

import yaml

from schemalint import limits
from schemalint.errors import SourceError

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def contained(path: Path, folder: Path) -> Path:
    """The path, unless a symbolic link leads from it out of the data set's folder."""
    home = folder.resolve()
    allowed = [home]
    for snapshots in home.parents:
        # The Hub's cache links each file of a snapshot to a blob of the repository or the cache.
        if snapshots.name == "snapshots" and snapshots.parent.name.startswith("datasets--"):
            allowed += [snapshots.parent / "blobs", snapshots.parent.parent / "blobs"]
    if not any(map(path.resolve().is_relative_to, allowed)):
        raise SourceError(
            f"{path} is a link to a file outside the data set. If you trust it, copy the file in."
        )
    return path


def load_yaml(path: Path) -> Any:
    content = limits.read_file(path, limits.SETTINGS_BYTES)
    try:
        _check_shape(content, path)
        return yaml.load(content, _LOADER)
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:  # a mistyped tag
        raise SourceError(f"{path} is not valid YAML: {error}") from error


def _check_shape(content: bytes, path: Path) -> None:
    """Deep nesting crashes the C loader, and a few aliases can stand for billions of values."""
    total = 0
    sizes: dict[str | None, int] = {}  # of the collections that have an anchor
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(content, _LOADER):
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if len(opened) > limits.MANIFEST_DEPTH or total > limits.MANIFEST_VALUES:
            raise SourceError(
                f"{path} is past the limits of a manifest: {limits.MANIFEST_DEPTH} levels and "
                f"{limits.MANIFEST_VALUES:,} values. Check where the data set came from."
            )
