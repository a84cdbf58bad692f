"""What a rule is given: the task's view of the schema, and the means to report on it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from schemalint.graph import Reach
from schemalint.model.finding import Basis, Evidence, Finding, Remedy, Severity
from schemalint.model.route import Route
from schemalint.model.schema import ColumnRef, Location, Skipped, Table, list_columns
from schemalint.model.task import TableLabel, Task
from schemalint.rules.reasoning.expressions import columns_read
from schemalint.rules.reasoning.label_query import LabelQuery
from schemalint.rules.reasoning.reading import Reading
from schemalint.vocabulary import Vocabulary


class Suspicion(NamedTuple):
    """A rule's case against a column."""

    severity: Severity
    claim: str  # completes a sentence that starts with the column's name
    basis: Basis
    evidence: str
    remedy: Remedy


class Context(Reading):
    entity: Table

    def __init__(self, reach: Reach, other_tasks: Sequence[Task], vocabulary: Vocabulary) -> None:
        super().__init__(reach.schema, vocabulary)
        self.reach = reach
        self.task = reach.task
        self.entity = reach.schema.tables[reach.task.entity]
        self.other_tasks = other_tasks
        self.is_timed = reach.is_timed
        self.predicts_at_creation = reach.predicts_at_creation

        clock = self.task.prediction_time
        self.prediction_columns = columns_read(clock, self.task, self.schema) if clock else []
        label = self.task.label
        self.label_query = (
            LabelQuery(label, self.task, self.schema)
            if isinstance(label, TableLabel) and label.sql
            else None
        )
        # The columns within reach that a rule may flag, in the order of the walk.
        self.suspects = dict.fromkeys(
            ref
            for table in reach.routes
            for ref in reach.columns(table)
            if ref not in self.task.known
        )

    def visible_suspects(self) -> Iterator[ColumnRef]:
        """The suspects on rows that the model sees, apart from those that date or name a row."""
        for ref in self.suspects:
            is_identity = ref.column in self.schema.tables[ref.table].primary_key
            if self.reach.is_visible(ref.table) and not is_identity and not self.is_clock(ref):
                yield ref

    def may_be_seen(self, ref: ColumnRef) -> bool:
        """Whether a suspect is on visible rows, counting those tied with the prediction time."""
        return ref in self.suspects and (self.reach.is_visible(ref.table) or self.task.ties_visible)

    def report(
        self, rule: str, suspicion: Suspicion, *columns: ColumnRef, route: Route | None = None
    ) -> Finding:
        first = columns[0]
        return Finding(
            task=self.task.name,
            rule=rule,
            severity=suspicion.severity,
            columns=columns,
            route=route or self.reach.route(first.table),
            message=f"{list_columns(columns)} {suspicion.claim}.",
            remedy=suspicion.remedy,
            evidence=(Evidence(rule, suspicion.basis, suspicion.evidence),),
            location=self.schema.column(first).location,
        )

    def report_task(
        self,
        rule: str,
        suspicion: Suspicion,
        location: Location | None = None,
        route: Route | None = None,
    ) -> Finding:
        """A finding in which no column is at fault. Its claim is a whole sentence."""
        return Finding(
            task=self.task.name,
            rule=rule,
            severity=suspicion.severity,
            columns=(),
            route=route or Route(self.entity.name),
            message=f"{suspicion.claim}.",
            remedy=suspicion.remedy,
            evidence=(Evidence(rule, suspicion.basis, suspicion.evidence),),
            location=location,
        )

    def no_clock(self, what: str) -> Skipped:
        return Skipped(
            f"{what} for task {self.task.name}",
            f"the task has no prediction time; declare one, or a time column for "
            f"{self.entity.name}",
        )
