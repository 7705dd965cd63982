"""Read a corpus: check, number the tokens provisionally as they come, and choose the final ids."""

from collections.abc import Hashable, Iterable, Sequence, Sized
from operator import itemgetter
from typing import Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from firth.arrays import Array, frozen
from firth.engine.core.checks import check_iterable, flag
from firth.engine.core.columns import Column
from firth.engine.core.memory import is_mapped, spooled
from firth.engine.core.rows import checked_names
from firth.engine.core.threads import Progress, check_progress, thread_count
from firth.engine.count.tokens import check_tokens
from firth.errors import Argument, InvalidValueError
from firth.formats.atomic import PathLike, check_destination
from firth.text.corpus import numbering
from firth.text.corpus.contents import Contents, Draft
from firth.text.corpus.kept_text import KeptText, Recorder
from firth.text.corpus.labels import Labels, LabelsLike
from firth.text.corpus.numbering import checked_vocabulary
from firth.text.corpus.storage import assembled
from firth.text.encode import streams
from firth.text.encode.analyzer import Analyzer
from firth.text.encode.blocks import Place, in_texts
from firth.text.encode.streams import Encoded, Reading, encode_tokens
from firth.text.io.arrow import pieces_of_column
from firth.text.io.files import FileReader
from firth.text.io.sentences import Sentences
from firth.text.io.tables.columns import trimmed
from firth.text.tokenizer.tokenization import Tokenization, gap_rules
from firth.text.tokenizer.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary, as_vocabulary, recounted


class Encoding(NamedTuple):
    """The checked options that all ways of reading share."""

    tokenization: Tokenization
    threads: int
    given: Vocabulary | None = None
    to: PathLike | None = None
    keep_text: bool = False

    @classmethod
    def of(
        cls,
        tokenizer: Tokenizer | None,
        vocabulary: Iterable[str] | None,
        keep_positions: bool | None,
        to: PathLike | None,
        threads: int | None,
        keep_text: bool = False,
    ) -> Self:
        """Check the arguments of a constructor."""
        given = checked_vocabulary(vocabulary, tokenizer)
        rules = Tokenization(
            tokenizer, *gap_rules(keep_positions), "open" if given is None else "given"
        )
        to = None if to is None else check_destination(to)
        return cls(rules, thread_count(threads), given, to, flag("keep_text", keep_text))

    @property
    def analyzer(self) -> Analyzer:
        """The steps for text, which is read only where there is a tokenizer."""
        return cast("Analyzer", self.tokenization.analyzer)

    def reading(self, progress: Progress | None = None, documents: object = None) -> Reading:
        """Scratch goes on the disk that is to hold the corpus, since /tmp is often in memory."""
        folder = None if self.to is None else check_destination(self.to).parent
        return Reading(self.threads, folder, streams.reporter(progress, documents))


class Described(NamedTuple):
    """The ``names`` and ``labels`` arguments."""

    names: Iterable[Hashable] | None = None
    labels: LabelsLike | None = None

    def early(self, documents: object) -> "Described":
        """Check as much as can be checked before the documents are read."""
        if isinstance(documents, Sized):
            return Described(*self.sized(len(documents)))
        return Described(self.names, Labels.of(self.labels))  # a list of names may yet grow

    def sized(self, size: int) -> tuple[Sequence[Hashable], Labels]:
        """Return the names and the labels of so many documents."""
        return checked_names(self.names, size), Labels.of(self.labels).sized(size)

    def of_sentences(self, n_texts: int, parents: Array) -> "Described":
        """Give each sentence the labels of its text, and that text's name as ``"document"``."""
        names, labels = self.sized(n_texts)
        if "document" in labels:
            raise InvalidValueError(
                Argument("unit", "sentence"),
                " gives each sentence the label 'document', so rename your own label of that name",
            )
        return Described(None, Labels(labels.columns | {"document": Column(names)}).take(parents))


def read_texts(
    texts: Iterable[str],
    language: str | None,
    described: Described,
    how: Encoding,
    progress: Progress | None = None,
) -> Contents:
    """Tokenize texts or, given a language, their sentences."""
    check_iterable("texts", texts, "strings")
    described, reading = described.early(texts), how.reading(progress, None if language else texts)
    is_query = not (how.to or language or how.keep_text) and streams.is_short(texts)
    if how.given is not None and is_query:
        return _looked_up(texts, described, how, how.given, reading)
    pieces = pieces_of_column(texts)
    if language is None:
        return _finished(*_encoded(pieces, in_texts, how, reading), described, how)
    sentences = Sentences(pieces, in_texts, language)
    encoded, text = _encoded(iter(sentences), sentences.place, how, reading)
    return _finished(
        encoded, text, described.of_sentences(sentences.n_texts, sentences.parents), how
    )


def read_tokens(
    token_lists: Iterable[Iterable[str]],
    described: Described,
    how: Encoding,
    progress: Progress | None = None,
) -> Contents:
    """Number tokens that are already split."""
    check_iterable("token_lists", token_lists, "lists of tokens")
    described, reading = described.early(token_lists), how.reading(progress, token_lists)
    return _finished(encode_tokens(token_lists, reading), None, described, how)


