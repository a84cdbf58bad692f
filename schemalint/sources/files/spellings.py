"""The ways that numbers, truth values and times are written in text files."""

from dataclasses import dataclass

from schemalint.engines.sql import literal

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N")

_ISO_DAY = r"\d{4}[-/]\d\d?[-/]\d\d?"
_CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ANY_ORDER_DAY = r"\d\d?[-/.]\d\d?[-/.]\d{4}"


@dataclass(frozen=True)
class Spelling:
    type: str
    pattern: str  # TRY_CAST alone would round 5.7 and take 007 for 7
    conversion: str = "{}"  # SQL from the text to something that casts to `type`
    date_order: str | None = None

    def read(self, value: str) -> str:
        return f"TRY_CAST({self.conversion.replace('{}', value)} AS {self.type})"

    def fits(self, value: str) -> str:
        return (
            f"CASE WHEN regexp_full_match({value}, {literal(self.pattern)}) "
            f"THEN {self.read(value)} IS NOT NULL ELSE false END"
        )


def _ordered_dates(order: str, day: str) -> tuple[Spelling, Spelling]:
    formats = ", ".join(literal(day + clock) for clock in ("", " %H:%M", " %H:%M:%S"))
    conversion = f"try_strptime(translate({{}}, '-.', '//'), [{formats}])"
    return (
        Spelling("DATE", _ANY_ORDER_DAY, conversion, order),
        Spelling("TIMESTAMP", f"{_ANY_ORDER_DAY}( {_CLOCK})?", conversion, order),
    )


TEXT = Spelling("VARCHAR", ".*")

# The first that fits a whole column is taken.
SPELLINGS = (
    Spelling("BIGINT", r"[-+]?(0|[1-9]\d*)"),
    Spelling("DOUBLE", r"[-+]?(((0|[1-9]\d{0,17})(\.\d*)?|\.\d+)([eE][-+]?\d+)?|[iI]nf)"),
    Spelling("BOOLEAN", "(?i)true|false"),
    Spelling("DATE", _ISO_DAY),
    Spelling(
        "TIMESTAMP",
        rf"{_ISO_DAY}([ T]{_CLOCK}(Z| UTC|[-+]\d\d(:?\d\d)?)?)?",
        "TRY_CAST({} AS TIMESTAMPTZ)",
    ),
    *_ordered_dates("day-first", "%d/%m/%Y"),
    *_ordered_dates("month-first", "%m/%d/%Y"),
)
