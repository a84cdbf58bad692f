import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from schemalint import api

SHOP = Path(__file__).parents[2] / "examples/shop"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


def program(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path


@pytest.fixture
def dot():
    return program("dot")


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page from disk. It must ask for nothing else, and the browser must not complain."""
    events, pages = [], []

    def open_page(html, width=1100):
        path = tmp_path / f"page-{len(pages)}.html"
        path.write_text(html, encoding="utf-8")
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}))
        page.on("request", lambda sent: sent.url == path.as_uri() or events.append(sent.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert events == []


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html") / "shop"
    shutil.copytree(SHOP, folder, ignore=shutil.ignore_patterns("data"))
    subprocess.run([sys.executable, folder / "build.py", folder / "data"], check=True)
    return folder / "schemalint.toml"


@pytest.fixture(scope="session")
def audit(shop):
    return api.audit(config=shop, tasks=["order-returned", "invoice-late"], seed=3)


@pytest.fixture
def check(tmp_path):
    def run(ddl, **options):
        (path := tmp_path / "schema.sql").write_text(ddl, encoding="utf-8")
        options = {"target": "orders.returned", "dialect": "postgres", "isolated": True} | options
        return api.check(path, **options)

    return run
