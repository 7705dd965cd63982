"""Write a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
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
    target, name = Path(os.path.realpath(as_path(path))), os.fspath(path)
    if target.is_dir():
        raise OSError(errno.EISDIR, "Is a folder, not a file", name)
    if not target.parent.is_dir():
        raise OSError(errno.ENOENT, "There is no folder to hold the file", name)
    if not os.access(target.parent, os.W_OK):
        raise OSError(errno.EACCES, "No permission to write in the folder of the file", name)
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "The file is read-only", name)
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
        with temporary.open("xb") as file:
            with suppress(OSError):  # there is no earlier file, or this disk has no modes
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        replace(temporary, target)
    except BaseException as error:
        temporary.unlink(missing_ok=True)
        if isinstance(error, OSError) and error.errno in _NO_ROOM and not error.filename:
            message = f"{os.strerror(error.errno)}, so nothing was saved or replaced"
            raise OSError(error.errno, message, os.fspath(path)) from None
        raise
    with suppress(OSError), ExitStack() as stack:  # not every system syncs folders
        stack.callback(os.close, folder := os.open(target.parent, os.O_RDONLY))
        os.fsync(folder)