def read_files(reader: FileReader, how: Encoding, progress: Progress | None = None) -> Contents:
    """Tokenize what a reader holds, or take the tokens of tagged files as they are."""
    reader.check_spared(how.to)
    report, reading = check_progress(progress), how.reading()
    if reader.is_tagged:
        recorder = Recorder(reading.folder)
        sentences = reader.tagged(report)
        tokens = recorder.tap_tagged(sentences) if how.keep_text else map(itemgetter(0), sentences)
        encoded, text = encode_tokens(tokens, reading), recorder.text
    else:
        encoded, text = _encoded(reader.pieces(report), reader.place, how, reading)
    return _finished(encoded, text, Described(reader.names(), labels_of_files(reader)), how)


def tokenizer_for(reader: FileReader, tokenizer: Tokenizer | None) -> Tokenizer | None:
    """Check the ``tokenizer`` argument for some files. Tagged ones have none."""
    if reader.is_tagged and tokenizer is not None:
        raise InvalidValueError(
            f"{reader.sources[0].label} is already cut into tokens, so a tokenizer would have no "
            "effect, nor would its options, such as ",
            Argument("stopwords"),
        )
    return None if reader.is_tagged else as_tokenizer(tokenizer)


def read_queries(
    texts: Iterable[Any],
    rules: Tokenization,
    known: Vocabulary,
    threads: int,
    *,
    lower: bool = True,
) -> Contents:
    """Read more texts as a model's own were read, under a vocabulary of their own."""
    if rules.tokenizer is not None:
        return read_texts(texts, None, Described(), Encoding(rules, threads))
    check_iterable("texts", texts, "texts")
    tokens = (rules.features(text, known, lower=lower) for text in texts)
    return read_tokens(tokens, Described(), Encoding(rules, threads))


def read_ids(
    tokens: ArrayLike,
    offsets: ArrayLike,
    vocabulary: Iterable[str],
    tokenizer: Tokenizer | None,
    described: Described,
    threads: int,
) -> Contents:
    """Check ids that the caller already has. Gaps among them count as asked for."""
    words = recounted(as_vocabulary(vocabulary))
    ids, bounds = map(_unshared, check_tokens(tokens, offsets, len(words), threads)[:2])
    tokenizer, gaps = None if tokenizer is None else as_tokenizer(tokenizer), ids.min(initial=0) < 0
    rules = Tokenization(tokenizer, bool(gaps), bool(gaps))
    return Contents(ids, bounds, words, rules, *described.sized(len(bounds) - 1))


def labels_of_files(reader: FileReader) -> Labels:
    """Return the folder and the label columns of each document that has been read."""
    listing, columns = reader.listing, {}
    if any(source.path for source in reader.sources):
        files = np.repeat(
            np.arange(len(listing.first_rows)), np.diff([*listing.first_rows, listing.n_rows])
        )
        columns["folder"] = Column([source.folder_name for source in reader.sources], files)
    for column, cells in listing.columns.items():
        columns[str(column)] = Column(list(map(trimmed, cells)))
    labels = Labels({name: column.factorized for name, column in columns.items()})
    if reader.sentences is None:
        return labels
    described = Described(reader.text_names(), labels)
    return Labels.of(described.of_sentences(listing.n_rows, reader.sentences.parents).labels)


def _encoded(
    pieces: Iterable[bytes], place: Place, how: Encoding, reading: Reading
) -> tuple[Encoded, KeptText | None]:
    recorder = Recorder(reading.folder)
    pieces = recorder.tap(pieces) if how.keep_text else pieces
    return streams.encode(pieces, place, how.analyzer, reading), recorder.text


def _finished(
    encoded: Encoded, text: KeptText | None, described: Described, how: Encoding
) -> Contents:
    names, labels = described.sized(len(encoded.offsets) - 1)
    ids, words = numbering.of_encoded(encoded, how.given, how.tokenization.gaps, how.threads)
    contents = Contents(*encoded[:2], words, how.tokenization, names, labels, text)
    return assembled(Draft.renumbering(contents, ids), how.to, how.threads)


def _looked_up(
    texts: Iterable[str], described: Described, how: Encoding, given: Vocabulary, reading: Reading
) -> Contents:
    """Encode a query or a few, in time that does not depend on the size of the vocabulary."""
    analyzer, tokens, offsets = how.analyzer, list[int](), [0]
    for text in texts:
        words = analyzer.features(text) if analyzer.makes_ngrams else analyzer.words(text)
        ids = [given.ids.get(word, -1) if word else -1 for word in words]
        tokens += ids if how.tokenization.gaps else [word for word in ids if word >= 0]
        offsets.append(len(tokens))
    if reading.report is not None:
        reading.report(len(offsets) - 1)
    arrays = frozen(np.array(tokens, np.int32)), frozen(np.array(offsets, np.int64))
    return Contents(*arrays, recounted(given), how.tokenization, *described.sized(len(offsets) - 1))


def _unshared(array: Array) -> Array:
    """Copy what the caller could still write to, since kernels trust the ids of a corpus."""
    if not is_mapped(array):
        return frozen(array.copy())
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return frozen(array if memoryview(owner).readonly else spooled([array], array.dtype))
