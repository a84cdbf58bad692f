"""The file of findings that a team has accepted for now."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from schemalint.errors import ConfigError
from schemalint.model.finding import Finding
from schemalint.model.report import HiddenBy, Stage, Stale
from schemalint.model.schema import Location
from schemalint.triage.coverage import Coverage
from schemalint.triage.subjects import Excuse, Subject, subjects
from schemalint.writing import write_whole

VERSION = 1
DEFAULT_NAME = "schemalint-baseline.json"


class Entry(NamedTuple):
    rule: str
    task: str | None
    table: str
    column: str | None

    @staticmethod
    def of(finding: Finding, subject: Subject) -> "Entry":
        return Entry(finding.rule, finding.task, *subject)


class Baseline:
    def __init__(self, path: Path, *, must_exist: bool) -> None:
        self.path = path
        self._stages = _read(path) if must_exist or path.exists() else {}
        self._used: set[Entry] = set()

    def judge(self, finding: Finding, subject: Subject) -> Excuse | None:
        # An audit may hand the column to another rule, which keeps this one's evidence.
        rules = {finding.rule, *(evidence.check for evidence in finding.evidence)}
        entries = self._stages.keys() & {Entry(rule, finding.task, *subject) for rule in rules}
        self._used |= entries
        if Entry.of(finding, subject) in entries:
            return HiddenBy.BASELINE, f"recorded in {self.path}"
        return None

    def stale(self, coverage: Coverage) -> Iterator[Stale]:
        for entry in self._stages:
            if entry not in self._used and self._is_covered(entry, coverage):
                message = (
                    f"The baseline entry for {entry.rule} on {Subject(entry.table, entry.column)} "
                    f"in task {entry.task} matches nothing. Run with --write-baseline."
                )
                yield Stale(HiddenBy.BASELINE, message, Location(str(self.path), 1))

    def record(self, findings: Iterable[Finding], coverage: Coverage) -> None:
        """Replace the entries that this run could have found, and keep the others."""
        stages = {
            e: stage for e, stage in self._stages.items() if not self._is_covered(e, coverage)
        }
        stages |= {Entry.of(f, subject): Stage.of(f) for f in findings for subject in subjects(f)}
        order = sorted(stages, key=lambda entry: [part or "" for part in entry])
        # One entry to a line, so that a diff shows what was accepted.
        lines = ",".join(f"\n    {json.dumps(e._asdict() | {'stage': stages[e]})}" for e in order)
        text = f'{{\n  "version": {VERSION},\n  "entries": [{lines}\n  ]\n}}\n'
        try:
            write_whole(self.path, text.encode())
        except OSError as error:
            raise ConfigError(f"Cannot write {self.path}: {error.strerror}.") from error
        self._stages = stages

    def _is_covered(self, entry: Entry, coverage: Coverage) -> bool:
        return coverage.includes(entry.rule, [entry.task or ""], self._stages[entry])


def _read(path: Path) -> dict[Entry, Stage]:
    try:
        content = json.loads(path.read_bytes())
        if content["version"] != VERSION:
            raise ConfigError(
                f"{path} is a baseline of version {content['version']!r}, and this schemalint "
                f"reads version {VERSION}."
            )
        return {
            Entry(*(entry[key] for key in Entry._fields)): Stage(entry["stage"])
            for entry in content["entries"]
        }
    except OSError as error:
        raise ConfigError(
            f"Cannot read the baseline {path}: {error.strerror}. Record one with --write-baseline."
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise ConfigError(
            f"{path} is not a baseline file. Delete it and run with --write-baseline."
        ) from error
