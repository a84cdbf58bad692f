"""Where a project keeps its schema, and whether a new config has room."""

import os
from pathlib import Path

from schemalint.config.file import FILE_NAMES, read_config
from schemalint.errors import ConfigError
from schemalint.sources.files import find_tables

OWN_FILE, SHARED_FILE = FILE_NAMES

# Where Rails, Prisma, Flyway and most people put a schema.
_USUAL_SCHEMAS = (
    "schema.sql",
    "db/structure.sql",
    "db/schema.sql",
    "migrations",
    "db/migrations",
    "prisma/migrations",
    "supabase/migrations",
    "src/main/resources/db/migration",
)


def usual_sources() -> list[str]:
    """The first usual schema and the first folder of data files, from the working directory."""
    if Path("manifest.yaml").is_file():
        return ["."]
    schemas = [name for name in _USUAL_SCHEMAS if _holds_a_schema(Path(name))]
    if Path("target/manifest.json").is_file():
        schemas.append("target")  # dbt's whole folder, whose catalog has the types
    data = [name for name in ("data", ".") if Path(name).is_dir() and _holds_data(Path(name))]
    if data[:1] == ["."] and any(Path().glob("*.sql")):
        return ["."]  # which brings its SQL along
    return schemas[:1] + data[:1]


def _holds_a_schema(path: Path) -> bool:
    return path.is_file() or any(path.rglob("*.sql"))


def _holds_data(folder: Path) -> bool:
    # A search below the working directory itself could walk a whole home folder.
    entries = [folder] if folder.name else [path for path in folder.iterdir() if path.is_file()]
    return any(map(find_tables, entries))


def check_room(path: Path, *, was_named: bool) -> None:
    """Refuse before any question is asked. Only a named path may hide a parent's config."""
    if os.path.lexists(path):
        raise _taken(path)
    if not path.parent.is_dir():
        raise ConfigError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.name == SHARED_FILE:
        raise ConfigError(f"init does not write a {SHARED_FILE}. Name the file {OWN_FILE}.")
    if path.name != OWN_FILE:
        return
    home = path.parent.resolve()
    for folder in [home] if was_named else [home, *home.parents]:
        if (folder / OWN_FILE).is_file():
            return
        shared = Path(os.path.relpath(folder / SHARED_FILE))
        if shared.is_file() and read_config(shared):
            raise ConfigError(
                f"{shared} has a [tool.schemalint] table, which a new {path} would hide. "
                "Edit that table; to see what init would write, add --output -."
            )


def create(path: Path, content: bytes) -> None:
    """Even a file that has appeared since `check_room` is left alone."""
    try:
        file = path.open("xb")
        try:
            with file:
                file.write(content)
        except BaseException:
            path.unlink()
            raise
    except FileExistsError:
        raise _taken(path) from None
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from error


def _taken(path: Path) -> ConfigError:
    return ConfigError(
        f"{path} exists, and init never overwrites. To see what it would write, add --output -."
    )
