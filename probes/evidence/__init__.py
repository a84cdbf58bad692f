"""Evidence from the rows: one check a file, each with its manual in its docstring.

This module stays light, because `check` and `explain` list the checks without the extra.
"""

from pathlib import Path

# In the order they run: later checks build on what earlier ones have shown.
CHECKS = (
    "changed-cell",
    "label-rerun",
    "label-split-overlap",
    "late-value",
    "late-key",
    "coarse-clock",
    "recomputed-aggregate",
    "target-form",
    "sibling-order",
    "linked-rows",
    "noise-ceiling",
    "availability-gap",
    "survivor-fill",
    "measured-outcome",
    "tied-rows",
    "company",
    "lone-predictor",
)

# Checks that report under the names of the static rules that they prove.
PROVES = {
    "label-rerun": ("label-unbounded-lookback", "label-entity-unbounded", "label-window-overrun"),
}


def module_name(check: str) -> str:
    return f"{__name__}.checks.{check.replace('-', '_')}"


def manuals() -> dict[str, str]:
    """Each check's manual in Markdown, read without importing it."""
    import ast

    folder = Path(__file__).parent / "checks"
    sources = {check: folder / f"{check.replace('-', '_')}.py" for check in CHECKS}
    return {c: ast.get_docstring(ast.parse(path.read_bytes())) or "" for c, path in sources.items()}
