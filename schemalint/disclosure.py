"""Keep passwords and the values of cells out of what is printed."""

import re

# Follows each constant in our SQL that came from the rows. Such SQL is shown only on request.
CELL_MARK = "/* cell value */"

_URL_PASSWORD = re.compile(r"(://[^\s:/]*:)[^\n]+@")
_SECRET_PARAMETER = re.compile(
    r"([?&;]\w*(?:pass|pwd|secret|token|key|credential|odbc_connect)\w*=)[^&\s]+", re.IGNORECASE
)
# How DuckDB, SQLite, PostgreSQL, MySQL and Spark complain of a value, rather than of a name.
_ABOUT_A_VALUE = re.compile(
    r"Conversion Error|Out of Range|Invalid Input Error(?!.*(?:file\b|CSV|option))|JSON path|"
    r"invalid input (?:syntax|value)|invalid value|incorrect \w+ value|CAST_|CANNOT_PARSE_",
    re.IGNORECASE,
)
_VALUE = re.compile(r"""["'].*["']|["'].*|(?<=: )[^:]*$|\b\d[\d.]*""", re.DOTALL)
_KIND = re.compile(r"[\w ]* Error: ")
_COLUMN = re.compile(r" when casting from source column [^\n]*\Z")


def without_passwords(text: str) -> str:
    """For a message from a library, which may quote a URL."""
    return _URL_PASSWORD.sub(r"\1***@", _SECRET_PARAMETER.sub(r"\1***", text))


def without_cells(message: str) -> str:
    """An engine's error without the values that it quotes."""
    first_line = message.partition("\n")[0]
    if not _ABOUT_A_VALUE.search(first_line):
        return message
    kind = found[0] if (found := _KIND.match(first_line)) else ""
    column = found[0] if (found := _COLUMN.search(message)) else ""
    complaint = first_line.removeprefix(kind).removesuffix(column)
    return kind + _VALUE.sub("<value>", complaint) + column
