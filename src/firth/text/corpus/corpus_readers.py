"""The ways to make a corpus: from texts, from tokens, from files and from other corpora."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Sized
from typing import Literal, Self

from firth.engine.core.checks import check_iterable, choice
from firth.engine.core.threads import Progress, check_progress, thread_count
from firth.errors import InvalidTypeError
from firth.formats.atomic import PathLike, check_destination
from firth.text.corpus.corpus_data import CorpusData, Parts, assembled, holding
from firth.text.corpus.given_words import checked_vocabulary, look_up
from firth.text.corpus.joining import plan_join
from firth.text.corpus.kept_text import KeptText, Recorder
from firth.text.corpus.labels import DocumentLabels, LabelsLike, checked_labels
from firth.text.corpus.metadata import Metadata, labels_of_files, of_sentences
from firth.text.encode import numbering, streams
from firth.text.encode.blocks import Place, count_ends, in_texts
from firth.text.encode.renumbering import Segment
from firth.text.encode.streams import Encoded, Reading
from firth.text.encode.token_lists import encode_tokens
from firth.text.io.arrow import pieces_of_column
from firth.text.io.columns import Column
from firth.text.io.files import FileReader, Paths, Unit
from firth.text.io.sentences import Sentences
from firth.text.names import checked_names
from firth.text.tokenizer.tokenizer import Tokenizer, analyzer_of, as_tokenizer
from firth.text.vocabulary import Vocabulary, recounted


class CorpusReaders(CorpusData):
    """The constructors of `firth.Corpus`. Each checks, reads under provisional ids, and numbers."""

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        *,
        unit: Literal["sentence"] | None = None,
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        names: Iterable[Hashable] | None = None,
        labels: LabelsLike | None = None,
        keep_text: bool = False,
        keep_positions: bool = False,
        to: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Tokenize one document a string. The texts are read once, a few megabytes at a time.

        Args:
            texts: Strings, or a column of pandas, Polars or Arrow.
            unit: ``"sentence"`` makes each sentence a document. It carries its text's labels, and
                that text's name as the label ``"document"``.
            tokenizer: By default ``Tokenizer()``.
            vocabulary: A `Vocabulary` or a list of words, whose ids are kept.
            names: One name a text. By default documents are numbered, and sentences always are.
            labels: What is known of each text: a mapping such as ``{"genre": [...]}``, or a data
                frame. A missing value becomes ``None``.
            keep_text: Whether to keep the texts as written, for `text` and `concordance`.
            keep_positions: Whether stop words and unknown words leave a gap, or close up.
            to: Save the corpus to this file as it is read, and return it memory-mapped. Only the
                words and names are ever in memory. Meanwhile the disk holds the tokens twice.
            threads: How many threads to use; by default all.
            progress: Is told the documents split, and their total, or 0 if that is unknown.

        Returns:
            The corpus.

        Raises:
            InvalidTypeError: A text is missing or is no string, or ``texts`` is one string.
            InvalidValueError: There is not one name a text, or a token is over 1 MiB long.

        >>> from firth import Corpus
        >>> Corpus.from_texts(["Dr. Caius came. He left."], unit="sentence").offsets.tolist()
        [0, 3, 5]
        """
        choice("unit", unit, (None, "sentence"))
        tokenizer = as_tokenizer(tokenizer)
        given = checked_vocabulary(vocabulary, tokenizer)
        reading = _reading(keep_positions, to, threads)
        check_iterable("texts", texts, "strings")
        reading = reading._replace(report=streams.reporter(progress, None if unit else texts))
        names = _early_names(names, texts)
        metadata = Metadata(_early_labels(labels, texts), None, keep_positions, given is not None)
        if given is not None and not (to or unit or keep_text) and streams.is_short(texts):
            tokens, offsets = look_up(texts, tokenizer, given, keep_positions)
            if reading.report is not None:
                reading.report(len(offsets) - 1)
            parts = Parts([], recounted(given), names, tokenizer, metadata)
            return holding(cls, tokens, offsets, parts, reading.threads)
        pieces, place, sentences = pieces_of_column(texts), in_texts, None
        ends: list[int] = []
        if unit is not None:
            sentences = Sentences(_counting(pieces, ends), place)
            pieces, place = iter(sentences), sentences.place
        encoded, text = _encode(pieces, place, tokenizer, reading, keep_text)
        if sentences is not None:
            of_texts = metadata.labels.check_size(sum(ends))
            inherited = of_sentences(of_texts, checked_names(names, sum(ends)), sentences.parents)
            names, metadata = None, metadata._replace(labels=inherited)
        parts = Parts(
            *numbered(encoded, given, reading), names, tokenizer, metadata._replace(text=text)
        )
        del encoded
        return assembled(cls, parts, to, reading.threads)

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Iterable[str]],
        *,
        vocabulary: Iterable[str] | None = None,
        names: Iterable[Hashable] | None = None,
        labels: LabelsLike | None = None,
        keep_positions: bool = False,
        to: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Take one list of strings a document, just as they are.

        Args:
            token_lists: The tokens of each document.
            vocabulary: A `Vocabulary` or a list of words, whose ids are kept.
            names: One name a document; by default its row number.
            labels: What is known of each document, as for `from_texts`.
            keep_positions: Whether unknown words leave a gap, or close up.
            to: A file for the corpus, as for `from_texts`.
            threads: How many threads to use; by default all.
            progress: Is told the documents done, and their total, or 0 if that is unknown.

        Returns:
            The corpus, which has no tokenizer.

        Raises:
            InvalidTypeError: A document is one string, or a token is no string.
            InvalidValueError: There is not one name a document.

        >>> from firth import Corpus
        >>> Corpus.from_tokens([["New York", "Rome"], ["Rome"]]).vocabulary.words
        ['Rome', 'New York']
        """
        given, reading = checked_vocabulary(vocabulary, None), _reading(keep_positions, to, threads)
        check_iterable("token_lists", token_lists, "lists of tokens")
        reading = reading._replace(report=streams.reporter(progress, token_lists))
        names = _early_names(names, token_lists)
        metadata = Metadata(_early_labels(labels, token_lists), closed_vocabulary=given is not None)
        encoded = encode_tokens(token_lists, reading)
        parts = Parts(*numbered(encoded, given, reading), names, None, metadata)
        del encoded
        return assembled(cls, parts, to, reading.threads)

    @classmethod
    def from_files(
        cls,
        paths: Paths,
        *,
        unit: Unit | None = None,
        column: Column | Sequence[Column] | None = None,
        name_column: Column | None = None,
        label_columns: Sequence[Column] = (),
        delimiter: str | None = None,
        quoting: bool | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        keep_text: bool = False,
        keep_positions: bool = False,
        to: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Read and tokenize files, which may be compressed.

        Args:
            paths: One or more files or folders, or ``"-"`` for standard input. Folders are read
                recursively and sorted, without hidden files.
            unit: What makes a document: a ``"line"``, a ``"paragraph"``, a ``"sentence"`` or a
                ``"file"``, which is named by its stem. By default a named file gives lines, and a
                folder gives files.
            column: Read CSV, TSV, JSON or Parquet, and take this column of each record: a name, a
                dotted path into JSON, a position from 0 in a table without a header, or a list of
                these, whose texts are joined.
            name_column: The column that names each record.
            label_columns: The columns to keep as labels, as strings, or ``None`` for an empty cell.
                Each document also gets the label ``"folder"``: the folder that its file lies in.
            delimiter: What separates cells, if not a comma, a semicolon or a tab.
            quoting: Whether quotes enclose cells, for a table that can be read both ways.
            encoding: It is never guessed.
            errors: As for ``open``: ``"replace"`` reads past bytes that do not decode.
            tokenizer: By default ``Tokenizer()``.
            vocabulary: A `Vocabulary` or a list of words, whose ids are kept.
            keep_text: Whether to keep the texts as written, for `text` and `concordance`.
            keep_positions: Whether stop words and unknown words leave a gap, or close up.
            to: A file for the corpus, as for `from_texts`.
            threads: How many threads to use; by default all.
            progress: Is told the bytes read, and their total, or 0 if that is unknown.

        Returns:
            The corpus.

        Raises:
            FileNotFoundError: A path leads nowhere.
            InvalidValueError: A file is damaged, in another encoding, or lacks the column. The
                message names the file and the line.

        >>> import firth, pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     _ = pathlib.Path(folder, "plays.csv").write_text("title,line\\nLear,Howl howl\\n")
        ...     firth.Corpus.from_files(folder, column=["title", "line"]).bag_of_words(0)
        Counter({'howl': 2, 'lear': 1})
        """
        tokenizer = as_tokenizer(tokenizer)
        given = checked_vocabulary(vocabulary, tokenizer)
        reading = _reading(keep_positions, to, threads)
        progress = check_progress(progress)
        reader = FileReader(
            paths,
            unit,
            column,
            name_column,
            delimiter,
            encoding,
            errors,
            quoting,
            label_columns or (),
        )
        reader.check_spared(to)
        pieces = reader.pieces(progress)
        encoded, text = _encode(pieces, reader.place, tokenizer, reading, keep_text)
        metadata = Metadata(labels_of_files(reader), text, keep_positions, given is not None)
        parts = Parts(*numbered(encoded, given, reading), reader.names(), tokenizer, metadata)
        del encoded
        return assembled(cls, parts, to, reading.threads)

    @classmethod
    def concat(
        cls, corpora: Iterable[Self], *, to: PathLike | None = None, threads: int | None = None
    ) -> Self:
        """Join corpora, with the same result as reading all their documents at once.

        Args:
            corpora: Corpora with equal tokenizers. If their vocabularies are equal, the ids stay.
            to: A file for the result, as for `from_texts`. It may be the one that a part was
                loaded from.
            threads: How many threads to use; by default all.

        Returns:
            A corpus of all their documents, in order. A label that a part lacks is ``None`` there,
            and the text is kept if all the parts have theirs.

        Raises:
            InvalidValueError: There is no corpus, or the tokenizers differ.

        >>> from firth import Corpus
        >>> Corpus.concat([Corpus.from_texts(["a b"]), Corpus.from_texts(["b"])]).tokens.tolist()
        [1, 0, 0]
        """
        check_iterable("corpora", corpora, "corpora")
        threads = _reading(False, to, threads).threads
        listed = list(corpora)
        for corpus in listed:
            if not isinstance(corpus, CorpusData):
                raise InvalidTypeError(
                    f"corpora must hold Corpus objects, not {type(corpus).__name__}"
                )
        return assembled(cls, plan_join(listed, threads), to, threads)


