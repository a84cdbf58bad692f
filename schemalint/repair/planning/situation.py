"""What each part of the planning knows of one task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from schemalint.graph import Reach
from schemalint.model.schema import ColumnRef, Schema, Table, match_name
from schemalint.model.task import Task
from schemalint.repair.needs import label_columns
from schemalint.repair.plan import Formula, Grain, Moment, Plan, TaskPlan
from schemalint.repair.planning.rhythm import Rhythm
from schemalint.repair.planning.stamps import Stamps
from schemalint.rules.reasoning.expressions import columns_read


@dataclass
class Situation:
    plan: Plan
    schema: Schema
    task: Task
    tasks: Sequence[Task]  # all that the output serves
    stamps: Stamps
    rhythm: Rhythm

    @property
    def own(self) -> TaskPlan:
        return self.plan.tasks[self.task.name]

    @property
    def entity(self) -> Table:
        return self.schema.tables[self.task.entity]

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.schema, self.task)

    @cached_property
    def label_settles_at_once(self) -> bool:
        """Whether each label is known before the next prediction, so that its copies may be too."""
        return (
            self.reach.predicts_at_creation
            and self.entity.time_column is not None
            and not self.label_takes_time(self.task)
            and self.rhythm.comes_in_rounds(self.entity)
        )

    def label_takes_time(self, task: Task) -> bool:
        return bool(
            task.label_known_at
            or self.stamps.of_table(self.schema.tables[task.entity])
            or any(map(self.stamps.is_outcome, label_columns(task, self.schema)))
        )

    def label_known(self, task: Task) -> Moment | None:
        """When a row's label is known, if the task says so."""
        if (sql := task.label_known_at) is None:
            return None
        read = columns_read(sql, task, self.schema)
        times = [ref for ref in read if self.schema.column(ref).kind.is_time]
        if column := match_name(sql.strip('"'), (ref.column for ref in times)):
            return Moment(column, 1, self.rhythm.grain(ColumnRef(task.entity, column)))
        is_exact = all(self.rhythm.grain(ref) == Grain.INSTANTS for ref in times)
        return Moment(Formula(sql, task.dialect), 1, Grain.INSTANTS if is_exact else Grain.MIXED)
