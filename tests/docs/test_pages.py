"""Links lead somewhere, and what the pages show of the product is current."""

import re
import runpy
from html import unescape
from itertools import pairwise
from urllib.parse import urlsplit

import click
import pytest

from schemalint.cli import main
from tests.docs.pages import PAGES, ROOT, tokens
from tests.docs.reader import SCORE_TOLERANCE, words_and_scores


def links(page):
    for token in tokens(page):
        for child in token.children or ():
            if address := child.attrs.get("href") or child.attrs.get("src"):
                yield urlsplit(address)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = (text for tag, text in pairwise(tokens(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", text.content.lower()).replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_lead_somewhere(page):
    for link in (link for link in links(page) if not link.scheme):
        target = (ROOT / page).parent / link.path if link.path else ROOT / page
        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in anchors(target), link.geturl()


def test_the_readme_lists_every_page():
    listed = {link.path for link in links("README.md")}
    assert {page for page in PAGES if page.startswith("docs/")} <= listed


def test_the_table_of_options_names_the_commands_that_take_each():
    page = (ROOT / "docs/config.md").read_text(encoding="utf-8")
    table = page.partition("\n## Options\n")[2].partition("\n## ")[0]
    documented = set()
    for options, names in re.findall(r"(?m)^\| (`.+?`) \| (`.+?`) \|", table):
        for option in re.findall(r"--[\w-]+", options):
            documented |= {(name, option) for name in re.findall(r"\w+", names)}
    taken = {
        (name, (option.secondary_opts if option.default is True else option.opts)[0])
        for name, command in main.commands.items()
        for option in command.params
        if isinstance(option, click.Option) and name != "init"  # which has a table of its own
    }
    assert documented == taken


def test_the_architecture_names_every_part():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    parts = {path.stem for path in (ROOT / "schemalint").glob("[a-z]*") if path.suffix != ".typed"}
    assert parts <= set(re.findall(r"`(\w+)(?:/|\.py)`", page))


def test_the_terminal_picture_is_current():
    def read(svg):
        return words_and_scores(unescape(" ".join(re.findall(r"<text[^>]*>([^<]*)</text>", svg))))

    script = runpy.run_path(str(ROOT / "docs/pictures/draw.py"))
    words, scores = read(script["terminal_svg"](script["audit_shop"]()))
    drawn_words, drawn_scores = read((ROOT / "docs/pictures/terminal.svg").read_text("utf-8"))
    assert "orders.returned_at" in words
    assert drawn_words == words, "run python docs/pictures/draw.py"
    assert drawn_scores == pytest.approx(scores, abs=SCORE_TOLERANCE)
