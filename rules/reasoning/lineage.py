"""Follow the schema's derivations from column to column."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from schemalint.model.schema import ColumnRef, Derivation, Mechanism, Schema

Chain = tuple[Derivation, ...]


class Lineage:
    """Which columns are computed from which. A check constraint ties columns but computes none."""

    def __init__(self, schema: Schema) -> None:
        self._writers: dict[ColumnRef, list[Derivation]] = defaultdict(list)
        self._readers: dict[ColumnRef, list[Derivation]] = defaultdict(list)
        self._ties: dict[ColumnRef, set[ColumnRef]] = defaultdict(set)
        for derivation in schema.derivations:
            if derivation.mechanism == Mechanism.CHECK:
                for source in derivation.inputs - {derivation.column}:
                    self._ties[source].add(derivation.column)
                    self._ties[derivation.column].add(source)
                continue
            self._writers[derivation.column].append(derivation)
            for source in derivation.inputs:
                self._readers[source].append(derivation)

    def writers(self, column: ColumnRef) -> Sequence[Derivation]:
        return self._writers.get(column, ())

    def tied_to(self, column: ColumnRef) -> list[ColumnRef]:
        """The columns that share a check constraint with this one."""
        return sorted(self._ties.get(column, ()))

    def originals(self, column: ColumnRef) -> set[ColumnRef]:
        """The columns that this one is selected from alone, through any number of views."""
        found: set[ColumnRef] = set()
        pending = [column]
        while pending:
            for link in self.writers(pending.pop()):
                is_copy = len(link.inputs) == 1 and not link.aggregates
                if link.mechanism == Mechanism.VIEW and is_copy:
                    pending += link.inputs - found
                    found |= link.inputs
        return found

    def downstream(self, source: ColumnRef) -> dict[ColumnRef, Chain]:
        """Each column computed from the source, with the shortest chain that leads to it."""
        chains: dict[ColumnRef, Chain] = {source: ()}
        queue = deque([source])
        while queue:
            column = queue.popleft()
            for derivation in self._readers.get(column, ()):
                if derivation.column not in chains:
                    chains[derivation.column] = (*chains[column], derivation)
                    queue.append(derivation.column)
        del chains[source]
        return chains


def describe(source: ColumnRef, chain: Iterable[Derivation]) -> str:
    """A chain as `a -> b (trigger) -> c (view)`."""
    return " -> ".join([str(source), *(f"{link.column} ({link.mechanism})" for link in chain)])
