"""The rule reference: `python -m schemalint.pipeline.reference > docs/rules.md`."""

import re

from schemalint.pipeline.manuals import manuals
from schemalint.probes.evidence import CHECKS

_INTRODUCTION = """\
<!-- Generated from docstrings: python -m schemalint.pipeline.reference > docs/rules.md -->

# Rules

Rules that read the schema run in `check` and `audit`; those that read rows run in `audit` alone.
`schemalint explain RULE` prints the same text. No rule flags a column that is declared known, or
that the model does not read.

| Severity | Meaning |
|---|---|
| error | Shown by a declaration, by lineage or by the rows. |
| warning | Likely, from structure, names or a statistic. |
| note | Worth a look; does not fail a run. |

Names and comments are read in English, German, Spanish, French and Portuguese, in any casing, run
together or abbreviated. A language's words count only in a schema that is written in it.

To add a rule from another package, name a module in the `schemalint.rules` entry point group. It
needs a `NAME`, a docstring, and a function `check(context)` that yields findings, as the modules
in `rules/catalogue/` have.
"""


def reference_page() -> str:
    rows = [
        f"| [{name}](#{name}) | {'rows' if name in CHECKS else 'schema'} | {text.splitlines()[0]} |"
        for name, text in manuals().items()
    ]
    index = "\n".join(["| Rule | Reads | Finds |", "|---|---|---|", *rows, ""])
    sections = [
        f"## {name}\n\n{re.sub(r'(?m)^#', '##', text)}\n" for name, text in manuals().items()
    ]
    return "\n".join([_INTRODUCTION, index, *sections])


if __name__ == "__main__":
    print(reference_page(), end="")
