"""Choose a report's format, importing that one alone."""

from typing import TYPE_CHECKING

from schemalint.cli.output import Destination

if TYPE_CHECKING:
    from schemalint.model.report import Report
    from schemalint.model.schema import Schema
    from schemalint.model.study import Study


def render(
    report: "Report", format_name: str, destination: Destination, *, show_sql: bool = False
) -> str:
    match format_name:
        case "json":
            from schemalint.reports.json import report_json

            return report_json(report, show_sql=show_sql)
        case "concise":
            from schemalint.reports.concise import report_concise

            return report_concise(report)
        case "github":
            from schemalint.reports.github import report_github

            return report_github(report)
        case "markdown":
            from schemalint.reports.markdown import report_markdown

            return report_markdown(report)
        case "html":
            from schemalint.reports.html import report_html

            return report_html(report, show_sql=show_sql)
        case "sarif":
            from schemalint.api import manuals
            from schemalint.reports.sarif import report_sarif

            return report_sarif(report, manuals())
        case _:
            from schemalint.reports.full import render_report

            return render_report(report, destination.page(), show_sql=show_sql)


def render_study(study: "Study", format_name: str, destination: Destination) -> str:
    from schemalint.reports.html import study_html
    from schemalint.reports.stress import csv, full, json

    if format_name == "full":
        return full.render_study(study, destination.page())
    return {"json": json.study_json, "csv": csv.study_csv, "html": study_html}[format_name](study)


def render_schema(found: "Schema", format_name: str, destination: Destination) -> str:
    from schemalint.reports import diagrams, json, schema

    if format_name == "full":
        return schema.render_schema(found, destination.page())
    formats = {
        "json": json.schema_json,
        "mermaid": diagrams.schema_mermaid,
        "dot": diagrams.schema_dot,
    }
    return formats[format_name](found)
