"""Which scripts of a folder run, and in what order. `splitter` cuts their down sections."""

import re
from pathlib import Path

from schemalint.sources.ddl.files import read_text

_UNDOES = re.compile(r"(?:.*\.)?down\.sql|U\d[\d._]*__.*", re.IGNORECASE)
_FLYWAY = re.compile(r"(?:(?P<kind>[VB])(?P<version>\d+(?:[._]\d+)*)|R)(?:__.*|\.sql)")
_COMMENT = re.compile(r"--.*|/\*[\s\S]*?\*/")
_ON_TABLE = re.compile(
    r"\b(CREATE|ALTER|DROP)\s+(?:\w+\s+){0,3}?TABLE\s+"
    r"(?:IF\s+(?:NOT\s+)?EXISTS\s+)?(?:ONLY\s+)?(?:[^\s(;]*\.)?\W?(\w+)",
    re.IGNORECASE,
)


def migration_files(folder: Path) -> list[Path]:
    """The SQL scripts under a folder in replay order, without those that undo a migration."""
    scripts = [
        path
        for path in folder.rglob("*.[sS][qQ][lL]")
        if path.is_file()
        and not _UNDOES.fullmatch(path.name)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    # Beside `migrations`, a project keeps seeds, queries and a dump of the same tables.
    scripts = [path for path in scripts if path.is_relative_to(folder / "migrations")] or scripts
    if any(_version(path) for path in scripts):
        return _flyway_order(scripts)
    scripts.sort(key=lambda path: _order(path.relative_to(folder)))
    numbered = sum(bool(re.search(r"\d", str(path.relative_to(folder)))) for path in scripts)
    is_history = 2 * numbered > len(scripts)
    return scripts if is_history or len(scripts) < 2 else sorted(scripts, key=_stage)


def _stage(path: Path) -> int:
    """Where names give no order: clean up, create tables, then change them and build on them."""
    tables: dict[str, set[str]] = {"CREATE": set(), "ALTER": set(), "DROP": set()}
    for verb, name in _ON_TABLE.findall(_COMMENT.sub(" ", read_text(path))):
        tables[verb.upper()].add(name.casefold())
    if tables["CREATE"]:
        return 1 if tables["ALTER"] <= tables["CREATE"] else 2
    return 0 if tables["DROP"] and not tables["ALTER"] else 3


def _flyway_order(scripts: list[Path]) -> list[Path]:
    """The newest baseline, later versions, then what has no version: repeatable scripts first."""
    versioned = sorted(filter(_version, scripts), key=_version)
    if baselines := [path for path in versioned if path.name.startswith("B")]:
        start = baselines[-1]
        versioned = [start, *(path for path in versioned if _version(path) > _version(start))]
    others = [path for path in scripts if not _version(path)]
    return versioned + sorted(others, key=lambda path: (not _FLYWAY.match(path.name), path.name))


def _version(path: Path) -> list[int]:
    match = _FLYWAY.fullmatch(path.name)
    return [int(n) for n in re.findall(r"\d+", match["version"] or "")] if match else []


def _order(path: Path) -> list[list[str | int]]:
    """Numbers compare by value, so 9_a.sql runs before 10_b.sql."""
    parts = list(path.parts)
    if path.name == "up.sql" and len(parts) > 1:
        # diesel writes a version as 20240102030405, 2024-01-02-030405 or that with a counter.
        parts[-2] = re.sub(r"^(\d{4})-(\d\d)-(\d\d)-(?=\d{6})", r"\1\2\3", parts[-2])
        parts[-2] = re.sub(r"^(\d{14})_", r"\1-0_", parts[-2])
    return [
        [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+)", part))]
        for part in parts
    ]
