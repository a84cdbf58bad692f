"""The template environment, in which every value is text unless it is marked as markup."""

import math
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from schemalint import __version__
from schemalint.reports import measurements
from schemalint.reports.summary import subject
from schemalint.reports.text import counted, listed, printable

MISSING = "n/a"


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def score(value: float | None) -> str:
    return MISSING if value is None or not math.isfinite(value) else _typeset(f"{value:z.3f}")


def signed(value: float) -> str:
    return _typeset(measurements.signed(value)) if math.isfinite(value) else MISSING


def percent(share: float | None) -> str:
    return MISSING if share is None or math.isnan(share) else f"{share:.0%}"


def _typeset(number: str) -> str:
    """A hyphen is easily lost beside the ~ that marks a change within noise."""
    return number.replace("-", "\N{MINUS SIGN}")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    for function in (counted, listed, percent, score, signed, subject):
        environment.filters[function.__name__] = function
    environment.filters["number"] = "{:,}".format
    environment.globals["version"] = __version__
    return environment


def _as_text(value: object) -> str:
    """Control characters are written out: some reverse the text that follows them."""
    if isinstance(value, Markup):
        return value
    text = str(value)
    return text if text.isprintable() else printable(text)
