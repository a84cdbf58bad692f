"""Import a user's models, and leave no trace of having done so."""

import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from operator import attrgetter
from pathlib import Path
from types import ModuleType

import sqlalchemy

from schemalint.errors import SourceError
from schemalint.sources.database import display_name


@contextmanager
def load_models(
    specs: Sequence[str],
) -> Iterator[tuple[list[sqlalchemy.Table], list[ModuleType]]]:
    """The tables, and the modules of the packages and folders that define them."""
    folders = [Path(spec).parent.resolve() for spec in specs]
    packages = {Path(spec).name.partition(":")[0].partition(".")[0] for spec in specs}
    path, loaded, no_bytecode = sys.path[:], set(sys.modules), sys.dont_write_bytecode
    sys.path[:0] = map(str, folders)
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    try:
        with redirect_stdout(sys.stderr):  # stdout is the report's
            tables = [table for spec in specs for table in _metadata(spec).tables.values()]
        modules = _own_modules(folders, packages)
        yield list(dict.fromkeys(tables)), list(modules.values())
    finally:
        # A later read, of changed files or of another folder's, must not get these modules.
        for name in _own_modules(folders, packages).keys() - loaded:
            del sys.modules[name]
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode


def _metadata(spec: str) -> sqlalchemy.MetaData:
    module_name, _, attribute = Path(spec).name.partition(":")
    if module_name.endswith(".py"):
        raise SourceError(f"{spec} names a file. Name its module, as in app.models:{attribute}.")
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:  # the user's code can raise anything
        cause = display_name(str(error).strip().partition("\n")[0]).rstrip(".")
        raise SourceError(
            f"Importing {module_name} failed with {type(error).__name__}: {cause}. Run schemalint "
            f'in the folder and the environment where python -c "import {module_name}" works.'
        ) from None
    try:
        found = attrgetter(attribute)(module)
    except AttributeError:
        raise SourceError(f"{module_name} has no {attribute}. Name its declarative base.") from None
    metadata = getattr(found, "metadata", found)
    if not isinstance(metadata, sqlalchemy.MetaData):
        raise SourceError(
            f"{spec} holds no SQLAlchemy tables. Name a declarative base, a MetaData, "
            "or an object that has one as .metadata."
        )
    if not metadata.tables:
        raise SourceError(f"{spec} has no tables. Name a module that imports all of the models.")
    return metadata


def _own_modules(folders: list[Path], packages: set[str]) -> dict[str, ModuleType]:
    own = packages | {
        entry.stem
        for folder in folders
        for entry in (*folder.glob("*.py"), *folder.glob("*/"))
        if _is_from(sys.modules.get(entry.stem), entry)
    }
    return {
        name: module for name, module in sys.modules.copy().items() if name.partition(".")[0] in own
    }


def _is_from(module: ModuleType | None, entry: Path) -> bool:
    return str(entry) in (getattr(module, "__file__", None), *getattr(module, "__path__", ()))
