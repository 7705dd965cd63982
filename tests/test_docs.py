"""The manual's code runs, its links lead somewhere, and help() is enough."""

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
def test_the_code_runs(page, tmp_path, monkeypatch, request):
    if 'environ["FIRTH_DATA"]' in read(page):
        monkeypatch.setenv("FIRTH_DATA", str(request.getfixturevalue("data").resolve()))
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


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"(?m)^\| \[.+?\]\((\S+)\)", read(ROOT / "README.md")))
    assert {page.relative_to(ROOT).as_posix() for page in PAGES} - listed == {"README.md"}


RELEASED = re.findall(r"(?m)^([\w.]+)\((.*)\)$", read(ROOT / "tests/released_calls.txt"))


def test_the_reference_lists_what_is_released_and_nothing_unknown():
    names = read(ROOT / "docs/reference.md").split("## Names")[1].split("### Extras")[0]
    listed = set(re.findall(r"`(\w+)`", names)) - {"firth"}
    assert {name.split(".")[0] for name, _ in RELEASED} <= listed <= set(dir(firth))


@pytest.mark.parametrize(("name", "arguments"), RELEASED, ids=[name for name, _ in RELEASED])
def test_a_released_call_keeps_its_arguments_and_defaults(name, arguments):
    released = parameters(eval(f"lambda {arguments}: 0", {"np": np}))
    current = parameters(attrgetter(name)(firth))
    for place, old in enumerate(released.values()):
        new = current[old.name]
        assert old.default in (old.empty, new.default), old.name
        if old.kind is not old.KEYWORD_ONLY:
            assert (list(current).index(old.name), new.kind) == (place, old.kind), old.name


def parameters(function):
    listed = inspect.signature(function).parameters
    return {name: parameter for name, parameter in listed.items() if name != "self"}


def is_ours(item):
    return str(getattr(item, "__module__", "")).partition(".")[0] == "firth"


def foreign_bases(cls):
    return [base for base in cls.__mro__[:-1] if not is_ours(base)]


def public_callables():
    """Yield the functions, classes and methods that users call, with their names.

    Errors and results are received, not made, so only their methods count. A method that overrides
    one of scikit-learn's is described there.
    """
    for module in (firth, firth.dask, firth.plot, firth.sklearn):
        for name in dir(firth) if module is firth else module.__all__:
            item, path = getattr(module, name), f"{module.__name__}.{name}"
            if not is_ours(item) or (isinstance(item, type) and issubclass(item, Exception)):
                continue
            if not (isinstance(item, type) and issubclass(item, tuple | list)):
                yield path, item
            if isinstance(item, type):
                inherited = {name for base in foreign_bases(item) for name in dir(base)}
                for member, method in inspect.getmembers(item, inspect.isroutine):
                    if is_ours(method) and not member.startswith("_") and member not in inherited:
                        yield f"{path}.{member}", method


SHARED = read(ROOT / "docs/reference.md").split("## Shared keywords")[1].split("\n## ")[0]
SHARED_KEYWORDS = set(re.findall(r"(?m)^\| `(\w+)", SHARED))


def missing_help(item):
    """List what a docstring lacks."""
    text, is_class = inspect.getdoc(item) or "", isinstance(item, type)
    section = re.search(r"(?m)^Args:\n((?: .*\n?|\n)+)", text)
    described = set(re.findall(r"(?m)^    \**(\w+):", section[1] if section else ""))
    for base in foreign_bases(item) if is_class else ():  # scikit-learn describes its own
        described |= parameters(base.__init__).keys()
    spelling = re.match(r'(?:Call|An) `(\w+)` with ``metric="cosine"``', text)
    if other := spelling or re.search(r"arguments\s+are\s+those\s+of\s+`firth\.([\w.]+)`", text):
        described |= parameters(attrgetter(other[1])(firth)).keys()
    missing = [name for name in parameters(item) if name not in described | SHARED_KEYWORDS]
    returns = not is_class and inspect.signature(item).return_annotation not in (None, "None")
    if returns and not spelling and not re.search(r"(?m)^(Returns|Yields):$", text):
        missing.append("Returns:")
    return missing if ">>>" in text else [*missing, ">>>"]


@pytest.mark.parametrize("item", [pytest.param(item, id=name) for name, item in public_callables()])
def test_help_gives_each_argument_the_result_and_an_example(item):
    assert missing_help(item) == []


def test_a_thin_docstring_is_found_out():
    def scale(x, factor) -> float:
        """Multiply ``x`` by a factor: any number.

        Args:
            x: A number.
        """

    assert missing_help(scale) == ["factor", "Returns:", ">>>"]


def test_a_docstring_may_refer_to_a_call_that_has_the_same_arguments():
    def weigh(counts, alpha, beta):
        """Weigh. The other arguments are those of `firth.ppmi`.

        >>>
        """

    assert missing_help(weigh) == ["beta", "Returns:"]
