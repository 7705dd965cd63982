"""Find the files that some paths stand for, and name them."""

import errno
import io
import os
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from firth.engine.core.checks import check_iterable
from firth.engine.core.threads import Range
from firth.errors import InvalidTypeError, InvalidValueError
from firth.formats.atomic import PathLike, compression_of
from firth.text.io.decoding import as_utf8, unpacked

Paths: TypeAlias = PathLike | Iterable[PathLike]

# What Spark, Dask, Hugging Face and people put into a folder of tables, beside the tables.
_NOT_TABLES = re.compile(
    r"_[^.=]*|_SUCCESS\..*|.*\.(crc|md)|dataset_infos?\.json|(README|LICEN[CS]E)(\.(txt|rst))?",
    re.IGNORECASE,
)
_NOT_TABLE_FOLDERS = ("_temporary", "_spark_metadata")

_UNREAD = {
    suffix: advice
    for suffixes, advice in {
        ".tar .tgz .tbz2 .txz .zip .7z .rar": "an archive; unpack it, and name its folder",
        ".doc .docx .odt .xls .xlsx .ods .pptx": "an office document; export it as text or CSV",
        ".rtf": "an RTF document; export it as text",
        ".pdf": "a PDF document; export it as text",
        ".epub": "an EPUB book; export it as text",
        ".srt": "a file of SRT subtitles; export it as text, without its numbers and times",
        ".ass .ssa .sbv .ttml": "a file of subtitles; export it as text, without its times",
        ".conll .conllx": "a CoNLL file; name it .conllu if it has those ten fields, or else .vrt",
        ".vtt": "a file of WebVTT subtitles; export it as text, without its times",
    }.items()
    for suffix in suffixes.split()
}


class Source(NamedTuple):
    """A file to read, or standard input if ``path`` is ``None``."""

    path: Path | None
    unit: str
    """``"line"``, ``"paragraph"``, ``"file"`` or ``"record"``."""
    folder: Path | None = None
    """The folder that it was found under."""
    span: Range | None = None
    """The bytes to read, if only some, of a plain UTF-8 file. They hold whole documents."""
    base: Path = Path()
    """What a relative path starts from, for a process that has another working folder."""
    stray_returns: bool = False
    """Whether only a line feed ends a line, and a carriage return is a space."""

    def open(self) -> AbstractContextManager[BinaryIO]:
        return (self.base / self.path).open("rb") if self.path else nullcontext(sys.stdin.buffer)

    def utf8(self, raw: BinaryIO, encoding: str, errors: str) -> Iterator[bytes]:
        """Yield the text of the opened file, a few megabytes at a time."""
        if self.span is None:
            parts = unpacked(raw, self.label)
        else:
            raw.seek(self.start)
            parts = iter([raw.read(self.span[1] - self.start)])
        label, stray = self.label + self.after, self.stray_returns
        return as_utf8(parts, label, encoding, errors, at_start=not self.start, stray_returns=stray)

    def text(self, raw: BinaryIO, encoding: str, errors: str) -> Iterator[str]:
        """Like `utf8`, as strings."""
        return map(bytes.decode, self.utf8(raw, encoding, errors))

    def checked(self) -> "Source":
        """Refuse a format that is not read, by its name."""
        if self.suffix in _UNREAD:
            raise InvalidValueError(f"{self.label} is {_UNREAD[self.suffix]}")
        return self

    @property
    def size(self) -> int | None:
        """The bytes in the file, or ``None`` for a pipe."""
        path = self.path and self.base / self.path
        return path.stat().st_size if path and path.is_file() else None

    @property
    def folder_name(self) -> str | None:
        """The name of the folder that the file lies in, if its path says that."""
        name = self.path.parent.name if self.path else ""
        return None if name in ("", "..") else unicodedata.normalize("NFC", name)

    @property
    def suffix(self) -> str:
        """What tells the format, in lower case."""
        return self.unpacked.suffix.lower()

    @property
    def start(self) -> int:
        return self.span[0] if self.span else 0

    @property
    def after(self) -> str:
        """What a place in the file is counted from, if not from its beginning."""
        return f" after byte {self.start:,}" if self.start else ""

    @property
    def label(self) -> str:
        return "standard input" if self.path is None else str(self.path)

    @property
    def unpacked(self) -> Path:
        """The path without the suffix of a compressed file."""
        path = Path(self.label)
        return path.with_suffix("") if compression_of(path) else path


def sources_of(paths: Paths, unit: str | None) -> list[Source]:
    """Return the files, with their folders' files in order. ``unit`` may also be ``"record"``."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    if isinstance(paths, io.IOBase):
        raise InvalidTypeError(
            "paths must hold paths, not be an open file; from_texts reads its lines"
        )
    check_iterable("paths", paths, "paths")
    sources = []
    for given in paths:
        if not isinstance(given, str | os.PathLike):
            raise InvalidTypeError(
                f"paths must hold paths, not {given!r}; from_texts reads open files"
            )
        path = Path(given)
        if os.fspath(given) == "-":
            sources.append(Source(None, unit or "line"))
        elif not (given and path.exists()):
            raise FileNotFoundError(errno.ENOENT, "No such file or folder", os.fspath(given))
        elif not path.is_dir():
            sources.append(Source(path, unit or "line"))
        elif found := list(_files_under(path, (), only_tables=unit == "record")):
            sources += [Source(file, unit or "file", path) for file in found]
        else:
            others = "hidden ones" + " and notes" * (unit == "record")
            raise InvalidValueError(f"the folder {path} holds no files, other than {others}")
    if not sources:
        raise InvalidValueError("paths must name at least one file or folder")
    return sources


def _files_under(folder: Path, above: tuple[Path, ...], *, only_tables: bool) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # a link that leads back up
        return
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith(".") or (only_tables and path.name in _NOT_TABLE_FOLDERS):
            continue
        if path.is_dir():
            yield from _files_under(path, (*above, real), only_tables=only_tables)
        elif not (only_tables and _NOT_TABLES.fullmatch(path.name)):
            yield path


def file_names(files: list[Source]) -> list[str]:
    """Name each file by its stem, or if others share that, by as much of its path as it takes."""
    names = [file.unpacked.stem for file in files]
    for longer in (_path_in_folder, attrgetter("label")):
        uses = Counter(names)
        names = [n if uses[n] == 1 else longer(file) for n, file in zip(names, files, strict=True)]
    return [unicodedata.normalize("NFC", name) for name in names]


def _path_in_folder(file: Source) -> str:
    path = file.unpacked.with_suffix("")
    return (path.relative_to(file.folder) if file.folder else path).as_posix()
