"""The functions behind the commands. Their keywords are the command line's options."""

from schemalint.api.auditing import audit
from schemalint.api.checking import check, read_schema
from schemalint.api.stressing import stress
from schemalint.pipeline.manuals import manuals

__all__ = ["audit", "check", "manuals", "read_schema", "stress"]
