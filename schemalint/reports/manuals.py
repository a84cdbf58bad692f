"""The rules' manuals, for `explain`."""

from collections.abc import Mapping

from schemalint.reports.page import Page


def render_rule_list(manuals: Mapping[str, str], page: Page) -> str:
    rows = [((rule, "bold"), manual.partition("\n")[0]) for rule, manual in manuals.items()]
    page.table(["Rule", "Finds"], rows)
    page.line()
    page.line("Read one in full with: schemalint explain RULE")
    return page.text()


def render_manual(rule: str, manual: str, page: Page) -> str:
    markdown = f"# {rule}\n\n{manual.strip()}\n"
    if not page.wraps:
        return markdown
    from rich.markdown import Markdown

    page.block(Markdown(markdown))
    return page.text()
