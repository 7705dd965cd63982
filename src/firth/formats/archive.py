"""The container of a saved model: a ZIP file of JSON and of arrays that can be memory-mapped.

docs/formats.md specifies it. A pickle holds the same members, in a dictionary.
"""

import io
import json
import math
import mmap
import struct
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike

from firth.arrays import Array
from firth.errors import InvalidValueError
from firth.formats.atomic import PathLike, as_path, atomic_write, is_stream
from firth.formats.mapped_files import open_to_map
from firth.pickling import State

VERSION = 3
PIECE = 1 << 22  # elements or bytes handled at once, which bounds memory and the wait for Ctrl-C

_ALIGNMENT = 64  # NumPy pads an array's header to the same
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the sizes of the name and the extra fields
_ZIP64_FIELD = 20
_PADDING_FIELD = struct.Struct("<HH")
_PADDING_ID = 0xF17B  # any reader skips a field that it does not know
_NPY_START = struct.Struct("<8sH")
_NPY_MAGIC = npy.magic(1, 0)


class Writer(ABC):
    """Adds members to an archive."""

    in_memory = False
    """Whether values stay as they are, so that JSON need not be able to hold them."""
    whole = False
    """Whether even the words of documents that were taken out stay, as they do in a copy."""

    def manifest(self, kind: str, **settings: object) -> None:
        """Say what the archive holds."""
        self.json("manifest", {"format": "firth", "version": VERSION, "kind": kind, **settings})

    @abstractmethod
    def json(self, name: str, value: object) -> None:
        """Add plain values."""

    @abstractmethod
    def array(self, name: str, array: Array, dtype: DTypeLike | None = None) -> None:
        """Add an array."""


class StateWriter(Writer):
    """Gathers members in a dictionary, without copying them."""

    in_memory = True

    def __init__(self, *, whole: bool) -> None:
        self.members: State = {}
        self.whole = whole

    def json(self, name: str, value: object) -> None:
        self.members[f"{name}.json"] = value

    def array(self, name: str, array: Array, dtype: DTypeLike | None = None) -> None:
        self.members[f"{name}.npy"] = np.asarray(array, dtype)


