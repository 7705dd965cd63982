"""MkDocs hooks that add what is not a file in docs/: the menu, the root's pages and the API."""

import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

import firth

ROOT = Path(__file__).parents[1]
ROOT_PAGES = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
}
EXTRAS = ("sklearn", "plot", "dask")


def _own_names(module):
    """Leave out what an extra passes on from another library, whose manual describes it."""
    return [name for name in module.__all__ if getattr(module, name).__module__.startswith("firth")]


def api_pages():
    """Return the public names by page: one page for each layer, and one for each extra."""
    pages = {"text": [], "spaces": [], "engine": []}
    stub = (ROOT / "src/firth/__init__.pyi").read_text("utf-8")
    for name, layer in sorted(each[::-1] for each in re.findall(r"from \.(\w+).* as (\w+)", stub)):
        pages.setdefault(layer, []).append(f"firth.{name}")
    for extra in EXTRAS:
        pages[extra] = [f"firth.{extra}.{name}" for name in _own_names(getattr(firth, extra))]
    return pages


def relinked(text):
    """Turn links that hold in the repository into links that hold in the site."""

    def site_path(link):
        path = link[0].removeprefix("docs/").removeprefix("../")
        return ROOT_PAGES.get(path, path)

    return re.sub(r"(?<=\]\()[\w./-]+(?=[#)])", site_path, text)


def on_config(config):
    readme = relinked((ROOT / "README.md").read_text("utf-8"))
    manual = re.findall(r"(?m)^\| \[(.+?)\]\((\S+\.md)\)", readme)
    api = [{page: f"api/{page}.md"} for page in api_pages()]
    config.nav = [{"Home": "index.md"}, *({title: path} for title, path in manual), {"API": api}]


def on_files(files, config):
    pages = {path: (ROOT / name).read_text("utf-8") for name, path in ROOT_PAGES.items()}
    for page, names in api_pages().items():
        pages[f"api/{page}.md"] = "\n\n".join(f"::: {name}" for name in names)
    for path, content in pages.items():
        files.append(File.generated(config, path, content=content))


def on_page_markdown(markdown, **_):
    return relinked(markdown)


class FenceDoctests(griffe.Extension):
    """Show a docstring's doctest as code, where Markdown would take ``>>>`` for quotations."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(
                r"(?m)^( *)>>>.*(\n.+)*", r"\1```pycon\n\g<0>\n\1```", obj.docstring.value
            )
