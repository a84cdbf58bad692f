"""The way from the predicted row to another table, and which of its rows that way shows."""

from dataclasses import dataclass
from enum import IntEnum

from schemalint.model.schema import ForeignKey


@dataclass(frozen=True, slots=True)
class Step:
    """One hop along a foreign key, in either direction."""

    key: ForeignKey
    to_children: bool

    @property
    def source(self) -> str:
        return self.key.references if self.to_children else self.key.table

    @property
    def destination(self) -> str:
        return self.key.table if self.to_children else self.key.references

    @property
    def column_pairs(self) -> list[tuple[str, str]]:
        """The (source column, destination column) pairs that the hop joins on."""
        child, parent = self.key.columns, self.key.referenced_columns
        source, destination = (parent, child) if self.to_children else (child, parent)
        return list(zip(source, destination, strict=True))

    def can_follow(self, previous: "Step | None") -> bool:
        """Whether this hop can lead anywhere new from a row that `previous` led to."""
        if previous is None or self.to_children or not previous.to_children:
            return True
        if self.key == previous.key:
            return False  # down a key and up it again arrives at the row it left
        # A row that has one kind of owner has no other.
        own, other = self.key.discriminator, previous.key.discriminator
        return not (own and other and own[0] == other[0] and own[1] != other[1])

    def __str__(self) -> str:
        columns = ", ".join(self.key.columns)
        if self.key.discriminator:
            columns += " where {} = {}".format(*self.key.discriminator)
        if self.to_children:
            return f"<-({columns})- {self.destination}"
        return f"-({columns})-> {self.destination}"


class Sight(IntEnum):
    """Which rows of a table a route shows, most exposed first."""

    PREDICTED = 0  # the predicted row itself
    UNFILTERED = 1  # every linked row, whenever it was written: there is no time to filter by
    EARLIER = 2  # rows dated up to the prediction time
    TIES_ONLY = 3  # rows that cannot predate the predicted row, so a sound clock hides them


@dataclass(frozen=True, slots=True)
class Route:
    start: str
    steps: tuple[Step, ...] = ()
    sight: Sight = Sight.PREDICTED

    @property
    def table(self) -> str:
        return self.steps[-1].destination if self.steps else self.start

    @property
    def hops(self) -> int:
        return len(self.steps)

    @property
    def tables(self) -> list[str]:
        return [self.start, *(step.destination for step in self.steps)]

    def __str__(self) -> str:
        return " ".join([self.start, *map(str, self.steps)])
