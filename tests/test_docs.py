"""The manual's code runs, its links lead somewhere, and its reference is complete."""

import doctest
import inspect
import re
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest

import firth

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
PEERS = {"bm25s", "gensim", "nltk"}  # not in the test group
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def run_page(page):
    """Run ``python`` blocks as scripts and ``pycon`` blocks as doctests, in one namespace."""
    text, namespace = read(page), {"__name__": "__main__"}
    runner = doctest.DocTestRunner(False, False, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for block in FENCE.finditer(text):
        indent, language, code = block.groups()
        code, line = re.sub(f"(?m)^{indent}", "", code), text.count("\n", 0, block.start(3))
        if language == "python":
            exec(compile("\n" * line + code, page, "exec"), namespace)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
            test.globs, report = namespace, []
            if runner.run(test, out=report.append, clear_globs=False).failed:
                pytest.fail("".join(report), pytrace=False)


# CONTRIBUTING.md shows parts of firth's own source, which are no programs.
@each([page for page in PAGES if page.name != "CONTRIBUTING.md"])
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    try:
        run_page(page)
    except ModuleNotFoundError as error:
        if error.name not in PEERS:
            raise
        pytest.skip(f"the rest of {page.name} needs {error.name}")


def test_a_wrong_output_fails(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nx = 1\n```\n\n- Then:\n  ```pycon\n  >>> x + 1\n  3\n  ```\n")
    with pytest.raises(pytest.fail.Exception, match=r"(?s)line 7.*Got:\s+2"):
        run_page(page)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", read(page)))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each(PAGES)
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", read(page)))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_reference_names_all_that_is_public():
    code = " ".join(re.findall(r"`[^`\n]+`", FENCE.sub("", read(ROOT / "docs/reference.md"))))
    names = set(firth.__all__)
    for name in firth.__all__:
        if isinstance(member := getattr(firth, name), type):
            names |= {attribute for attribute in dir(member) if not attribute.startswith("_")}
    assert names - set(re.findall(r"\w+", code)) == set()


def test_the_reference_gives_the_true_signatures():
    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        shared = ("self", "threads", "progress", "memory")
        return [(each.name, each.kind, each.default) for each in listed if each.name not in shared]

    calls = re.findall(r"(?m)^\| `([\w.]+)\((.*?)\)`", read(ROOT / "docs/reference.md"))
    assert len(calls) > len(firth.__all__)
    for name, arguments in calls:
        function = attrgetter(name.replace("space.", "WordSpace."))(firth)
        assert parameters(eval(f"lambda {arguments}: 0", {"np": np})) == parameters(function), name
