"""Reports as one HTML file that needs no network and runs no script, and as notebook views.

Jinja is imported on the first call, and matplotlib only where there is a chart to draw.
"""

from typing import TYPE_CHECKING

from schemalint.errors import needs_extra

if TYPE_CHECKING:
    from schemalint.model.repair import Repair
    from schemalint.model.report import Report
    from schemalint.model.study import Study


def require_charts() -> None:
    """Fail before the work whose results could not be drawn."""
    with needs_extra("html", "An HTML report with charts"):
        import matplotlib  # noqa: F401


def report_html(report: "Report", *, show_sql: bool = False) -> str:
    from schemalint.reports.html.report import render_report

    return render_report(report, "report.html", show_sql=show_sql)


def report_fragment(report: "Report") -> str:
    """The verdict and the leaks, to be placed in another page."""
    from schemalint.reports.html.report import render_report

    return render_report(report, "report_fragment.html")


def repair_fragment(repair: "Repair") -> str:
    """The changes, and the audits before and after, to be placed in another page."""
    from schemalint.reports import repair as words
    from schemalint.reports.html.templating import render

    return render("repair_fragment.html", repair=repair, words=words)


def study_html(study: "Study") -> str:
    from schemalint.reports.html.study import render_study

    return render_study(study, "study.html")


def study_fragment(study: "Study") -> str:
    """The scores in each condition, to be placed in another page."""
    from schemalint.reports.html.study import render_study

    return render_study(study, "study_fragment.html")