def numbered(
    encoded: Encoded, given: Vocabulary | None, reading: Reading
) -> tuple[list[Segment], Vocabulary]:
    """Choose the final ids of what has been read."""
    new_ids, words = numbering.of_encoded(encoded, given, reading.keep_positions, reading.threads)
    return [Segment(encoded.tokens, encoded.offsets, new_ids)], words


def _encode(
    pieces: Iterable[bytes], place: Place, tokenizer: Tokenizer, reading: Reading, keep_text: bool
) -> tuple[Encoded, KeptText | None]:
    recorder = Recorder(reading.folder)
    pieces = recorder.tap(pieces) if keep_text else pieces
    return streams.encode(pieces, place, analyzer_of(tokenizer), reading), recorder.text


def _counting(pieces: Iterable[bytes], ends: list[int]) -> Iterator[bytes]:
    """Yield pieces, and note how many texts end in each."""
    for piece in pieces:
        ends.append(count_ends(piece))
        yield piece


def _early_labels(labels: LabelsLike | None, documents: object) -> DocumentLabels:
    checked = checked_labels(labels)
    return checked.check_size(len(documents)) if isinstance(documents, Sized) else checked


def _reading(keep_positions: bool, to: PathLike | None, threads: int | None) -> Reading:
    # Scratch files go on the disk that is to hold the corpus, since /tmp is often in memory.
    folder = None if to is None else check_destination(to).parent
    return Reading(thread_count(threads), keep_positions, folder)


def _early_names(names: Iterable[Hashable] | None, documents: object) -> Iterable[Hashable] | None:
    """Check a ``names`` argument as far as can be done before the documents are read."""
    if names is not None and isinstance(documents, Sized):
        return checked_names(names, len(documents))
    return names  # which may be a list that grows as the documents are drawn
