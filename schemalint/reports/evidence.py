"""A finding's evidence: each sentence, with its counts, an offending key and its SQL below it."""

import re
from collections.abc import Sequence

from schemalint.model.finding import Evidence
from schemalint.reports.page import INDENT, LABEL_WIDTH, Page

_MARGIN = INDENT + LABEL_WIDTH + INDENT
# GitHub Actions obeys a line of its log that starts with ::, and a name can hold one.
_LINE_BREAK = re.compile(r"\n(?![^\S\n]*::)")


def write_evidence(page: Page, evidence: Sequence[Evidence], *, show_sql: bool) -> None:
    for index, item in enumerate(evidence):
        page.field("" if index else "Evidence", item.summary, (f" ({item.basis})", "dim"))
        counts = [f"{split} {hit:,} of {of:,}" for split, (hit, of) in item.counts.items()]
        if counts:
            page.line(("; ".join(counts), "dim"), indent=_MARGIN)
        if item.example:
            page.line((f"for example {item.example}", "dim"), indent=_MARGIN)
        if show_sql and item.sql:
            for line in _LINE_BREAK.split(f"{item.sql};"):
                page.verbatim(line.rstrip("\r").expandtabs())
