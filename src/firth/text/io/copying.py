"""Copy chosen records of the files that were read, in the files' own format."""

import codecs
import io
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from firth.arrays import Array
from firth.errors import Argument, InvalidValueError
from firth.formats.atomic import PathLike, as_path, check_destination, compression_of, is_stream
from firth.text.encode.blocks import count_ends
from firth.text.io import markup
from firth.text.io.decoding import packing, unpacked
from firth.text.io.files import FileReader
from firth.text.io.folders import Source
from firth.text.io.options import ReadOptions
from firth.text.io.tables import parquet


def by_whole_lines(reader: FileReader) -> FileReader:
    """Return a reader for which a carriage return ends no line of a file that has line feeds.

    Otherwise half of such a line could go, and the rest would run into the next one.
    """

    def marked(source: Source) -> Source:
        with source.open() as raw:
            parts = _bytewise(raw, source, reader.options)
            return source._replace(stray_returns=any(b"\n" in part for part in parts))

    return reader if reader.options.projection else reader.over(list(map(marked, reader.sources)))


def check_copy(reader: FileReader, to: PathLike) -> None:
    """Refuse, before anything long is done, what `copy_records` could not do."""
    if not is_stream(to):
        check_destination(to)
    reader.check_spared(to)
    first = reader.sources[0]
    form = _form(reader, first)
    for source in reader.sources[1:]:
        if (other := _form(reader, source)) != form:
            differ = "columns or delimiters" if other[0] == form[0] else "formats"
            raise InvalidValueError(
                f"{first.label} and {source.label} have different {differ}, so their records "
                "cannot be copied into one file"
            )
    named = Source(as_path(to), "file").suffix
    is_parquet = form[0] == "Parquet"
    if (_FORMATS.get(named, form[0]) != form[0] and named != first.suffix) or (
        is_parquet and compression_of(to)
    ):
        raise InvalidValueError(
            f"records are copied in their own format, {form[0]}, so {to} should end in "
            f"{first.suffix or '.txt'}"
        )


def copy_records(reader: FileReader, keep: Array, to: PathLike) -> None:
    """Write the documents for which ``keep`` is true, whole or not at all.

    One file is copied byte for byte, but for the lines of the records that go. Later files add
    their records without their headers. The suffix of ``to`` says whether to compress.
    """
    check_copy(reader, to)
    choices = _Choices(keep)
    with packing(to) as file:
        if reader.sources[0].suffix in parquet.SUFFIXES:
            _copy_parquet(reader.sources, choices, file)
        else:
            lines = _ended(_kept_lines(reader, choices))
            if not _is_bytewise(encoding := reader.options.encoding):
                lines = codecs.iterencode(map(bytes.decode, lines), encoding)
            file.writelines(lines)
        choices.check_done()


_FORMATS = dict.fromkeys(parquet.SUFFIXES, "Parquet") | {
    ".csv": "CSV",
    ".tsv": "TSV",
    ".json": "JSON Lines",
    ".jsonl": "JSON Lines",
    ".ndjson": "JSON Lines",
}


class _Choices:
    """Gives out the values of a mask in order, and checks that there is one for each record."""

    def __init__(self, keep: Array) -> None:
        self._keep, self._taken = keep, 0

    def take(self, size: int) -> Array:
        self._taken += size
        if self._taken > len(self._keep):
            self.check_done()
        return self._keep[self._taken - size : self._taken]

    def check_done(self) -> None:
        if self._taken != len(self._keep):
            raise InvalidValueError(
                f"the files no longer hold the {len(self._keep):,} records that were read, "
                "so nothing was written"
            )


