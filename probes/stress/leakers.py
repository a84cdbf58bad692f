"""Twenty target-derived columns. The paper does not list its own, so these designs are ours.

Each is SQL over the terms below. On the target's row they speak of its label; farther away, of the
mean label of the predictions that a row is linked with.

    y       the label as a number: an amount, or the index of a class
    sd      its standard deviation
    grade   its class, or which fifth of the amounts it is in
    high    whether it is the rarer common class, or above the median
    noise   a standard normal draw
    chance  a uniform draw from 0 to 1
    t       the prediction time, in microseconds
"""

from dataclasses import dataclass
from typing import Literal

from schemalint.engines.sql import DAY
from schemalint.model.schema import ValueKind


@dataclass(frozen=True)
class Design:
    name: str  # of the column: some telling, some innocent
    description: str
    sql: str
    fidelity: Literal["exact", "noisy"] = "exact"
    kind: ValueKind = ValueKind.DECIMAL
    hops: int = 0
    matched: bool = False  # one of the three that are comparable across distances


def _comparable(hops: int, names: tuple[str, str, str]) -> tuple[Design, ...]:
    what = "the mean label" if hops else "the label"
    designs: list[tuple[str, str, Literal["exact", "noisy"]]] = [
        (what, "{y}", "exact"),
        (f"{what} with noise of 0.5 sd", "{y} + 0.5 * {sd} * {noise}", "noisy"),
        (f"{what}, empty on half the rows", "CASE WHEN {chance} < 0.5 THEN {y} END", "exact"),
    ]
    return tuple(
        Design(name, *design, hops=hops, matched=True)
        for name, design in zip(names, designs, strict=True)
    )


_GRADE_TEXT = "CAST(CAST({grade} AS INTEGER) AS TEXT)"

DESIGNS: tuple[Design, ...] = (
    *_comparable(0, ("final_outcome", "review_score", "aux_value")),
    Design("signal_index", "the label with noise of 1 sd", "{y} + {sd} * {noise}", "noisy"),
    Design("survey_result", "the label with noise of 2 sd", "{y} + 2 * {sd} * {noise}", "noisy"),
    Design("adjustment", "the label, reversed and in other units", "100 - 7.5 * {y}"),
    Design(
        "spot_check", "the label, on a tenth of the rows", "CASE WHEN {chance} < 0.1 THEN {y} END"
    ),
    Design("is_success", "whether the label is high", "CASE WHEN {high} THEN 1 ELSE 0 END"),
    Design(
        "flag_b",
        "whether the label is high, wrong on a tenth of the rows",
        "CASE WHEN ({high}) = ({chance} >= 0.1) THEN 1 ELSE 0 END",
        "noisy",
    ),
    Design("segment", "the label as a category", f"'group ' || {_GRADE_TEXT}", kind=ValueKind.TEXT),
    Design(
        "outcome_class",
        "the label as a category, replaced on a third of the rows",
        f"CASE WHEN {{chance}} < 0.33 THEN 'other' ELSE 'class ' || {_GRADE_TEXT} END",
        "noisy",
        ValueKind.TEXT,
    ),
    Design(
        "remark",
        "free text that says whether the label is high",
        "'case ' || CAST(CAST({chance} * 1000000 AS INTEGER) AS TEXT) || "
        "CASE WHEN {high} THEN ' was upheld' ELSE ' was dismissed' END",
        kind=ValueKind.TEXT,
    ),
    Design(
        "closed_at",
        "a time whose distance from the prediction grows with the label",
        f"MAKE_TIMESTAMP(CAST({{t}} + (1 + 3 * {{grade}} + {{chance}}) * {DAY} AS BIGINT))",
        kind=ValueKind.TIMESTAMP,
    ),
    Design(
        "reference",
        "a number that is null unless the label is high",
        "CASE WHEN {high} THEN {chance} END",
    ),
    *_comparable(1, ("outcome_rate", "profile_score", "attribute_7")),
    *_comparable(2, ("group_outcome", "region_index", "attribute_12")),
)
