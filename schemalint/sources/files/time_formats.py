"""Times that a program wrote, all in one format. `strptime` reads them a hundred times faster
than the patterns that allow each value a spelling of its own."""

import re
from itertools import product
from typing import NamedTuple

from schemalint.engines.sql import literal
from schemalint.sources.files.settings import DateOrder
from schemalint.sources.files.spellings import Reading

ANY_ORDER = ""
# A slash stands for any one separator. The patterns are stricter than strptime, whose %Y takes 24.
_DAYS: dict[str, dict[str, str]] = {
    r"\d\d?/\d\d?/\d{4}": {DateOrder.DAY: "%d/%m/%Y", DateOrder.MONTH: "%m/%d/%Y"},
    r"\d{4}/\d\d?/\d\d?": {ANY_ORDER: "%Y/%m/%d"},
    r"\d\d?/[A-Za-z]{3}/\d{4}": {ANY_ORDER: "%d/%b/%Y"},
}
_CLOCKS = {
    "": "",
    r" \d\d?:\d\d": " %H:%M",
    r" \d\d?:\d\d:\d\d": " %H:%M:%S",
    r" \d\d?:\d\d [AaPp][Mm]": " %I:%M %p",
    r" \d\d?:\d\d:\d\d [AaPp][Mm]": " %I:%M:%S %p",
}


class TimeFormat(NamedTuple):
    pattern: str
    days: dict[str, str]  # by the order of day and month that each assumes
    clock: str

    def read(self, value: str, order: str, zone: str | None) -> Reading:
        local = f"try_strptime({value}, {literal(self.days[order] + self.clock)})"
        if not self.clock:
            return Reading("DATE", f"CAST({local} AS DATE)")
        utc = f"CAST(timezone({literal(zone)}, {local}) AS TIMESTAMP)" if zone else local
        return Reading("TIMESTAMP", utc)


def format_of(value: str, stated: DateOrder | None) -> TimeFormat | None:
    for day, mark, clock in product(_DAYS, "/-.", _CLOCKS):
        pattern = day.replace("/", f"[{mark}]") + clock
        if re.fullmatch(pattern, value):
            days = {
                order: spelled.replace("/", mark)
                for order, spelled in _DAYS[day].items()
                if not stated or order in (stated, ANY_ORDER)
            }
            return TimeFormat(pattern, days, _CLOCKS[clock]) if days else None
    return None
