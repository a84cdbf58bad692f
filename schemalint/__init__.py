"""Find target leakage in relational databases.

    report = schemalint.audit({"orders": orders, "users": users}, target="orders.returned")
    report.assert_clean()

`check` reads the schema, `audit` the rows too, and `stress` plants leaks to measure their effect.
`fix` writes a repaired copy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from schemalint.api.auditing import audit
    from schemalint.api.checking import check, read_schema
    from schemalint.api.repair import Repair, fix
    from schemalint.api.results import Report, Schema
    from schemalint.api.setup import Setup, init
    from schemalint.api.stressing import stress
    from schemalint.api.study import Study
    from schemalint.errors import (
        ConfigError,
        DataError,
        MissingExtraError,
        QueryError,
        SchemalintError,
        SourceError,
    )
    from schemalint.model.finding import Finding, Severity
    from schemalint.model.schema import ColumnRef

__all__ = [
    "ColumnRef",
    "ConfigError",
    "DataError",
    "Finding",
    "MissingExtraError",
    "QueryError",
    "Repair",
    "Report",
    "Schema",
    "SchemalintError",
    "Setup",
    "Severity",
    "SourceError",
    "Study",
    "audit",
    "check",
    "fix",
    "init",
    "read_schema",
    "stress",
]

_MODULES = {
    "api.auditing": ("audit",),
    "api.checking": ("check", "read_schema"),
    "api.repair": ("Repair", "fix"),
    "api.results": ("Report", "Schema"),
    "api.setup": ("Setup", "init"),
    "api.stressing": ("stress",),
    "api.study": ("Study",),
    "errors": tuple(name for name in __all__ if name.endswith("Error")),
    "model.finding": ("Finding", "Severity"),
    "model.schema": ("ColumnRef",),
}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name):
        """Import on first use, so that the command line starts at once."""
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
