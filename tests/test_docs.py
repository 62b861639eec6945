"""The project's Markdown: its links lead somewhere, and the files that it names exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*MANUAL, *ROOT.glob("*.md"), *ROOT.glob("examples/*/*.md"), *ROOT.glob("clients/*/*.md")]
FOLDERS = "config|notify|inbox|outbox|channels|core|tests|bench|docs|deploy|examples|clients|\\.ci"

each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda p: str(p.relative_to(ROOT)))


def without_code_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", without_code_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    prose = re.sub(r"`[^`\n]*`", "", without_code_blocks(page))
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_every_link_leads_somewhere(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]

    assert broken == []


@each_page
def test_every_source_path_exists(page):
    paths = re.findall(rf"(?<![\w/.@-])(?:\./)?((?:{FOLDERS})/[\w/.*-]*)", page.read_text())
    # A page may also name a path from its own folder, as its links do.
    missing = [
        path
        for path in paths
        if not any(any(base.glob(path.rstrip("./"))) for base in (ROOT, page.parent))
    ]

    assert missing == []


def test_the_manuals_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index, *(target for target, _ in links_of(index))}

    assert set(MANUAL) - listed == set()