class ZipWriter(Writer):
    """Writes members to a file, a few megabytes at a time. The same calls give the same bytes."""

    def __init__(self, file: BinaryIO, archive: zipfile.ZipFile) -> None:
        self._file, self._archive = file, archive

    def json(self, name: str, value: object) -> None:
        # Unescaped, two lone surrogates do not merge into one character.
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        with self._open(f"{name}.json") as member:
            member.write(text.encode("utf-8", "surrogatepass"))

    def array(self, name: str, array: Array, dtype: DTypeLike | None = None) -> None:
        step = max(1, PIECE // max(1, math.prod(array.shape[1:])))
        pieces = (array[at : at + step] for at in range(0, len(array), step))
        self.pieces(name, pieces, array.shape, dtype or array.dtype)

    def pieces(
        self, name: str, pieces: Iterable[Array], shape: tuple[int, ...], dtype: DTypeLike
    ) -> None:
        """Add an array that is made as it is written."""
        stored = np.dtype(dtype).newbyteorder("<")
        header = {"descr": stored.str, "fortran_order": False, "shape": tuple(map(int, shape))}
        with self._open(f"{name}.npy") as member:
            npy.write_array_header_1_0(member, header)
            for piece in pieces:
                member.write(np.ascontiguousarray(piece, stored).reshape(-1).view(np.uint8).data)

    def _open(self, filename: str) -> IO[bytes]:
        info = zipfile.ZipInfo(filename)  # dated 1980
        info.create_system, info.external_attr = 3, 0o644 << 16
        header = _LOCAL_HEADER.size + len(filename) + _PADDING_FIELD.size + _ZIP64_FIELD
        padding = -(self._file.tell() + header) % _ALIGNMENT
        info.extra = _PADDING_FIELD.pack(_PADDING_ID, padding) + bytes(padding)
        return self._archive.open(info, "w", force_zip64=True)


@contextmanager
def writing(path: PathLike) -> Iterator[ZipWriter]:
    """Write a model file, whole or not at all."""
    with atomic_write(_file(path)) as file, zipfile.ZipFile(file, "w") as archive:
        yield ZipWriter(file, archive)


class Opening(NamedTuple):
    """What `firth.load` was given besides the path."""

    stemmer: str | Callable[[str], str] | None = None
    split: Callable[[str], Iterable[str]] | None = None
    threads: int | None = None


class Reader(ABC):
    """Hands out the members of an archive.

    Attributes:
        label: What a message calls the archive.
        trusted: Whether the arrays are known to be valid, so that no pass over them is needed.
    """

    in_memory = False
    """Whether values are as they were written: tuples, functions and all."""

    def __init__(self, label: str, trusted: bool, opening: Opening) -> None:
        self.label, self.trusted, self.opening = label, trusted, opening
        self.manifest = self._checked_manifest()
        self.version: int = self.manifest["version"]

    @abstractmethod
    def __contains__(self, filename: str) -> bool: ...

    @abstractmethod
    def json(self, name: str) -> Any:
        """Return plain values."""

    @abstractmethod
    def array(self, name: str, *dtypes: str, ndim: int = 1) -> Array:
        """Return an array, which must have one of the given types."""

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Blame the file for whatever is refused within."""
        try:
            yield
        except KeyError as error:
            raise InvalidValueError(f"{self.label} is damaged: it lacks {error}") from None
        except (
            ValueError,
            TypeError,
            OverflowError,
            RecursionError,
            SyntaxError,
            TokenError,
        ) as error:
            raise InvalidValueError(f"{self.label} is damaged: {error}") from None

    def _checked_manifest(self) -> dict[str, Any]:
        with self.checking():
            manifest = self.json("manifest") if "manifest.json" in self else None
        if not (isinstance(manifest, dict) and manifest.get("format") == "firth"):
            raise InvalidValueError(
                f"{self.label} is not a firth model: it has no manifest of firth's"
            )
        version = manifest.get("version")
        if type(version) is not int or version < 1:
            raise InvalidValueError(f"{self.label} is damaged: its format version is {version!r}")
        if version > VERSION:
            raise InvalidValueError(
                f"{self.label} has format version {version}, and this firth reads up to version "
                f"{VERSION}; upgrade firth"
            )
        return manifest


class StateReader(Reader):
    """Hands out what a `StateWriter` gathered."""

    in_memory = True

    def __init__(self, members: State) -> None:
        self._members = members
        super().__init__("the pickle", trusted=True, opening=Opening())

    def __contains__(self, filename: str) -> bool:
        return filename in self._members

    def json(self, name: str) -> Any:
        return self._members[f"{name}.json"]

    def array(self, name: str, *dtypes: str, ndim: int = 1) -> Array:
        return np.ascontiguousarray(self._members[f"{name}.npy"])


class ZipReader(Reader):
    """Hands out the members of a file, once their sizes and checksums have been tested."""

    def __init__(
        self, file: io.BufferedReader, label: str, mapped: bool, trusted: bool, opening: Opening
    ) -> None:
        self._file = file
        try:
            self._members = {info.filename: info for info in zipfile.ZipFile(file).infolist()}
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            if _starts_with_manifest(file):
                raise InvalidValueError(
                    f"{label} is a firth model that is cut short or damaged"
                ) from None
            raise InvalidValueError(f"{label} is not a firth model: it is not a ZIP file") from None
        self._size = file.seek(0, io.SEEK_END)
        self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else None
        super().__init__(label, trusted, opening)

    def __contains__(self, filename: str) -> bool:
        return filename in self._members

    def json(self, name: str) -> Any:
        return json.loads(str(self._bytes(f"{name}.json").data, "utf-8", "surrogatepass"))

    def array(self, name: str, *dtypes: str, ndim: int = 1) -> Array:
        raw = self._bytes(f"{name}.npy")
        magic, size = _NPY_START.unpack(raw[: _NPY_START.size].tobytes().ljust(_NPY_START.size))
        if magic != _NPY_MAGIC:
            raise InvalidValueError(f"{name}.npy is not an array in version 1.0 of NumPy's format")
        start = _NPY_START.size + size
        header = io.BytesIO(raw[len(magic) : start].tobytes())
        shape, fortran_order, dtype = npy.read_array_header_1_0(header)
        if dtype.str not in dtypes or len(shape) != ndim or fortran_order:
            raise InvalidValueError(
                f"{name}.npy must hold {' or '.join(dtypes)} in C order with ndim {ndim}, "
                f"not {dtype.str} of shape {shape}"
            )
        if len(raw) - start != math.prod(shape) * dtype.itemsize:
            raise InvalidValueError(
                f"{name}.npy does not hold as many values as its shape, {shape}"
            )
        values = np.frombuffer(raw[start:].data, dtype)  # SciPy would copy a view of more bytes
        return np.require(values.reshape(shape), requirements="A")

    def _bytes(self, filename: str) -> Array:
        info = self._members[filename]
        start, size = self._start(info), info.file_size
        if self._map is None:
            raw = np.empty(size, np.uint8)
        else:
            raw = np.frombuffer(self._map, np.uint8, size, start)
        if self._map is not None and self.trusted:
            return raw
        checksum = 0
        self._file.seek(start)
        for at in range(0, size, PIECE):
            piece = raw[at : at + PIECE].data
            if self._map is None:
                self._file.readinto(piece)
            checksum = zlib.crc32(piece, checksum)
        if checksum != info.CRC:
            raise InvalidValueError(f"{filename} fails its checksum")
        return raw

    def _start(self, info: zipfile.ZipInfo) -> int:
        """Return where a member's bytes begin."""
        if info.compress_type != zipfile.ZIP_STORED:
            raise InvalidValueError(f"{info.filename} is compressed, and members must be stored")
        start = info.header_offset + _LOCAL_HEADER.size
        if info.header_offset >= 0 and start <= self._size:
            self._file.seek(info.header_offset)
            start += sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size)))
            if start + info.file_size <= self._size:
                return start
        raise InvalidValueError(f"{info.filename} lies outside the file")


def is_model(path: PathLike) -> bool:
    """Tell whether a file begins as `ZipWriter` begins one, though it may be damaged further on."""
    with as_path(path).open("rb") as file:
        return _starts_with_manifest(file) and b'{"format":"firth"' in file.read(3 * _ALIGNMENT)


def _starts_with_manifest(file: BinaryIO) -> bool:
    file.seek(0)
    return b"manifest.json" in file.read(_ALIGNMENT)


@contextmanager
def reading(
    path: PathLike, *, mapped: bool, trusted: bool = False, opening: Opening | None = None
) -> Iterator[Reader]:
    """Open a model file. ``trusted`` skips the checksums of a mapped one just written or tested."""
    with open_to_map(Path(_file(path))) as file:
        yield ZipReader(file, str(path), mapped, trusted, opening or Opening())


def _file(path: PathLike) -> PathLike:
    if is_stream(path):
        raise InvalidValueError(f"a model must be a file, not a pipe or a device, as {path} is")
    return path
