"""The manual's Python examples run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path
from textwrap import dedent
from urllib.parse import unquote

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def script_of(page):
    """A page's `python` blocks as one script, each on the line that it has in the page."""
    text, script = page.read_text(encoding="utf-8"), ""
    for block in FENCE.finditer(text):
        if block[1] == "python":
            script += "\n" * (text.count("\n", 0, block.start(2)) - script.count("\n")) + dedent(block[2])
    return script


def prose_of(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, tmp_path_factory, monkeypatch):
    script = tmp_path_factory.mktemp("scripts") / f"{page.stem}.py"
    script.write_text(script_of(page), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors_of(target)):
            broken.append(link)
    assert not broken


def test_the_readme_lists_every_page():
    readme = prose_of(PAGES[0])
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []
