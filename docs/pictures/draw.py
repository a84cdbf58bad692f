"""Draw the pictures of the docs from an audit of the shop: python docs/pictures/draw.py

The screenshot needs chromium on PATH.
"""

import io
import runpy
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.text import Text

import schemalint
from schemalint.api.results import Report
from schemalint.reports.full import render_report
from schemalint.reports.page import Page

HERE = Path(__file__).resolve().parent
SHOP = HERE.parents[1] / "examples/shop"
TASK = "order-returned"
COLUMNS = 110
SCREEN = {"width": 1000, "height": 1075}


def audit_shop() -> Report:
    with TemporaryDirectory() as folder, chdir(folder):
        for name in ("schema.sql", "schemalint.toml"):
            shutil.copy(SHOP / name, name)
        runpy.run_path(str(SHOP / "build.py"))["build"](Path("data"))
        return schemalint.audit(task=TASK)


def terminal_svg(report: Report) -> str:
    """The report as a terminal shows it, to the end of its first leak."""
    text = Text.from_ansi(render_report(report, Page(width=COLUMNS, color=True)))
    console = Console(file=io.StringIO(), width=COLUMNS, record=True)
    console.print(f"$ schemalint audit --task {TASK}", style="bold", highlight=False)
    console.print(text[: text.plain.index("\n\n2. ")])
    # rich's template would fetch a font from the network.
    start, end = CONSOLE_SVG_FORMAT.index("@font-face"), CONSOLE_SVG_FORMAT.index(".{unique_id}")
    template = CONSOLE_SVG_FORMAT[:start] + CONSOLE_SVG_FORMAT[end:]
    return console.export_svg(title="examples/shop", code_format=template, unique_id="terminal")


def screenshot(report: Report, path: Path) -> None:
    """The HTML report, from its table of leaks on."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=SCREEN)
        page.set_content(report.to_html())
        page.locator("table").first.evaluate("table => table.scrollIntoView()")
        page.screenshot(path=path)


if __name__ == "__main__":
    audit = audit_shop()
    (HERE / "terminal.svg").write_text(terminal_svg(audit), encoding="utf-8")
    screenshot(audit, HERE / "report.png")
