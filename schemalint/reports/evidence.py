"""A finding's evidence: each sentence, with its counts, an offending key and its SQL below it."""

from collections.abc import Sequence

from schemalint.model.finding import Evidence
from schemalint.reports.page import INDENT, LABEL_WIDTH, Page

_MARGIN = INDENT + LABEL_WIDTH + INDENT


def write_evidence(page: Page, evidence: Sequence[Evidence], *, show_sql: bool) -> None:
    for index, item in enumerate(evidence):
        page.field("" if index else "Evidence", item.summary, (f" ({item.basis})", "dim"))
        counts = [f"{split} {hit:,} of {of:,}" for split, (hit, of) in item.counts.items()]
        if counts:
            page.line(("; ".join(counts), "dim"), indent=_MARGIN)
        if item.example:
            page.line((f"for example {item.example}", "dim"), indent=_MARGIN)
        if show_sql and item.sql:
            for line in f"{item.sql};".split("\n"):
                page.verbatim(line.rstrip("\r").expandtabs())
