"""Data frames in memory, which are read as their Parquet files would be."""

from typing import TYPE_CHECKING, Any

from schemalint.errors import SourceError, needs_extra
from schemalint.model.schema import Skipped

if TYPE_CHECKING:
    import pyarrow as pa


def arrow_tables(frames: dict[str, Any], skipped: list[Skipped]) -> "dict[str, pa.Table]":
    """Each frame as an Arrow table. The frames are left as they are."""
    if not frames:
        return {}
    with needs_extra("probes", "Reading data frames"):
        from schemalint.sources.frames.conversion import to_arrow

    tables = {}
    for name, frame in frames.items():
        try:
            tables[name] = to_arrow(name, frame, skipped)
        except (SourceError, MemoryError):
            raise
        except Exception as error:  # a lazy frame can raise anything, and quote a cell
            raise SourceError(
                f"Frame {name} could not be read ({type(error).__name__}). Check that it can be "
                "written as Parquet."
            ) from error
    return tables
