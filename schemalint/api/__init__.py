"""The functions behind the commands. Their keywords are the command line's options."""

from typing import TYPE_CHECKING

import schemalint
from schemalint.pipeline.manuals import manuals

__all__ = ["audit", "check", "fix", "init", "manuals", "read_schema", "stress"]

if TYPE_CHECKING:
    from schemalint import audit, check, fix, init, read_schema, stress
else:

    def __getattr__(name):
        """A command imports only its own function."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(schemalint, name)
