"""Replace and delete files that are still mapped, which on Windows takes some arranging."""

import ctypes
import io
import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path

_GENERIC_READ = 0x80000000
_SHARE_READ_AND_DELETE = 0x1 | 0x4


def open_to_map(path: Path) -> io.BufferedReader:
    """Open a file for reading, in a way that lets it be renamed or deleted meanwhile."""
    if sys.platform == "win32":
        import msvcrt
        from ctypes import wintypes

        reopen = ctypes.WinDLL("kernel32", use_last_error=True).ReOpenFile
        reopen.argtypes, reopen.restype = [wintypes.HANDLE, *[wintypes.DWORD] * 3], ctypes.c_ssize_t
        with path.open("rb") as file:
            handle = reopen(
                msvcrt.get_osfhandle(file.fileno()), _GENERIC_READ, _SHARE_READ_AND_DELETE, 0
            )
            if handle == -1:
                raise OSError(None, ctypes.FormatError(), str(path), ctypes.get_last_error())
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT), "rb")
    return path.open("rb")


def discard(path: Path) -> None:
    """Delete a file, at the latest when its last map is gone."""
    if sys.platform == "win32":
        os.close(os.open(path, os.O_RDONLY | os.O_TEMPORARY))
    else:
        path.unlink()


def replace(new: Path, target: Path) -> None:
    """Rename ``new`` to ``target``. Windows cannot overwrite a mapped file, only move it."""
    try:
        new.replace(target)
    except PermissionError:
        if sys.platform != "win32":
            raise
        aside = target.rename(target.with_name(f".firth-{secrets.token_hex(8)}.old"))
        try:
            new.replace(target)
        except BaseException:
            aside.rename(target)
            raise
        with suppress(OSError):
            discard(aside)
