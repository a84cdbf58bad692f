"""The settings that decide which findings are shown, and which fail a run."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from schemalint.config.section import Section, located
from schemalint.config.settings import SuppressionSettings, TriageSettings
from schemalint.errors import ConfigError
from schemalint.model.finding import Severity
from schemalint.model.report import Stage
from schemalint.model.schema import Location

TRIAGE_KEYS = ("select", "ignore", "fail_on", "exit_zero", "baseline", "suppress")


def read_triage(section: Section, path: Path | None, headers: Sequence[Location]) -> TriageSettings:
    blocks = section.blocks("suppress")
    whole_file = Location(str(path), 1) if path else None
    places = headers if len(headers) == len(blocks) else [whole_file] * len(blocks)
    baseline, fail_on = section.text("baseline"), section.choice("fail_on", Severity)
    return TriageSettings(
        select=section.names("select"),
        ignore=section.names("ignore"),
        fail_on=Severity.WARNING if fail_on is None else fail_on,
        exit_zero=bool(section.get("exit_zero", bool, "true or false")),
        baseline=(path.parent if path else Path()) / baseline if baseline else None,
        suppressions=tuple(map(_suppression, blocks, places, count(1))),
    )


def _suppression(block: object, location: Location | None, number: int) -> SuppressionSettings:
    with located(f"suppress at line {location.line}" if location else f"suppress #{number}"):
        section = Section(block, ("rule", "columns", "task", "reason", "stage"))
        rules, columns, tasks = map(section.names, ("rule", "columns", "task"))
        reason = section.text("reason")
        if not rules or not reason:
            raise ConfigError("A suppression needs a rule and a reason.")
        if not columns and not tasks:
            raise ConfigError("Name its columns or its task. To turn a rule off, use ignore.")
        stage = section.choice("stage", Stage)
        return SuppressionSettings(rules, columns, tasks, reason, stage, location)
