"""Static rules: a schema and a task in, findings out. No rule reads a row.

A rule is a module in `catalogue/`; `reasoning/` holds what the rules share.
"""

from schemalint.rules.registry import manuals, run_rules
from schemalint.rules.schema_survey import survey

__all__ = ["manuals", "run_rules", "survey"]
