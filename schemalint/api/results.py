"""What `check`, `audit` and `read_schema` return. Each format is imported when it is asked for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

from schemalint.api.views import Result, saved
from schemalint.model import report, schema
from schemalint.project import FilePath
from schemalint.reports.summary import headline

if TYPE_CHECKING:
    from schemalint.reports.frames import Records


class Report(Result, report.Report):
    """The findings of a check or an audit. `print` gives the whole report."""

    def assert_clean(self) -> None:
        """Raise AssertionError if no task was checked, or a finding is at `fail_on` or above.

        What a suppression, the baseline or `since` hides passes. `exit_zero` forgives nothing.
        """
        __tracebackhide__ = True  # pytest then points at the caller
        from schemalint.reports.assertion import why_not_clean

        if reason := why_not_clean(self):
            raise AssertionError(reason)

    def to_json(self, path: FilePath | None = None, *, show_sql: bool = False) -> str:
        """As `--format json`; also written to `path`, if given."""
        from schemalint.reports.json import report_json

        return saved(report_json(self, show_sql=show_sql), path, self.sources)

    def to_html(self, path: FilePath | None = None, *, show_sql: bool = False) -> str:
        """As `--format html`; also written to `path`, if given."""
        from schemalint.reports.html import report_html

        return saved(report_html(self, show_sql=show_sql), path, self.sources)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "A report is neither true nor false. Call report.assert_clean(), or test report.leaks."
        )

    def __str__(self) -> str:
        from schemalint.reports.full import render_report
        from schemalint.reports.page import Page

        return render_report(self, Page()).rstrip("\n")

    def _repr_html_(self) -> str:
        from schemalint.reports.html import report_fragment

        return report_fragment(self)

    def _brief(self) -> str:
        unchecked = f" Not checked: {len(self.skipped)}." if self.skipped and self.tasks else ""
        return headline(self) + unchecked

    def _records(self) -> "Records":
        from schemalint.reports.frames import finding_records

        return finding_records(self)


@dataclass(repr=False)
class Schema(Result, schema.Schema):
    """The tables, keys and time columns that were read. `print` lists them."""

    sources: tuple[str, ...] = ()  # safe to show: no passwords

    def to_json(self, path: FilePath | None = None) -> str:
        """As `schemalint schema --format json`; also written to `path`, if given."""
        from schemalint.reports.json import schema_json

        return saved(schema_json(self), path, self.sources)

    def __str__(self) -> str:
        from schemalint.reports.page import Page
        from schemalint.reports.schema import render_schema

        return render_schema(self, Page()).rstrip("\n")

    def _repr_html_(self) -> str:
        from html import escape

        return f'<pre style="max-height:30em;overflow:auto">{escape(str(self))}</pre>'

    def _brief(self) -> str:
        from schemalint.reports.schema import schema_size

        return schema_size(self)

    def _records(self) -> "Records":
        from schemalint.reports.frames import column_records

        return column_records(self)
