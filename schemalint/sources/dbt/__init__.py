"""dbt's manifest.json and catalog.json. Only finding them is imported here, since it is cheap."""

from pathlib import Path

_FILE_NAMES = ("manifest.json", "catalog.json")


def find_artifacts(path: Path) -> list[Path]:
    """A JSON file, or the artifacts in a target folder or in a dbt project's."""
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".json" else []
    if (path / "dbt_project.yml").is_file():
        # Never its .sql files, which are templates: a missing manifest is reported instead.
        return find_artifacts(path / "target") or [path / "target" / _FILE_NAMES[0]]
    return [path / name for name in _FILE_NAMES if _is_from_dbt(path / name)]


def _is_from_dbt(path: Path) -> bool:
    """Exports of data often hold a manifest.json of their own."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"dbt_schema_version" in file.read(4096)
