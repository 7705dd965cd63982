"""Write a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from firth.errors import InvalidTypeError, InvalidValueError
from firth.formats.mapped_files import replace

PathLike: TypeAlias = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def as_path(path: PathLike) -> Path:
    """Check a ``path`` argument."""
    if not isinstance(path, str | os.PathLike):
        raise InvalidTypeError(f"path must be a string or a Path, not {type(path).__name__}")
    if "\0" in str(path):
        raise InvalidValueError(f"path must not hold a NUL character, as {str(path)!r} does")
    return Path(path)


def compression_of(path: PathLike) -> str | None:
    """Return the suffix, as in ``"gz"``, by which a name says that its file is compressed."""
    suffix = as_path(path).suffix[1:].lower()
    return suffix if suffix in ("gz", "bz2", "xz", "zst") else None


def is_stream(path: PathLike) -> bool:
    """Tell whether a path leads to a pipe or a device."""
    given = as_path(path)
    return given.exists() and not (given.is_file() or given.is_dir())


def check_destination(path: PathLike) -> Path:
    """Return the file that a path leads to, through any links, or raise if it cannot be written."""
    target = Path(os.path.realpath(as_path(path)))
    if target.is_dir():
        raise _failure(errno.EISDIR, path, "Is a folder, not a file")
    if not target.parent.is_dir():
        raise _failure(errno.ENOENT, path, "There is no folder to hold the file")
    if not os.access(target.parent, os.W_OK):
        raise _failure(errno.EACCES, path, "No permission to write in the folder of the file")
    if target.exists() and not os.access(target, os.W_OK):
        raise _failure(errno.EACCES, path, "The file is read-only")
    return target


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of ``path`` if the block ends without an error.

    Until then it has a hidden name, which only a killed process leaves behind, and an earlier file
    stays whole. A pipe or a device is written directly.
    """
    if is_stream(path):
        with Path(path).open("wb") as device:
            yield device
        return
    target = check_destination(path)
    temporary = target.with_name(f".firth-{secrets.token_hex(8)}.tmp")
    try:
        with _naming_a_full_disk(path), temporary.open("xb") as file:
            with suppress(OSError):  # there is no earlier file, or this disk has no modes
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        replace(temporary, target)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise
    with suppress(OSError), _opened(target.parent) as folder:  # not every system syncs folders
        os.fsync(folder)


def _failure(number: int, path: PathLike, message: str) -> OSError:
    return OSError(number, message, os.fspath(path))


@contextmanager
def _naming_a_full_disk(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM or error.filename:
            raise
        message = f"{os.strerror(error.errno)}, so nothing was saved or replaced"
        raise _failure(error.errno, path, message) from None


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
