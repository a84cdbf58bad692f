"""A figure that a parent row holds about its children."""

from dataclasses import dataclass
from enum import StrEnum

from schemalint.model.schema import ForeignKey

Value = str | float


class Fold(StrEnum):
    COUNT = "count"
    EXISTS = "exists"
    SUM = "sum"
    MEAN = "mean"
    MIN = "minimum"
    MAX = "maximum"


@dataclass(frozen=True)
class Aggregate:
    key: ForeignKey  # from the children to the parent
    fold: Fold
    column: str | None = None  # the children's column that is folded, or that holds the category
    category: Value | None = None  # count only the children with this value in `column`
    minus: Value | None = None  # and subtract the count of those with this one

    def __str__(self) -> str:
        children = self.key.table
        if children == self.key.references:
            children += f" by {', '.join(self.key.columns)}"
        if self.fold not in (Fold.COUNT, Fold.EXISTS):
            return f"the {self.fold} of {self.column} over its {children}"
        if self.category is not None:  # which stays unnamed, since it is a cell's value
            children += f" with a certain value in {self.column}"
        if self.minus is not None:
            children += ", less those with another"
        if self.fold == Fold.COUNT:
            return f"the number of its {children}"
        return f"whether it has {children}"
