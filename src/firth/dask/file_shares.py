"""Share out files among workers, and cut large ones between documents."""

import codecs
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np

from firth.arrays import Array
from firth.errors import InvalidValueError
from firth.text.corpus.reading import Described, labels_of_files
from firth.text.io import markup
from firth.text.io.decoding import unpacking
from firth.text.io.files import FileReader, Listing
from firth.text.io.folders import Source

WINDOW = 1 << 16  # bytes in which to look for the end of a document
_ENDS = {
    # Blank lines that end a span would be lost, so it ends at a line with a whole character.
    "line": re.compile(r"[^\s\udc80-\udcff][^\S\r\n]*(\r?\n|\r(?=[^\n]))"),
    "paragraph": re.compile(r"\n[^\S\n]*\n"),
}

Share: TypeAlias = list[Source]
"""What one task reads: whole files, or a span of the bytes of one."""


def size_of(source: Source) -> int:
    """Return the bytes in a file that workers can open too."""
    if (size := source.size) is None:
        raise InvalidValueError(
            f"workers cannot read {source.label}; save it as a file that they can see"
        )
    return size


def shares_of(reader: FileReader, part_size: int) -> list[Share]:
    """Gather small files and cut up large ones. Workers may have another working folder."""
    shares: list[Share] = []
    room = 0
    for given in reader.sources:
        source, size = given._replace(base=Path.cwd()), size_of(given)
        if size > part_size and _can_cut(source, reader.options.encoding):
            cuts = {
                0,
                size,
                *_cuts(source, range(0, size, size // (size // part_size + 1) + 1)[1:]),
            }
            shares += [[source._replace(span=span)] for span in pairwise(sorted(cuts))]
            room = 0
        elif size < room:
            shares[-1].append(source)
            room -= size
        else:
            shares.append([source])
            room = part_size - size
    return shares


def _can_cut(source: Source, encoding: str) -> bool:
    is_plain = source.unit in _ENDS and source.suffix not in markup.SUFFIXES
    if not is_plain or not codecs.lookup(encoding).name.startswith("utf-8"):
        return False
    with source.open() as raw:
        return unpacking(raw, source.label) is raw


def _cuts(source: Source, targets: range) -> Iterator[int]:
    """Yield the end of the first document after each target."""
    with source.open() as raw:
        for target in targets:
            for start in range(target, target + targets.step, WINDOW):
                raw.seek(start)
                text = raw.read(WINDOW).decode("utf-8", "surrogateescape")
                if end := _ENDS[source.unit].search(text):
                    yield start + len(text[: end.end()].encode("utf-8", "surrogateescape"))
                    break


def described(
    reader: FileReader, shares: list[Share], read: list[tuple[Listing, Array | None]]
) -> Described:
    """Return the names and labels that the reader would have given, had it read all the shares."""
    parents = []
    for share, (listing, own) in zip(shares, read, strict=True):
        if own is not None:
            parents.append(own + reader.listing.n_rows)
        reader.listing.extend(listing, same_file=share[0].start > 0)
    texts = Described(reader.names(), labels_of_files(reader))
    return texts.of_sentences(reader.listing.n_rows, np.concatenate(parents)) if parents else texts