def _form(reader: FileReader, source: Source) -> tuple[Any, ...]:
    """Return a file's format, and all else that must be equal for its records to join another's."""
    projection = reader.options.projection
    if source.size is None:
        raise InvalidValueError(f"{source.label} cannot be read twice; save it as a file")
    by_line = source.unit in ("line", "record") and reader.options.unit != "sentence"
    if not by_line or reader.is_tagged or source.suffix in markup.SUFFIXES:
        raise InvalidValueError(
            f"the documents of {source.label} cannot be copied: they must be lines of plain text, "
            "as with ",
            Argument("unit", "line"),
            ", or records, as with the ",
            Argument("column"),
            " option",
        )
    if projection is None:
        return ("lines",)
    with source.open() as raw:
        if source.suffix in parquet.SUFFIXES:
            with parquet.opened(raw, source.label) as file:
                return "Parquet", file.schema_arrow
        _, name, dialect = reader.records_of(source, raw, projection)
    if name == "JSON":
        raise InvalidValueError(
            f"the records of {source.label} cannot be copied unless each has a line of its own; "
            "convert it to JSON Lines"
        )
    if dialect is None:
        return (name,)
    name = "TSV" if dialect.delimiter == "\t" else name
    return name, dialect.delimiter, dialect.first_row if dialect.last_line else dialect.width


def _copy_parquet(sources: list[Source], choices: _Choices, out: BinaryIO) -> None:
    from pyarrow.parquet import ParquetWriter

    with sources[0].open() as raw, parquet.opened(raw, sources[0].label) as first:
        schema, stored = first.schema_arrow, first.metadata
        codec = stored.row_group(0).column(0).compression if stored.num_row_groups else "SNAPPY"
    codec = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}.get(codec, codec)
    with ParquetWriter(out, schema, compression=codec) as writer:
        for source in sources:
            with source.open() as raw:
                for batch in parquet.batches_of(raw, source.label, None):
                    writer.write_batch(batch.filter(choices.take(len(batch))))


def _kept_lines(reader: FileReader, choices: _Choices) -> Iterator[bytes]:
    """Yield the lines to write. The code that read the documents says which lines each has."""
    projection = reader.options.projection
    for position, source in enumerate(reader.sources):
        with source.open() as raw, source.open() as again:
            lines = _lines(_bytewise(again, source, reader.options), source.stray_returns)
            first, done = next(lines, b""), 0
            mark = codecs.BOM_UTF8 if first.startswith(codecs.BOM_UTF8) else b""
            lines = chain(filter(None, [first.removeprefix(mark)]), lines)
            yield mark * (not position)
            spans: Iterable[tuple[object, int, int]]
            if projection is None:
                size = sum(map(count_ends, reader.over([source]).pieces(None)))
                spans = ((None, number, 1) for number in range(1, size + 1))
            else:
                spans, _, dialect = reader.records_of(source, raw, projection)
                if position and dialect:
                    deque(islice(lines, done := dialect.last_line), 0)
            for _, number, n_lines in spans:
                yield from islice(lines, number - 1 - done)  # a header, or empty rows
                record, done = list(islice(lines, n_lines)), number - 1 + n_lines
                if choices.take(1)[0]:
                    yield from record
            if projection or position == len(reader.sources) - 1:  # or blank lines would count
                yield from lines


def _is_bytewise(encoding: str) -> bool:
    """Tell whether an encoding has ASCII's bytes for line endings, as UTF-16 has not."""
    return b"a\r\n".decode(encoding, "ignore") == "a\r\n"


def _bytewise(raw: BinaryIO, source: Source, options: ReadOptions) -> Iterator[bytes]:
    """Yield the bytes of a file: as they are if `_is_bytewise`, or else in UTF-8."""
    parts = unpacked(raw, source.label)
    if _is_bytewise(options.encoding):
        return parts
    return map(str.encode, codecs.iterdecode(parts, options.encoding, options.errors))


def _lines(parts: Iterable[bytes], stray_returns: bool) -> Iterator[bytes]:
    """Yield lines with their endings."""
    rest = b""
    for part in parts:
        data = rest + part
        *lines, rest = io.BytesIO(data) if stray_returns else data.splitlines(keepends=True)
        yield from lines
    yield from filter(None, [rest])


def _ended(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Keep lines apart: a file may end without a line ending, and CR before LF is only one."""
    last, ending = b"\n", b"\n"
    for line in filter(None, lines):
        if not last.endswith((b"\n", b"\r")) and last != codecs.BOM_UTF8:
            yield ending
        elif line == b"\n" and last.endswith(b"\r"):
            yield line
        if line.endswith(b"\n"):
            ending = b"\r\n" if line.endswith(b"\r\n") else b"\n"
        yield (last := line)
