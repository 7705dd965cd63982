"""The sentences of CoNLL-U and vertical files, which have a line for each token."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import chain
from typing import NamedTuple

from firth.errors import Argument, InvalidValueError
from firth.messages import counted
from firth.text.io.folders import Source
from firth.text.io.options import NameOrPosition, ReadOptions, no_such_column, position_of
from firth.text.io.tables.records import lines_of

FORMATS = {".conllu": "CoNLL-U", ".vrt": "vertical", ".vert": "vertical"}

_CONLLU = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_ID = re.compile(r"([0-9]+)(?:([-.])([0-9]+))?")
_TAG = re.compile(r"<(/?)([^\W\d][\w:.-]*)((?:\s[^\t]*?)?)(/?)>")
_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(["'])(.*?)\2""")
_DECLARATION = re.compile(r"<!--\s*#vrt positional-attributes:(.*?)-->")
_ENTITY = re.compile(r"&#?\w+;")


class _Annotated(NamedTuple):
    """All that a file says of a sentence."""

    names: list[str]
    rows: list[list[str]]
    written: list[str]
    attributes: dict[str, str]


def check_options(source: Source, options: ReadOptions) -> None:
    """Refuse what cannot be read together with tagged files."""
    if source.suffix not in FORMATS:
        raise InvalidValueError(f"{source.label} cannot be read together with tagged files")
    named = f"{source.label} is a {FORMATS[source.suffix]} file"
    if options.column is None:
        raise InvalidValueError(
            f"{named}, so it needs the ",
            Argument("column"),
            " option, which can name 'form', 'lemma' or another field of its tokens",
        )
    for option in ("delimiter", "quoting", "language"):
        if getattr(options, option) is not None:
            raise InvalidValueError(f"{named}, on which ", Argument(option), " has no effect")


def sentences_of(
    text: Iterable[str], source: Source, options: ReadOptions
) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """Yield each sentence's tokens, how they are written, and its wanted name and labels.

    A token is its wanted columns, joined by ``/``. As written, it has the space that follows it.
    """
    label, wanted = source.label, options.projection.wanted if options.projection else []
    columns = [column for option, column in wanted if option == "column"]
    others = wanted[len(columns) :]
    composed = (unicodedata.normalize("NFC", line.rstrip("\n")) for line in lines_of(text, label))
    read = _conllu if source.suffix == ".conllu" else _vertical
    names, positions, seen, filled = list[str](), list[int](), dict[str, str](), set[int]()
    for block in read(
        chain(enumerate(composed, 1), [(0, "")]), label
    ):  # a blank line ends the last
        if block.names != names:
            names = block.names
            positions = [_position(names, column, label) for column in columns]
        seen |= block.attributes
        filled.update(at for at in positions if any(row[at] != "_" for row in block.rows))
        tokens = ["/".join([row[at] for at in positions]) for row in block.rows]
        cells = [block.attributes.get(str(key), "") for _, key in others]
        yield tokens, block.written, cells
    for column, at in zip(columns, positions, strict=False):
        if at not in filled:
            raise InvalidValueError(f"{label} has only '_', for no value, in the column {column!r}")
    for option, key in others:
        if names and str(key) not in seen:
            raise no_such_column(label, option, key, list(seen))


def _position(names: list[str], column: str | int, label: str) -> int:
    if column in ("form", "word") and column not in names:
        return names.index("form") if "form" in names else 0
    if "" in names and not isinstance(column, int | NameOrPosition):
        raise InvalidValueError(
            f"{label} does not name its {counted(len(names), 'column')}, so the ",
            Argument("column"),
            f" option takes 'form' or a position from 0, not {column!r}",
        )
    return position_of(names, "column", column, label)


