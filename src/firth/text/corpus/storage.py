"""Give a corpus its final ids, in memory or in a file, and read it from one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.memory import Spool, spooled
from firth.engine.core.threads import thread_count
from firth.engine.count.times import as_times
from firth.engine.count.tokens import check_tokens
from firth.errors import InvalidValueError
from firth.formats import archive
from firth.formats.archive import Reader, Writer, ZipWriter
from firth.formats.atomic import PathLike, check_destination
from firth.text.corpus.contents import Contents, Draft, counted_words
from firth.text.corpus.kept_text import KeptText
from firth.text.corpus.labels import Labels
from firth.text.corpus.values import read_names, read_words, write_names, write_words
from firth.text.encode.renumbering import Segment, ids_by_order, join, renumber, size_after
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.vocabulary import redacted, taken


def assembled(draft: Draft, to: PathLike | None, threads: int) -> Contents:
    """Write the tokens and offsets of a draft: in memory, or to a file that is then mapped."""
    if to is None:
        return draft.contents.with_ids(*join(draft.segments, threads))
    # Scratch goes on the disk that is to hold the file, since /tmp is often in memory.
    with archive.writing(to) as file:
        _write(file, draft, check_destination(to).parent, threads)
    with archive.reading(to, mapped=True, trusted=True) as written:
        tokens, offsets, members = _ids(written)
    return draft.contents._replace(tokens=tokens, offsets=offsets, members=members)


def write_contents(file: Writer, contents: Contents) -> None:
    """Save a corpus, without any word that only documents which were taken out had.

    A pickle keeps the ids, so that what another process counts fits the columns of this one.
    """
    if contents.selected and contents.tokenization.vocabulary != "given" and not file.whole:
        words = counted_words(contents, thread_count(None))
        unused = np.asarray(words.counts) == 0
        contents = contents._replace(cut_from=contents.digest())
        if isinstance(file, ZipWriter):
            used = np.flatnonzero(~unused)
            contents = contents._replace(words=taken(words, used), selected=False)
            _write(file, Draft.renumbering(contents, ids_by_order(used, len(words))), None, 1)
            return
        contents = contents._replace(words=redacted(words, unused))
    _write_description(file, contents)
    file.array("tokens", contents.tokens)
    _write_offsets(file, contents)


def _write(file: ZipWriter, draft: Draft, folder: Path | None, threads: int) -> None:
    _write_description(file, draft.contents)
    size = sum(size_after(segment, threads) for segment in draft.segments)
    with Spool(np.int64, folder) as runs:
        file.pieces("tokens", _renumbered(draft.segments, runs, threads), (size,), np.int32)
        _write_offsets(file, draft.contents.with_ids(draft.contents.tokens, runs.mapped()))


def _write_offsets(file: Writer, contents: Contents) -> None:
    file.array("offsets", contents.offsets)
    if contents.members is not None:
        file.array("member_offsets", contents.members)


def _write_description(file: Writer, contents: Contents) -> None:
    times, rules = contents.times, contents.tokenization.manifest(file)
    time_type = None if times is None else times.dtype.str
    file.manifest(
        "corpus", **rules, selected=contents.selected, cut_from=contents.cut_from, times=time_type
    )
    if times is not None:
        file.array("times", times)
    write_words(file, contents.words)
    write_names(file, "names", contents.names)
    contents.labels.write(file)
    if contents.text is not None:
        contents.text.write(file)


def read_contents(file: Reader) -> Contents:
    """Check and return the corpus that an archive holds."""
    rules = Tokenization.read(file)
    with file.checking():
        (tokens, offsets, members), words = _ids(file), read_words(file)
        names = read_names(file, "names", len(offsets) - 1)
        if not file.trusted:
            threads = thread_count(file.opening.threads)
            tokens, offsets, _ = check_tokens(tokens, offsets, len(words), threads)
            if members is not None and not (
                np.isin(offsets, members).all()
                and (np.diff(members, prepend=0, append=len(tokens)) >= 0).all()
            ):
                raise InvalidValueError("member_offsets.npy must ascend, and hold all the offsets")
        if file.version < 3 and tokens.min(initial=0) < 0:  # a gap was there only if asked for
            stop_gaps = file.json("metadata")["stop_gaps"] if file.version > 1 else None
            rules = replace(rules, gaps=stop_gaps is not False, keep_positions=True)
        labels, text = Labels.read(file, len(names)), KeptText.read(file, len(names))
        selected = bool(file.manifest.get("selected"))
        cut_from = str(digest) if (digest := file.manifest.get("cut_from")) else None
        times = _times(file, offsets) if file.manifest.get("times") else None
    arrays = frozen(tokens), frozen(offsets)
    return Contents(*arrays, words, rules, names, labels, text, selected, times, members, cut_from)


def _times(file: Reader, offsets: Array) -> Array:
    times = as_times("times.npy", file.array("times", file.manifest["times"]))
    if len(times) != offsets[-1]:
        raise InvalidValueError("times.npy must hold a time for each token")
    return frozen(times)


def _ids(file: Reader) -> tuple[Array, Array, Array | None]:
    members = frozen(file.array("member_offsets", "<i8")) if "member_offsets.npy" in file else None
    return frozen(file.array("tokens", "<i4")), frozen(file.array("offsets", "<i8")), members


def spool_segment(segment: Segment, threads: int) -> tuple[Array, Array]:
    """Return the tokens and offsets of a segment, renumbered, in temporary files."""
    with Spool(np.int64) as offsets:
        return spooled(_renumbered([segment], offsets, threads), np.int32), offsets.mapped()


def _renumbered(segments: list[Segment], offsets_out: Spool, threads: int) -> Iterator[Array]:
    """Yield the final tokens in pieces, and append the final offsets as they go by."""
    offsets_out.append(np.zeros(1))
    written = 0
    for tokens, offsets, new_ids, close_gaps in segments:
        at, document = 0, 1
        while document < len(offsets):
            ends = offsets[document : document + archive.PIECE // 8]
            stop = min(at + archive.PIECE, int(ends[-1]))
            ends = ends[: np.searchsorted(ends, stop, "right")] - at
            piece = tokens[at:stop]
            if new_ids is not None:
                piece, ends = renumber(piece, ends, new_ids, threads, close_gaps=close_gaps)
            offsets_out.append(ends + written)
            yield piece
            at, document, written = stop, document + len(ends), written + len(piece)
