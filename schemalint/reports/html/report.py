"""A check or an audit, as the values that its templates need."""

from collections import defaultdict
from dataclasses import replace

from schemalint.model.finding import Finding
from schemalint.model.report import Report
from schemalint.reports import full, measurements, schema, summary
from schemalint.reports.html import provenance
from schemalint.reports.html.task_view import TaskView
from schemalint.reports.html.templating import render


def render_report(report: Report, template: str, *, show_sql: bool = False) -> str:
    findings: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        findings[finding.task].append(finding)
    views = [
        TaskView(index, report.schema, result, findings[result.task.name])
        for index, result in enumerate(report.tasks, 1)
    ]
    verdict = str(max((leak.severity for leak in report.leaks), default="clean"))
    reached = {table for result in report.tasks for table in result.tables}
    models = [f"{r.model.encoder}+{r.model.head}" for r in report.tasks if r.model]
    return render(
        template,
        report=report,
        run=report,
        command=report.command,
        models=models,
        views=views,
        schema_notes=findings[None],
        verdict=verdict if views else "note",
        # A published report must say what it leaves out, so this one always lists that.
        caveats=summary.caveats(replace(report, show_hidden=True)),
        inferences=schema.inferences(report.schema, reached or report.schema.tables),
        show_sql=show_sql,
        provenance=provenance,
        full=full,
        measurements=measurements,
        schemas=schema,
        summary=summary,
    )
