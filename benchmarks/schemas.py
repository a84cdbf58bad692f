"""Compare what schemalint reads from real schemas with their engines' own counts.

Usage: python benchmarks/schemas.py MANIFEST FOLDER

MANIFEST is a TOML list of schemas. FOLDER holds one folder per schema, by its name, with the
schema's files or the contents of its migrations folder. Exits 1 if any count differs.
"""

import argparse
import json
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

COUNTED = ("tables", "columns", "foreign_keys")


def sources(entry: dict[str, Any], folder: Path) -> list[Path]:
    if entry["kind"] == "migrations":
        return [folder]
    return [folder / name for name in entry.get("files", [Path(entry["path"]).name])]


def counts(schema: dict[str, Any]) -> tuple[int, int, int]:
    tables = [table for table in schema["tables"] if table["kind"] == "table"]
    keys = [key for table in tables for key in table["foreign_keys"] if not key["inferred"]]
    return len(tables), sum(len(table["columns"]) for table in tables), len(keys)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    print("| Schema | Dialect found | Tables, columns, keys | Engine's | Reported as not read |")
    print("|---|---|---|---|---|")
    failures = 0
    for entry in tomllib.loads(arguments.manifest.read_text())["schema"]:
        paths = map(str, sources(entry, arguments.folder / entry["name"]))
        command = [sys.executable, "-m", "schemalint", "schema", "--isolated", "--format", "json"]
        run = subprocess.run([*command, *paths], capture_output=True, text=True)
        if run.returncode:
            failures += 1
            print(f"| {entry['name']} | failed: {' '.join(run.stderr.split())} | | | |")
            continue
        schema = json.loads(run.stdout)
        found, verdict = counts(schema), "none"
        if "tables" in entry:
            expected = tuple(entry[name] for name in COUNTED)
            verdict = "equal" if found == expected else f"DIFFERS: {expected}"
            failures += verdict.startswith("DIFFERS")
        cells = (entry["name"], schema["dialect"], found, verdict, len(schema["skipped"]))
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
