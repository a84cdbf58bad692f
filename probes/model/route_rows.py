"""The rows along one route, with their cells encoded: what any encoder starts from."""

import numpy as np
from numpy.typing import NDArray

from schemalint.engines.sql import SECOND
from schemalint.graph import Reach
from schemalint.model.schema import ColumnRef
from schemalint.probes.cells import SampledTable
from schemalint.probes.labels import Seeds
from schemalint.probes.model.cell_features import Features, encode_ages, encode_cells
from schemalint.probes.sampling import Neighbours


class RouteRows:
    """Each route learns its own scales, so that taking one away changes no other."""

    def __init__(
        self, reach: Reach, seeds: Seeds, neighbours: Neighbours, cells: SampledTable
    ) -> None:
        self.seeds, self.neighbours = seeds, neighbours
        route, table = neighbours.route, reach.schema.tables[neighbours.route.table]
        self.are_many = any(step.to_children for step in route.steps)
        rows, self.row_of = neighbours.distinct
        positions = np.searchsorted(cells.rows, rows)
        position = positions[self.row_of]
        self.distinct = len(positions)
        # Most cells look the same to every seed, and are encoded once for each distinct row.
        self.by_row: dict[ColumnRef, Features] = {}
        # Times and past labels do not: they are encoded for each entry, with which entries show.
        self.by_entry: dict[ColumnRef, tuple[Features, NDArray[np.bool_]]] = {}

        now, in_support = seeds.time[neighbours.seed], neighbours.seed < seeds.support
        seen = np.bincount(self.row_of[in_support], minlength=self.distinct) > 0
        links = {name for key in table.foreign_keys for name in key.columns}
        for ref, column in cells.columns.items():
            if route.steps and ref.column in table.key_columns:
                continue  # beyond the predicted row a key is a link and no value
            if ref == reach.task.target and cells.label_known is not None:
                limit = now - (0 if reach.task.ties_visible else 1)
                known = (cells.label_known[position] <= limit) & ~neighbours.is_tied
                encoded = encode_cells(column.take(position), known & in_support, is_key=False)
                self.by_entry[ref] = encoded.shortened(), known
            elif column.kind.is_time and reach.is_timed:
                ages = encode_ages(column.values[position] - now / SECOND, in_support)
                self.by_entry[ref] = ages, np.ones(len(ages), bool)
            else:
                encoded = encode_cells(column.take(positions), seen, is_key=ref.column in links)
                self.by_row[ref] = encoded.shortened() if self.are_many else encoded.features
