"""Times that are stored as numbers. It takes both the name and every value to say so."""

from typing import TYPE_CHECKING

from schemalint.model.schema import Skipped, match_name
from schemalint.sources.files.settings import CsvSettings
from schemalint.sources.files.spellings import Reading
from schemalint.vocabulary import Meaning, Vocabulary

if TYPE_CHECKING:
    from schemalint.engines.duckdb import DuckDBEngine

_EPOCH_SECONDS = (3e8, 4.2e9)  # 1979 to 2103
_SERIAL_DAYS = (10_000, 75_000)  # 1927 to 2105
_NO_MOMENT = {Meaning.IDENTIFIER, Meaning.DURATION, Meaning.ELAPSED, Meaning.AGGREGATE}


def numeric_time(
    engine: "DuckDBEngine",
    relation: str,
    file: str,
    name: str,
    reading: Reading,
    settings: CsvSettings,
    skipped: list[Skipped],
) -> Reading | None:
    if reading.type not in ("INTEGER", "BIGINT", "DOUBLE") or match_name(name, settings.text):
        return None
    value = reading.sql
    if match_name(name, settings.serial_dates):
        if reading.type != "DOUBLE":
            return Reading("DATE", f"DATE '1899-12-30' + CAST({value} AS INTEGER)")
        return Reading("TIMESTAMP", f"TIMESTAMP '1899-12-30' + to_seconds(round({value} * 86400))")
    said = Vocabulary.default().meanings(name)
    if not said & {Meaning.TIME, Meaning.CREATION, Meaning.UPDATE} or said & _NO_MOMENT:
        return None
    digits = f"CAST(TRY_CAST({value} AS BIGINT) AS VARCHAR)"
    day = f"CAST(try_strptime({digits}, '%Y%m%d') AS DATE)"
    low, middle, high, all_days = engine.row(
        f"SELECT MIN({value}), APPROX_QUANTILE({value}, 0.5), MAX({value}), "
        f"COUNT({day}) = COUNT({value}) FROM {relation}"
    )
    if low is None:
        return None
    if all_days and low >= 1900_01_01 and high <= 2100_12_31:
        return Reading("DATE", day)
    for per_second in (1, 10**3, 10**6, 10**9):
        first, last = (bound * per_second for bound in _EPOCH_SECONDS)
        if first <= low and high <= last:
            micros = f"CAST(CAST({value} AS DOUBLE) * {10**6 / per_second} AS BIGINT)"
            return Reading("TIMESTAMP", f"make_timestamp({micros})")
    what = f"the times in {name} of {file}"
    if _SERIAL_DAYS[0] <= low and high <= _SERIAL_DAYS[1]:
        why = "if these numbers are spreadsheet dates, list the column under [csv] as serial_dates"
        skipped.append(Skipped(what, why))
    elif middle >= 1900_01_01:
        skipped.append(Skipped(what, "not all its numbers are times; write them as YYYY-MM-DD"))
    return None
