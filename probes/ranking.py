"""One ranking of every reachable column, from the row checks and the model together."""

from collections.abc import Iterable, Mapping

from schemalint.graph import Reach
from schemalint.model.schema import ColumnRef

_SUSPECT = 0.15  # below it, a model judges better than a column's own strength does


def merged_ranking(
    reach: Reach,
    leaks: Iterable[ColumnRef],
    suspicion: Mapping[ColumnRef, float],
    by_model: Iterable[ColumnRef],
) -> tuple[ColumnRef, ...]:
    """The leaks, then columns that know the label unexplained, then what a model leans on next."""
    reachable = [column for table in reach.routes for column in reach.columns(table)]
    ordered = sorted(reachable, key=lambda column: -round(suspicion.get(column, -1), 6))
    suspect = [column for column in ordered if suspicion.get(column, 0) >= _SUSPECT]
    return tuple(dict.fromkeys([*leaks, *suspect, *by_model, *ordered]))
