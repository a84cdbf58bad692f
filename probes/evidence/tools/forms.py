"""Exact relations between one column and the label, found on the sample and stated in SQL."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from schemalint.probes.cells import Floats
from schemalint.probes.evidence.tools.statistics import at_most, best_cut, codes, mapping, minority
from schemalint.probes.evidence.tools.tally import constant

MOST_LEVELS = 60
_MOST_BANDS = 12
_MOST_WORDS = 10
_WORD = re.compile(r"[^\W\d_]{3,}")
_EXACT = 0.01  # the share of a blind guess's errors that may remain
# The share that an honest predictor is assumed to leave. Few are the label's very twin.
_HONEST, _HONEST_TWIN = 0.25, 0.5


@dataclass(frozen=True)
class Side:
    """A column or the label, on the sample and in SQL."""

    values: Floats
    sql: str
    texts: list[str] | None = None
    is_ordered: bool = True

    def equals(self, value: float) -> str:
        if np.isnan(value):
            return f"{self.sql} IS NULL"
        return f"{self.sql} = {constant(self.texts[int(value)] if self.texts else value)}"

    def null_pattern(self) -> "Side":
        sql = f"CASE WHEN {self.sql} IS NULL THEN 1 ELSE 0 END"
        return Side(np.isnan(self.values).astype(float), sql, is_ordered=False)

    def words(self) -> Iterator["Side"]:
        """For free text: whether a cell holds each of the words that split the rows most evenly."""
        if self.texts is None or len(self.texts) <= MOST_LEVELS:
            return
        cells = ["" if np.isnan(code) else self.texts[int(code)] for code in self.values]
        counts = Counter(word for text in cells for word in sorted(set(_WORD.findall(text))))
        evenest = sorted(counts, key=lambda word: abs(2 * counts[word] - len(cells)))
        for word in evenest[:_MOST_WORDS]:
            sql = f"CASE WHEN {self.sql} LIKE {constant(f'%{word}%')} THEN 1 ELSE 0 END"
            yield Side(np.array([word in text for text in cells], float), sql, is_ordered=False)


@dataclass(frozen=True)
class Form:
    claim: str  # completes a sentence that starts with the column's name
    holds: str  # SQL
    errors: int
    blind_errors: int  # of a guess that ignores the other side, less what was fitted
    is_identity: bool = False  # the two are the same thing, rather than one settling the other

    def is_exact(self, alpha: float) -> bool:
        if self.blind_errors <= 0 or self.errors > _EXACT * self.blind_errors:
            return False
        honest = _HONEST_TWIN if self.is_identity else _HONEST
        return at_most(self.errors, self.blind_errors, honest) < alpha


def forms(column: Side, label: Side) -> Iterator[Form]:
    """Each way in which the column might be the label, simplest first."""
    x, y = codes(column.values), codes(label.values)
    if len(x[0]) < 2 or len(y[0]) < 2:
        return
    if column.texts is None and label.is_ordered:
        errors = int((column.values != label.values).sum())
        yield Form("equals the label", f"{column.sql} = {label.sql}", errors, minority(y[1]), True)
    if max(len(x[0]), len(y[0])) <= MOST_LEVELS:
        forward = _function(column, label, "settles the label")
        backward = _function(label, column, "is a function of the label")
        errors = max(forward.errors, backward.errors)
        yield Form(
            "maps one-to-one to the label", forward.holds, errors, forward.blind_errors, True
        )
        yield from (forward, backward)
    if len(y[0]) <= _MOST_BANDS and column.is_ordered and not np.isnan(x[0]).any():
        yield _bands(column, label, "gives the label by thresholds")
    if len(x[0]) <= _MOST_BANDS and label.is_ordered:
        yield _bands(label, column, "is the label cut at thresholds", is_cut=True)


def _function(source: Side, target: Side, claim: str) -> Form:
    (inputs, given), (outputs, wanted) = codes(source.values), codes(target.values)
    chosen, errors = mapping(given, wanted)
    pairs = zip(inputs.tolist(), outputs[chosen].tolist(), strict=True)
    holds = " OR ".join(f"({source.equals(a)} AND {target.equals(b)})" for a, b in pairs)
    return Form(claim, f"({holds})", errors, minority(wanted) - len(inputs))


def _bands(ordered: Side, banded: Side, claim: str, *, is_cut: bool = False) -> Form:
    """Each value of one side owns an interval of the other."""
    values, index = codes(banded.values)
    order = np.argsort([np.median(ordered.values[index == code]) for code in range(len(values))])
    band = np.argsort(order)[index]
    cuts = sorted(best_cut(ordered.values, band > place)[0] for place in range(len(values) - 1))
    errors = int((np.searchsorted(cuts, ordered.values) != band).sum())
    if is_cut and _lie_in_troughs(ordered.values, cuts):
        errors = len(band)
    *inner, last = (f"CASE WHEN {banded.equals(values[code])} THEN 1 ELSE 0 END" for code in order)
    cases = (
        f"WHEN {ordered.sql} <= {constant(c)} THEN {own}"
        for c, own in zip(cuts, inner, strict=True)
    )
    return Form(
        claim, f"CASE {' '.join(cases)} ELSE {last} END = 1", errors, minority(index) - len(cuts)
    )


def _lie_in_troughs(values: Floats, cuts: list[float]) -> bool:
    """A cause makes clusters, as a tariff does of prices, while a cut goes through the crowd."""
    distinct = np.unique(values)
    reach = max(5, len(distinct) // 100)
    if len(distinct) < 20 * reach:
        return False
    spans = distinct[2 * reach :] - distinct[: -2 * reach]
    places = np.searchsorted(distinct, cuts) - reach
    before, at, after = (spans.take(places + step * reach, mode="clip") for step in (-4, 0, 4))
    return bool(np.median(at / np.maximum(before, after)) > 2)


def linear_terms(columns: Floats, y: Floats, most: int = 6) -> tuple[list[int], Floats] | None:
    """The few columns that give `y` on nine rows in ten, and their weights with the intercept."""
    if len(y) < 10 * most or len(np.unique(y)) < 10:
        return None
    design = np.column_stack([columns, np.ones(len(y))])
    chosen: list[int] = []
    residual, rest = y - y.mean(), columns - columns.mean(0)
    floor = 1e-9 * np.linalg.norm(rest, axis=0) + 1e-12
    for _ in range(min(2 * most, columns.shape[1])):
        sizes = np.linalg.norm(rest, axis=0)
        best = int((np.abs(residual @ rest) / np.where(sizes > floor, sizes, np.inf)).argmax())
        if sizes[best] <= floor[best]:
            break
        chosen.append(best)
        direction = rest[:, best] / sizes[best]
        residual = residual - direction * (direction @ residual)
        rest = rest - np.outer(direction, direction @ rest)
    if _robust_fit(design[:, [*chosen, -1]], y) is None:
        return None
    for term in reversed(chosen[:]):
        fewer = [other for other in chosen if other != term]
        if _robust_fit(design[:, [*fewer, -1]], y) is not None:
            chosen = fewer
    weights = _robust_fit(design[:, [*chosen, -1]], y)
    return (chosen, weights) if weights is not None and 0 < len(chosen) <= most else None


def linear_tolerance(y: Floats) -> float:
    return 1e-3 * float(np.median(np.abs(y - np.median(y))) or y.std())


def _robust_fit(design: Floats, y: Floats) -> Floats | None:
    kept, scale = np.ones(len(y), bool), np.abs(design).max(0).clip(1e-12)
    for _ in range(4):
        weights: Floats = np.linalg.lstsq(design[kept] / scale, y[kept])[0] / scale
        errors = np.abs(design @ weights - y)
        kept = errors <= np.quantile(errors, 0.85)
    # Rows at the usual value, such as 0, are fitted by any formula that is mostly 0.
    distinct, counts = np.unique(y, return_counts=True)
    close = errors <= linear_tolerance(y)
    return (
        weights if min(close.mean(), close[y != distinct[counts.argmax()]].mean()) >= 0.9 else None
    )
