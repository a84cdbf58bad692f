"""The kind of value that a declared type holds, whichever engine named the type."""

import re
from functools import cache

from schemalint.model.schema import ValueKind

_PATTERNS = {
    ValueKind.BOOLEAN: r"bool|boolean|logical",
    ValueKind.INTEGER: (
        r"u?(tiny|small|medium|big|huge|byte|var)?int(eger|\d*)|(small|big)?serial\d?"
        r"|long|short|byte|year|bignum"
    ),
    ValueKind.DECIMAL: (
        r"(big)?(decimal|numeric)\d*|dec|fixed|number|real|(binary_)?(float\d*|double)"
        r"|(small)?money"
    ),
    ValueKind.DATE: r"date(32)?",
    ValueKind.TIMESTAMP: r"timestamp\w*|(small)?datetime\w*",
    ValueKind.TEXT: (
        r"n?(var|bp)?char(acter)?2?|(n|ci|tiny|medium|long)?text|n?clob|string|enum|set|name"
        r"|sysname|uuid|uniqueidentifier|inet|cidr"
    ),
}
_ARGUMENTS = re.compile(r"\(.*\)", re.DOTALL)
_COLLECTION = re.compile(r"\[\d*\]|\barray\b|<")
_LEADING_MODIFIERS = {"unsigned", "signed", "big", "national", "native", "varying", "pg_catalog"}
_ONE_BIT = re.compile(r"bit(\(1\))?|tinyint\(1\)( unsigned)?")
_WHOLE_NUMBER = re.compile(r"(number|numeric|decimal)\((\d+|\*)(, ?0)?\)")


@cache
def value_kind(declared_type: str) -> ValueKind:
    """OTHER for collections, binary values, times of day and names that no engine has built in."""
    name = re.sub(
        r"[\"`]|^\[|(?<=[a-z])\]|(?<=[a-z]\d)\]|\s+(?=\()", "", declared_type.strip().lower()
    )
    if _ONE_BIT.fullmatch(name):
        return ValueKind.BOOLEAN
    if _WHOLE_NUMBER.fullmatch(name):
        return ValueKind.INTEGER
    name = _ARGUMENTS.sub(" ", name)
    words = [word for word in re.findall(r"\w+", name) if word not in _LEADING_MODIFIERS]
    if not words or _COLLECTION.search(name) or words[:2] == ["long", "raw"]:
        return ValueKind.OTHER
    for kind, pattern in _PATTERNS.items():
        if re.fullmatch(pattern, words[0]):
            return kind
    return ValueKind.OTHER