def _conllu(lines: Iterable[tuple[int, str]], label: str) -> Iterator[_Annotated]:
    """A sentence is its syntactic words, without multiword tokens and empty nodes."""
    rows, surface, attributes = list[list[str]](), list[tuple[list[str], int]](), dict[str, str]()
    covered = 0  # the last word of the latest multiword token
    for number, line in lines:
        if line.startswith("#"):
            key, _, value = (part.strip() for part in line[1:].partition("="))
            if key in ("newdoc", "newdoc id", "newpar", "newpar id"):  # these hold until the next
                attributes = _without(attributes, "new" if "doc" in key else "newpar")
            attributes[key] = value
        elif line.strip():
            cells = line.split("\t")
            word = _ID.fullmatch(cells[0])
            if len(cells) != len(_CONLLU) or not word:
                raise InvalidValueError(
                    f"{label}, line {number} is not CoNLL-U, which has an ID and 9 more fields "
                    f"with tabs between them; it has {counted(len(cells), 'field')}"
                )
            if word[2] != "." and int(word[1]) != len(rows) + 1:
                raise InvalidValueError(
                    f"{label}, line {number} has the ID {cells[0]} where {len(rows) + 1} is due; "
                    "a word is missing, or the blank line before a sentence"
                )
            if word[2] == "-":
                covered = int(word[3])
                surface.append((cells, covered - len(rows)))
            elif not word[2]:
                rows.append(cells)
                surface += [(cells, 1)] * (len(rows) > covered)
        elif rows:
            yield _Annotated(
                _CONLLU, rows, _written(rows, surface, attributes.get("text")), attributes
            )
            rows, surface, covered = [], [], 0
            attributes = {key: v for key, v in attributes.items() if key.startswith("new")}


def _written(
    rows: list[list[str]], surface: list[tuple[list[str], int]], text: str | None
) -> list[str]:
    """Share out a sentence's text among its words. ``surface`` has each token and its words."""
    written, rest = list[str](), text or ""
    for cells, n_words in surface:
        form = cells[1]
        parts = [row[1] for row in rows[len(written) : len(written) + n_words]]
        if rest.startswith(form):
            after = rest[len(form) :]
            rest = after.lstrip()
            space = after[: len(after) - len(rest)]
        else:
            rest, space = "", " " * ("SpaceAfter=No" not in cells[-1].split("|"))
        if "".join(parts) == form:  # do, n't
            written += [*parts[:-1], parts[-1] + space]
        else:  # zum: zu, dem
            written += [form + space, *[""] * (len(parts) - 1)]
    last = max(at for at, part in enumerate(written) if part or not at)
    written[last] = written[last].rstrip()
    return written


def _vertical(lines: Iterable[tuple[int, str]], label: str) -> Iterator[_Annotated]:
    """A sentence is an ``<s>`` element, or else the tokens between tags or blank lines."""
    names, rows, written = list[str](), list[list[str]](), list[str]()
    attributes, in_sentence = dict[str, str](), False
    for number, line in lines:
        line = line.strip(" ")
        tag = _TAG.fullmatch(line.strip())
        if line.startswith(("<!--", "<?")) and line.endswith(">"):
            if declared := _DECLARATION.fullmatch(line):
                names = [name.rstrip("/") for name in declared[1].split()]
        elif tag and tag[4]:
            if tag[2] == "g" and written:  # glue: no space comes between two tokens
                written[-1] = written[-1].rstrip()
        elif tag or not line.strip():
            is_sentence = tag is not None and tag[2] in ("s", "sentence")
            if rows and (is_sentence or not (in_sentence and number)):
                yield _Annotated(names, rows, [*written[:-1], written[-1].rstrip()], attributes)
                rows, written = [], []
            if tag:
                in_sentence = not tag[1] if is_sentence else in_sentence
                own = {f"{tag[2]}.{k}": _unescaped(v) for k, _, v in _ATTRIBUTE.findall(tag[3])}
                attributes = _without(attributes, f"{tag[2]}.") | own
        else:
            cells = _unescaped(line).split("\t")
            names = names or [""] * len(cells)
            if len(cells) != len(names):
                raise InvalidValueError(
                    f"{label}, line {number} has {counted(len(cells), 'field')} where the tokens "
                    f"of this vertical file have {len(names)}, with tabs between them"
                )
            rows.append(cells)
            written.append(cells[0] + " ")


def _without(attributes: dict[str, str], prefix: str) -> dict[str, str]:
    return {key: value for key, value in attributes.items() if not key.startswith(prefix)}


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text)
