"""Which dialect a script is in, and how that dialect quotes and comments."""

import re
from collections.abc import Sequence
from functools import cache

from sqlglot.dialects import DIALECT_MODULE_NAMES

from schemalint.errors import ConfigError, suggestion

_ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql", "sqlserver": "tsql"}
_BACKSLASH_ESCAPES = {"mysql", "bigquery", "snowflake", "spark", "databricks", "hive", "clickhouse"}
DOLLAR_QUOTES = {"postgres", "redshift", "snowflake", "duckdb", "databricks"}
NESTED_COMMENTS = {"postgres", "tsql"}
DOLLAR_TAG = r"(?<![\w$])\$(?:[^\W\d]\w*)?\$"
_SAMPLE_LENGTH = 50_000

# Lower-case patterns that few other dialects accept. The first dialect wins a tie.
_SIGNS = {
    "postgres": r"serial\b timestamptz jsonb\b plpgsql pg_catalog search_path owner\sto\b bytea\b"
    r" create\sextension alter\stable\sonly nextval\(' ::\w character\svarying \sstdin; as\senum"
    r" with(out)?\stime\szone comment\son\s text\[\]",
    "mysql": r"auto_increment engine\s*= /\*!\d charset\b \sunsigned\b delimiter\s ` tinyint\(1"
    r" on\supdate\scurrent_timestamp \senum\s?\(' \scomment\s' longtext\b",
    "sqlite": r"autoincrement\b key\sautoincrement pragma\s without\srowid sqlite_"
    r" datetime\('now strftime\("
    r" julianday\( \)\s*strict\b \n\s*\[\w+\]\s+integer\b",
    "tsql": r"\ngo\s*\n dbo\]?\. clustered\b datetime2 uniqueidentifier getdate\( \(max\)"
    r" \sidentity\s?\(\d set\sansi_ \spersisted\b \n\s*\[\w+\]\s+\[?(int|nvarchar)\b",
    "oracle": r"varchar2 \snumber\( sysdate\b systimestamp \n/\s*\n \sn?clob\b pctfree \nrem\s",
    "snowflake": r"timestamp_[nl]?tz \svariant\b transient\stable \snumber\(38 use\swarehouse"
    r" or\sreplace\stable",
    "bigquery": r"\sint64\b \sfloat64\b \soptions\s?\( `[\w-]+\.[\w.]+` \sstring\b not\senforced",
    "redshift": r"distkey\b sortkey\b diststyle\b \sencode\s(az64|zstd|lzo|raw)",
    "spark": r"using\s(delta|parquet|iceberg) tblproperties partitioned\sby stored\sas\s \sstring\b"
    r" \scomment\s'",
    "duckdb": r"hugeint\b \su(big|small|tiny)int\b read_(csv|parquet) create\smacro \sstruct\(",
}


def known_dialect(name: str) -> str:
    """sqlglot's name for the dialect that a user asked for."""
    dialect = _ALIASES.get(name.lower(), name.lower())
    if dialect not in DIALECT_MODULE_NAMES:
        known = [*_SIGNS, *sorted(DIALECT_MODULE_NAMES)]
        raise ConfigError(f"There is no SQL dialect {name}. {suggestion(name, known)}")
    return dialect


def infer_dialect(texts: Sequence[str]) -> str:
    """The dialect with the most distinct signs outside comments and strings."""
    sample = "\n".join(text[:_SAMPLE_LENGTH] for text in texts)[: 2 * _SAMPLE_LENGTH].lower()
    sample = re.sub(
        r"--.*|/\*(?!!)[\s\S]*?(?:\*/|\Z)|'(?!now')[^'\n]*'",
        lambda match: "''" if match[0][0] == "'" else "",
        sample + "\n",
    )
    return max(
        _SIGNS, key=lambda name: sum(bool(re.search(s, sample)) for s in _SIGNS[name].split())
    )


@cache
def lexicon(dialect: str) -> re.Pattern[str]:
    """Matches each comment (as the group `comment`), string and quoted name."""
    comments = [r"--[^\n]*", r"/\*[\s\S]*?\*/"]
    if dialect in NESTED_COMMENTS:
        comments.insert(0, r"/\*(?:[^*/]++|/\*[\s\S]*?(?:\*/|\Z)|\*(?!/)|/)*+\*/")
    if dialect in ("mysql", "bigquery"):
        comments.append(r"#[^\n]*")
    if dialect == "snowflake":
        comments.append(r"//[^\n]*")
    escaped = r"'(?:[^'\\]++|\\[\s\S]|'')*+'"
    if dialect in _BACKSLASH_ESCAPES:
        quotes = [escaped, escaped.replace("'", '"')]
    else:
        quotes = [rf"(?<=\b[eE]){escaped}", r"'(?:[^']++|'')*+'", r'"(?:[^"]++|"")*+"']
    quotes.append(r"`(?:[^`]++|``)*+`")
    if dialect in ("tsql", "sqlite"):
        quotes.append(r"\[(?:[^\]\n]{1,128}+|\]\]){0,16}+\]")
    if dialect in DOLLAR_QUOTES:
        quotes.append(rf"(?P<tag>{DOLLAR_TAG})[\s\S]*?(?P=tag)")
    return re.compile(rf"(?=[-/#'\"`\[$])(?:(?P<comment>{'|'.join(comments)})|{'|'.join(quotes)})")
