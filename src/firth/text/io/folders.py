"""Find the files that some paths stand for, and name them."""

import errno
import io
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, TypeAlias

from firth.engine.core.checks import check_iterable
from firth.engine.core.threads import Range
from firth.errors import InvalidTypeError, InvalidValueError
from firth.formats.atomic import PathLike, compression_of

Paths: TypeAlias = PathLike | Iterable[PathLike]


class Source(NamedTuple):
    """A file to read, or standard input if ``path`` is ``None``."""

    path: Path | None
    unit: str
    """``"line"``, ``"paragraph"``, ``"file"`` or ``"record"``."""
    folder: Path | None = None
    """The folder that it was found under."""
    span: Range | None = None
    """The bytes to read, if only some, of a plain UTF-8 file. They hold whole documents."""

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
        elif found := [Source(file, unit or "file", path) for file in _files_under(path, ())]:
            sources += found
        else:
            raise InvalidValueError(f"the folder {path} holds no files, other than hidden ones")
    if not sources:
        raise InvalidValueError("paths must name at least one file or folder")
    return sources


def _files_under(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # a link that leads back up
        return
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if not path.name.startswith("."):
            yield from _files_under(path, (*above, real)) if path.is_dir() else [path]


def size_of(path: Path | None) -> int | None:
    """Return the bytes in a file, or ``None`` for a pipe."""
    return path.stat().st_size if path and path.is_file() else None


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
