"""The ways that numbers, truth values and times are written, as SQL over a text value."""

from typing import NamedTuple

from schemalint.engines.sql import literal
from schemalint.sources.files.settings import DateOrder

MISSING_TEXT = ("", "\\N", "NULL")  # in text, NA can be a country and None a category
MISSING = (
    *MISSING_TEXT,
    *("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "null", "None", "-", "?"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
    *("0000-00-00", "0000-00-00 00:00:00"),
)

UNIT = "[$€£¥₹%]"
_ISO_DAY = r"\d{4}-\d\d-\d\d"
_HMS = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
_ZONE = r"Z|UTC|GMT|[-+]\d\d(?::?\d\d)?"
_CLOCK = rf"(?:T|,? +(?:at )?)({_HMS})[\s\pZ]?([AaPp][Mm])? ?({_ZONE})?$"
# The blocks that hold letters. With \pL, the pattern below takes 30 ms to compile in each query.
_LETTER = r"(?-i:[a-zA-Z\xc0-\x{1fff}\x{3040}-\x{d7ff}])"
_MONTH = rf"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]){_LETTER}{{0,6}}"
# Wider than what can be read, so that the rest is reported.
_LIKE_TIME = (
    rf"(?i)({_LETTER}{{2,9}},? )?"
    r"(\d{4}[-/.年] ?\d\d?[-/.月] ?\d\d?日?|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}"
    r"|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d|(19|20)\d\d[-/](0\d|1[012]|W\d\d|Q\d)"
    rf"|\d\d?(st|nd|rd|th|\.)?[- /]?({_MONTH}[-., /]*\d\d(\d\d)?"
    rf"|(de )?{_LETTER}{{3,10}}\.? (de )?(19|20)\d\d)"
    rf"|{_MONTH}\.?[- ]+\d\d?{_LETTER}{{0,2}},?[- ]\d\d(\d\d)?|{_MONTH} +\d\d?|\d{{8}}T\d{{4,6}}Z?)"
    r"([ T,_:]+(at )?\d\d?[:.h]\d\d.{0,30})?"
)


class Reading(NamedTuple):
    type: str
    sql: str
    is_slow: bool = False  # too slow to repeat in each query


class Spelling(NamedTuple):
    """A form that DuckDB casts as it is. TRY_CAST alone would round 5.7 and take 007 for 7."""

    type: str
    pattern: str

    def read(self, value: str) -> Reading:
        return Reading(self.type, f"TRY_CAST({value} AS {self.type})")

    def fits(self, value: str) -> str:
        cast = self.read(value).sql
        return f"CASE WHEN {matches(value, self.pattern)} THEN {cast} IS NOT NULL ELSE false END"


INTEGER = Spelling("BIGINT", r"[-+]?(0|[1-9]\d*)")
DECIMAL = Spelling(
    "DOUBLE", r"[-+]?(((0|[1-9]\d{0,17})(\.\d*)?|\.\d+)([eE][-+]?\d+)?|(?i:inf(inity)?))"
)
BOOLEAN = Spelling("BOOLEAN", "(?i)true|false")
DATE = Spelling("DATE", _ISO_DAY)
TIMESTAMP = Spelling("TIMESTAMP", rf"{_ISO_DAY}([ T]{_HMS})?")
ZONED = Spelling("TIMESTAMPTZ", rf"{_ISO_DAY}[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d(:\d\d)?)")
PLAIN = (INTEGER, DECIMAL, BOOLEAN, DATE, TIMESTAMP)


def matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, {literal(pattern)})"


def looks_like_time(value: str) -> str:
    return matches(value, _LIKE_TIME)


def looks_like_number(value: str) -> str:
    return matches(value, r"\PL*\pN\PL*([eE][-+]?\d+)?")


def number(value: str, decimal: str) -> str:
    """The value as text that casts to a number, or null if it is none with that decimal mark."""
    ascii_marks = f"translate({value}, '\u2212\u00a0\u202f\u2019', '-  ''')"
    bare = f"TRIM(regexp_replace({ascii_marks}, '{UNIT}', ''))"
    signed = rf"regexp_replace({bare}, '^\((.*)\)$|^(.*)-$', '-\1\2')"
    groups = "., '".replace(decimal, "")
    whole = rf"(0|[1-9]\d{{0,17}}|[1-9]\d?\d?([{groups}]\d{{3}}){{1,5}})"
    pattern = rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"
    plain = f"translate({signed}, {literal(decimal + groups)}, '.')"
    return f"CASE WHEN {matches(signed, pattern)} THEN {plain} END"


def clock_part(value: str, part: int) -> str:
    """1 is the time of day, 2 is AM or PM, and 3 is the zone. Empty where there is none."""
    return f"regexp_extract({value}, {literal(_CLOCK)}, {part})"


def day(value: str, order: DateOrder) -> str:
    text = f"regexp_replace({value}, {literal(_CLOCK)}, '')"
    text = rf"regexp_replace({text}, '(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ', '')"
    text = (
        rf"regexp_replace({text}, '(\d)(?:st|nd|rd|th)?[-/., ]+|([a-zA-Z])[-/., ]+', '\1\2/', 'g')"
    )
    first_two = "%m/%d" if order is DateOrder.MONTH else "%d/%m"
    named = ("%d/%b/", "%d/%B/", "%b/%d/", "%B/%d/", "%d%b")
    formats = {
        r"\d{4}/\w+/\d\d?": ["%Y/%m/%d", "%Y/%b/%d"],
        r"\d\d?/\d\d?/\d{4}": [f"{first_two}/%Y"],
        r"\d\d?/\d\d?/\d\d": ["%y/%m/%d" if order is DateOrder.YEAR else f"{first_two}/%y"],
        r".*\D\d{4}": [f"{start}%Y" for start in named],
        r".*\D\d\d": [f"{start}%y" for start in named],
    }
    if order is DateOrder.YEAR:
        del formats[r"\d\d?/\d\d?/\d{4}"]
    cases = " ".join(
        f"WHEN {matches(text, pattern)} THEN try_strptime({text}, {spelled})"
        for pattern, spelled in formats.items()
    )
    return f"CAST(CASE {cases} END AS DATE)"


def moment(value: str, order: DateOrder, zone: str | None) -> str:
    """The time in UTC. One without an offset is in `zone`."""
    hms, half, offset = (clock_part(value, part) for part in (1, 2, 3))
    clock = f"TRY_CAST(COALESCE(NULLIF({hms}, ''), '00:00') AS TIME)"
    hours = (
        f"CASE upper({half}) WHEN 'PM' THEN IF(hour({clock}) < 12, 12, 0) "
        f"WHEN 'AM' THEN IF(hour({clock}) = 12, -12, 0) ELSE 0 END"
    )
    local = f"({day(value, order)} + {clock} + to_hours({hours}))"
    suffix = f"regexp_replace({offset}, 'UTC|GMT', 'Z')"
    stated = f"TRY_CAST(CAST({local} AS VARCHAR) || {suffix} AS TIMESTAMPTZ)"
    assumed = f"timezone({literal(zone or 'UTC')}, {local})"
    return f"CAST(IF({offset} = '', {assumed}, {stated}) AS TIMESTAMP)"
