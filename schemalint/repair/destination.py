"""The output folder, which appears whole or not at all, and never among the source's files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from schemalint.errors import ConfigError


def check_output(output: Path, sources: Iterable[str | Path] = ()) -> None:
    place = output.resolve()
    if place.exists() and not (place.is_dir() and not any(place.iterdir())):
        raise ConfigError(
            f"{output} already exists, and fix overwrites nothing. Name a new folder."
        )
    if not place.parent.is_dir():
        raise ConfigError(f"Cannot write {output}: there is no folder {output.parent}.")
    for source in map(Path, sources):
        if source.is_dir() and place.is_relative_to(source.resolve()):
            raise ConfigError(
                f"{output} lies inside the source {source}. Name a folder outside it."
            )


@contextmanager
def staged(output: Path) -> Iterator[Path]:
    """A hidden folder that takes the place of `output`, unless the block fails."""
    place = output.resolve()
    home = place if place.exists() else place.parent  # an empty folder may be a mount of its own
    try:
        with TemporaryDirectory(prefix=".schemalint-", dir=home) as scratch:
            folder = Path(scratch, place.name)
            folder.mkdir()
            yield folder
            if home == place:
                for entry in folder.iterdir():
                    entry.rename(place / entry.name)
            else:
                folder.rename(place)
    except OSError as error:
        raise ConfigError(f"Cannot write {output}: {error.strerror or error}.") from error
