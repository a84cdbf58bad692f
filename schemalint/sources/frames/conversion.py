"""Turn a pandas, Polars or Arrow frame into an Arrow table with the types that Parquet keeps."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from schemalint.errors import SourceError
from schemalint.model.schema import Skipped
from schemalint.sources.given import is_a

Columns = Iterator[tuple[object, Any]]  # each label with its Arrow array
OnText = Callable[[object], None]  # told the label of a column that is read as text

_WIDEST_DECIMAL = 38  # digits, in DuckDB


def to_arrow(table: str, frame: Any, skipped: list[Skipped]) -> pa.Table:
    def on_text(label: object) -> None:
        why = "they are of mixed types or Python objects, so all are read as text"
        skipped.append(Skipped(f"the values in {_name(label)} of {table}", why))

    if is_a(frame, "pandas.DataFrame"):
        columns = list(_pandas_columns(frame, on_text))
    elif is_a(frame, "polars.DataFrame", "polars.LazyFrame"):
        columns = list(_polars_columns(frame.lazy().collect(), on_text))
    else:
        whole = pa.table(frame)
        columns = list(zip(whole.column_names, whole.columns, strict=True))
    if not columns:
        raise SourceError(f"Frame {table} has no columns. Leave it out.")
    names = [_name(label) or f"column{place}" for place, (label, _) in enumerate(columns)]
    counts = Counter(name.casefold() for name in names)
    if repeated := [name for name in dict.fromkeys(names) if counts[name.casefold()] > 1]:
        raise SourceError(
            f"Frame {table} has more than one column named {' or '.join(repeated)}. Rename them; "
            "letter case does not tell columns apart."
        )
    return pa.table([_as_stored(cells) for _, cells in columns], names)


def _name(label: object) -> str:
    """The levels of a pandas MultiIndex are joined, as in amount_sum."""
    levels = label if isinstance(label, tuple) else (label,)
    return "_".join(filter(None, map(str, levels)))


def _pandas_columns(frame: Any, on_text: OnText) -> Columns:
    for label, values in (*_index_columns(frame), *frame.items()):
        try:
            yield label, _from_series(values)
        except (pa.ArrowException, TypeError, ValueError, OverflowError):
            on_text(label)
            text = values.astype(object).map(str, na_action="ignore")
            yield label, pa.array(text, pa.large_string(), from_pandas=True)


def _from_series(values: Any) -> Any:
    cells = pa.array(_without_pandas_types(values), from_pandas=True)
    if values.dtype == object and pa.types.is_temporal(cells.type):
        # Arrow goes by the first cell: it would cut times to days, and take 3 for a time in 1970.
        kinds = set(map(type, values.dropna()))
        if len(kinds) > 1 and not all(issubclass(kind, datetime) for kind in kinds):
            raise TypeError("mixed types")
    return cells


def _index_columns(frame: Any) -> Iterator[tuple[object, Any]]:
    """The levels of the index that hold data. Unnamed integers only number the rows."""
    import pandas as pd

    index = frame.index
    for level, label in enumerate(index.names):
        values = index.get_level_values(level)
        if label is None:
            if pd.api.types.is_integer_dtype(values) or values.empty:
                continue
            label = "index" if index.nlevels == 1 else f"level_{level}"  # as reset_index has it
        if label not in frame.columns or not values.equals(pd.Index(frame[[label]].iloc[:, 0])):
            yield label, pd.Series(values)


def _without_pandas_types(values: Any) -> Any:
    import pandas as pd

    dtype = values.dtype
    if isinstance(dtype, np.dtype) and not dtype.isnative:
        return values.astype(dtype.newbyteorder("="))
    if isinstance(dtype, pd.SparseDtype):
        return values.sparse.to_dense()
    if isinstance(dtype, pd.PeriodDtype):
        return values.dt.to_timestamp()
    if isinstance(dtype, pd.IntervalDtype):
        return _without_pandas_types(values.astype("category"))
    if isinstance(dtype, pd.CategoricalDtype):
        if isinstance(dtype.categories, pd.IntervalIndex):  # the bins of pandas.cut
            return values.cat.rename_categories(str)
        if isinstance(dtype.categories, pd.PeriodIndex):
            return values.cat.rename_categories(dtype.categories.to_timestamp())
    return values


def _polars_columns(frame: Any, on_text: OnText) -> Columns:
    import polars as pl

    for values in frame.iter_columns():
        if values.dtype == pl.Object:  # Arrow would be given the objects' addresses
            on_text(values.name)
            yield values.name, pa.array([v if v is None else str(v) for v in values], pa.string())
        elif str(values.dtype) in ("Int128", "UInt128"):  # which Arrow lacks
            yield values.name, values.cast(pl.Decimal(_WIDEST_DECIMAL, 0)).to_arrow()
        else:
            yield values.name, values.to_arrow()


def _as_stored(cells: Any) -> Any:
    kind = cells.type
    if pa.types.is_dictionary(kind) and not _is_text(kind.value_type):
        return _as_stored(cells.cast(kind.value_type))
    if pa.types.is_timestamp(kind) and kind.unit in ("s", "ms"):
        return cells.cast(pa.timestamp("us", kind.tz))
    if pa.types.is_duration(kind):
        return cells.cast(pa.int64())
    if pa.types.is_float16(kind):
        return cells.cast(pa.float32())
    if pa.types.is_decimal256(kind):
        return cells.cast(pa.float64())
    return cells


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())
