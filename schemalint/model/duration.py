"""Spans of time as people and pandas write them: "30 days", "12h", "7 days 00:00:00"."""

import re
from datetime import timedelta

_UNITS = {
    "weeks": ("w", "week"),
    "days": ("d", "day"),
    "hours": ("h", "hr", "hour"),
    "minutes": ("m", "min", "minute"),
    "seconds": ("s", "sec", "second"),
}
_UNIT_OF = {
    spelling: unit for unit, names in _UNITS.items() for n in names for spelling in (n, f"{n}s")
}
del _UNIT_OF["ms"]
_PART = r"(\d+(?:\.\d+)?)\s*([a-z]+)[\s,]*"
_DURATION = re.compile(rf"(?P<parts>(?:{_PART})*)(?:(?P<h>\d+):(?P<m>\d\d):(?P<s>\d\d))?")


def parse_duration(text: str) -> timedelta:
    """A positive span. Months and years are refused, having no fixed length."""
    match = _DURATION.fullmatch(text.strip().lower())
    parts = re.findall(_PART, match["parts"]) if match else []
    if match and all(unit in _UNIT_OF for _, unit in parts):
        hours, minutes, seconds = (int(match[name] or 0) for name in "hms")
        span = timedelta(hours=hours, minutes=minutes, seconds=seconds)
        span += sum((timedelta(**{_UNIT_OF[u]: float(n)}) for n, u in parts), timedelta())
        if span:
            return span
    raise ValueError(f'"{text}" is not a span of weeks, days, hours, minutes or seconds')
