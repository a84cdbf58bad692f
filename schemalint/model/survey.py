"""What can be said of a schema before there is a task."""

from dataclasses import dataclass

from schemalint.model.finding import Finding
from schemalint.model.schema import ColumnRef


@dataclass(frozen=True)
class Survey:
    findings: tuple[Finding, ...] = ()  # notes, with no task
    targets: tuple[ColumnRef, ...] = ()  # what one might predict, likeliest first
