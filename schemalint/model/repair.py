"""What `fix` changed, and the audits before and after."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from schemalint.model.report import Report
from schemalint.model.schema import ColumnRef


class Treatment(StrEnum):
    RECOMPUTE = "recompute"  # a history of the value, in dated rows
    DELAY = "delay"  # moved to rows dated by the cell's own timestamp
    MASK = "mask"  # moved to rows dated just after their own
    REDATE = "re-date"
    RENUMBER = "renumber"
    DROP = "drop"


@dataclass(frozen=True)
class Change:
    task: str
    treatment: Treatment
    table: str
    columns: tuple[ColumnRef, ...]  # of the source; empty where the whole table is meant
    detail: str  # where the signal went, or why it could not be kept
    assumption: str = ""  # what the repair takes on trust, because no row can show it


@dataclass(frozen=True)
class Repair:
    before: Report
    after: Report  # of what was written
    changes: tuple[Change, ...]
    output: Path
    files: tuple[str, ...]  # relative to `output`
    notes: tuple[str, ...]  # what a user of the output must know
    command: str  # audits the output again

    @property
    def fails(self) -> bool:
        return self.after.fails
