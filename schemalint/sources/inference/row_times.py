"""The column that dates a table's rows, where no name says so: the first that every row has."""

from typing import TYPE_CHECKING

from schemalint.engines.sql import quote
from schemalint.model.schema import Table
from schemalint.sources.inference.row_keys import SAMPLED_ROWS
from schemalint.sources.inference.times import NEVER_THE_ROW_TIME
from schemalint.vocabulary import Meaning, Vocabulary

if TYPE_CHECKING:
    from schemalint.engines.engine import Engine

_NEARLY_ALL = 0.98
_YEAR = 365.25 * 86_400
_CHILDHOOD = 15 * _YEAR
_LIFETIMES = 30 * _YEAR
_RULED_OUT = {*NEVER_THE_ROW_TIME, Meaning.OUTCOME, Meaning.MILESTONE, Meaning.CLOSING}


def time_column_by_rows(engine: "Engine", table: Table, vocabulary: Vocabulary) -> str | None:
    names = [name for name, column in table.columns.items() if column.kind.is_time]
    said = {name: vocabulary.meanings(name) for name in names}
    if all(said[name] & _RULED_OUT for name in names):
        return None
    seconds = {name: f"epoch({quote(name)})" for name in names}
    rows = f"(SELECT * FROM {engine.table(table.name)} LIMIT {SAMPLED_ROWS})"
    middles, candidates = {}, []
    for name, time in seconds.items():
        filled, middle, span, variety = engine.row(
            f"SELECT AVG(({time} IS NOT NULL)::INT), MEDIAN({time}), "
            f"QUANTILE_CONT({time}, 0.95) - QUANTILE_CONT({time}, 0.05), "
            f"COUNT(DISTINCT {time}) / COUNT(*) FROM {rows}"
        )
        if not filled:
            continue
        if not said[name] & {Meaning.BIOGRAPHY, Meaning.PLAN, Meaning.PRIOR}:
            middles[name] = middle
        # An outcome's date has gaps, and birth dates are scattered over decades.
        is_scattered = span > _LIFETIMES and variety > 0.5
        if filled >= _NEARLY_ALL and span and not is_scattered and not said[name] & _RULED_OUT:
            candidates.append(name)
    latest = max((middles[name] for name in candidates), default=0)
    recent = [name for name in candidates if latest - middles[name] < _CHILDHOOD]
    if not (first := min(recent, key=middles.__getitem__, default=None)):
        return None
    for other, middle in middles.items():
        if other != first and latest - middle < _CHILDHOOD:
            is_first = f"CAST({quote(first)} AS DATE) <= {quote(other)}"
            (share,) = engine.row(f"SELECT AVG(({is_first})::INT) FROM {rows}")
            if share is not None and share < _NEARLY_ALL:
                return None
    return first
