"""Documents as one array of word ids."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.checks import check_iterable, choice, whole_number
from firth.engine.core.memory import Memory
from firth.engine.core.rows import Names, Rows, Selection
from firth.engine.core.threads import Progress, thread_count
from firth.engine.count.counting import cooccurrence, document_term
from firth.engine.count.tokens import USUAL_WINDOW, Decay, WindowLike
from firth.errors import Argument, InvalidTypeError, InvalidValueError, OutOfRangeError
from firth.formats.archive import Reader, Writer
from firth.formats.atomic import PathLike
from firth.formats.stored import Stored
from firth.messages import counted
from firth.pickling import public
from firth.results.ranking import Ranking, optional_k
from firth.results.records import Table
from firth.text.corpus import reading
from firth.text.corpus.contents import (
    Contents,
    concatenated,
    counted_words,
    grouped,
    merged,
    pruned,
    selected,
)
from firth.text.corpus.events import read_events
from firth.text.corpus.labels import ByLabel, Labels, LabelsLike
from firth.text.corpus.lookup.concordance import Concordance, Side, lines_of
from firth.text.corpus.lookup.frequencies import (
    Frequency,
    commonest,
    frequencies_of,
    given,
    rates_by,
)
from firth.text.corpus.lookup.occurrences import Match, Query, occurrences
from firth.text.corpus.numbering import Limits
from firth.text.corpus.reading import Described, Encoding
from firth.text.corpus.storage import assembled, read_contents, write_contents
from firth.text.io.files import FileReader
from firth.text.io.folders import Paths
from firth.text.io.options import ColumnKey, ReadOptions, Unit
from firth.text.io.sentences import sentence_language
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.tokenizer.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary, spell


@public
class Corpus(Stored):
    """Documents as word ids, at four bytes a token. A corpus never changes.

    Build one with `from_texts`, `from_tokens` or `from_files`. Ids go by descending count and then
    by the word, and ``len`` counts the documents. The constructor takes ids that you already have.
    It copies them, unless they are mapped from a file read-only, and counts the words afresh.

    Args:
        tokens: The ids of all documents, end to end, kept as int32. Id -1 is a gap.
        offsets: Document ``i`` is ``tokens[offsets[i] : offsets[i + 1]]``.
        vocabulary: The words, by id.
        names: One name a document; by default its row number.
        labels: What is known of each document, as for `from_texts`.
        tokenizer: What split the texts, or ``None`` if they came as tokens.

    Raises:
        InvalidValueError: An id has no word, the offsets do not cover the tokens in order, or there
            is not one name a document.

    >>> corpus = Corpus.from_texts(["The fool, the wit", "the battle"])
    >>> corpus
    <Corpus of 2 documents, 6 tokens and 4 words>
    >>> corpus.vocabulary.words, corpus.tokens.tolist(), corpus.offsets.tolist()
    (['the', 'battle', 'fool', 'wit'], [0, 2, 0, 3, 0, 1], [0, 4, 6])
    """

    contents: Contents
    _threads: int | None = None
    """How many threads count the words, when that is first asked for."""

    def __init__(
        self,
        tokens: ArrayLike,
        offsets: ArrayLike,
        vocabulary: Iterable[str],
        *,
        names: Iterable[Hashable] | None = None,
        labels: LabelsLike | None = None,
        tokenizer: Tokenizer | None = None,
        threads: int | None = None,
    ) -> None:
        self._threads = thread_count(threads)
        self.contents = reading.read_ids(
            tokens, offsets, vocabulary, tokenizer, Described(names, labels), self._threads
        )

    @classmethod
    def _of(cls, contents: Contents, threads: int | None) -> Self:
        self = cls.__new__(cls)
        self.contents, self._threads = contents, threads
        return self

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        *,
        unit: Literal["sentence"] | None = None,
        language: str | None = None,
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        names: Iterable[Hashable] | None = None,
        labels: LabelsLike | None = None,
        keep_text: bool = False,
        keep_positions: bool | None = None,
        to: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Tokenize one document a string. The texts are read once, a few megabytes at a time.

        Args:
            texts: Strings, or a column of pandas, Polars or Arrow.
            unit: ``"sentence"`` makes each sentence a document. It carries its text's labels, and
                that text's name as the label ``"document"``.
            language: Whose rules find the sentences; by default that of a named stemmer or stop
                list, or else English.
            tokenizer: By default ``Tokenizer()``.
            vocabulary: A `Vocabulary` or a list of words, whose ids are kept.
            names: One name a text. By default documents are numbered, and sentences always are.
            labels: What is known of each text: a mapping such as ``{"genre": [...]}``, or a data
                frame. A missing value becomes ``None``.
            keep_text: Whether to keep the texts as written, for `text` and `concordance`.
            keep_positions: By default each stop word and unknown word leaves a gap, so that counts
                are true of the text, and only PPMI vectors close up. ``True`` keeps the gaps for
                those too. ``False`` closes the text up for good, as GloVe's tools do.
            to: Save the corpus to this file as it is read, and return it memory-mapped. Only the
                words and names are ever in memory. Meanwhile the disk holds the tokens twice.
            progress: Is told the documents split, and their total, or 0 if that is unknown.

        Returns:
            The corpus.

        Raises:
            InvalidTypeError: A text is missing or is no string, or ``texts`` is one string.
            InvalidValueError: There is not one name a text, or a token is over 1 MiB long.

        >>> Corpus.from_texts(["Dr. Caius came. He left."], unit="sentence").offsets.tolist()
        [0, 3, 5]
        """
        how = Encoding.of(
            as_tokenizer(tokenizer), vocabulary, keep_positions, to, threads, keep_text
        )
        sentences = sentence_language(choice("unit", unit, (None, "sentence")), language, tokenizer)
        contents = reading.read_texts(
            texts, unit and sentences, Described(names, labels), how, progress
        )
        return cls._of(contents, threads)

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Iterable[str]],
        *,
        vocabulary: Iterable[str] | None = None,
        names: Iterable[Hashable] | None = None,
        labels: LabelsLike | None = None,
        keep_positions: bool | None = None,
        to: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Take one list of strings a document, just as they are.

        The other arguments are those of `firth.Corpus.from_texts`.

        Args:
            token_lists: The tokens of each document.

        Returns:
            The corpus, which has no tokenizer.

        Raises:
            InvalidTypeError: A document is one string, or a token is no string.
            InvalidValueError: There is not one name a document.

        >>> Corpus.from_tokens([["New York", "Rome"], ["Rome"]]).vocabulary.words
        ['Rome', 'New York']
        """
        how = Encoding.of(None, vocabulary, keep_positions, to, threads)
        contents = reading.read_tokens(token_lists, Described(names, labels), how, progress)
        return cls._of(contents, threads)

    @classmethod
    def from_files(
        cls,
        paths: Paths,
        *,
        unit: Unit | None = None,
        language: str | None = None,
        column: ColumnKey | Sequence[ColumnKey] | None = None,
        name_column: ColumnKey | None = None,
        label_columns: Sequence[ColumnKey] = (),
        delimiter: str | None = None,
        quoting: bool | None = None,
        encoding: str = "utf-8-sig",
        errors: str = "strict",
        tokenizer: Tokenizer | None = None,
        vocabulary: Iterable[str] | None = None,
        keep_text: bool = False,
        keep_positions: bool | None = None,
        to: PathLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Read and tokenize files, which may be compressed.

        The other arguments are those of `firth.Corpus.from_texts`.

        Args:
            paths: One or more files or folders, or ``"-"`` for standard input. Folders are read
                recursively and sorted, without hidden files.
            unit: What makes a document: a ``"line"``, a ``"paragraph"``, a ``"sentence"`` or a
                ``"file"``, which is named by its stem. By default a named file gives lines, and a
                folder gives files.
            column: Read CSV, TSV, JSON or Parquet, and take this column of each record: a name, a
                dotted path into JSON, a position from 0 in a table without a header, or a list of
                these, whose texts are joined. In CoNLL-U and vertical files it names what to take
                of each token, such as ``"lemma"``, and a sentence is a document.
            name_column: The column that names each record.
            label_columns: The columns to keep as labels, as strings, or ``None`` for an empty cell.
                Each document also gets the label ``"folder"``: the folder that its path names.
            delimiter: What separates cells, if not a comma, a semicolon or a tab.
            quoting: Whether quotes enclose cells, for a table that can be read both ways.
            encoding: It is never guessed.
            errors: As for ``open``: ``"replace"`` reads past bytes that do not decode.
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
        options = ReadOptions(
            unit=unit,
            column=column,
            name_column=name_column,
            label_columns=label_columns,
            delimiter=delimiter,
            quoting=quoting,
            encoding=encoding,
            errors=errors,
            language=language,
        )
        reader = FileReader(paths, options, as_tokenizer(tokenizer))
        tokenizer = reading.tokenizer_for(reader, tokenizer)
        how = Encoding.of(tokenizer, vocabulary, keep_positions, to, threads, keep_text)
        return cls._of(reading.read_files(reader, how, progress), threads)

    @classmethod
    def from_events(
        cls,
        table: Any,
        *,
        document: ColumnKey,
        item: ColumnKey,
        time: ColumnKey | None = None,
        threads: int | None = None,
    ) -> Self:
        """Make a document of each user, basket or patient in a log, with its items as words.

        Args:
            table: A data frame, or one or more CSV, TSV, JSON or Parquet files, with a row for each
                event.
            document: The column whose values name the documents, in the order of their first rows.
            item: The column of strings or integers. An integer becomes the word of its digits, and
                can be asked for as either.
            time: A column of dates or numbers to sort each document by; without it, events keep the
                table's order. With dates, a window may be a ``timedelta`` in place of a number of
                positions. With numbers, a window that is given is a span in their unit, and the
                default still counts positions.

        Returns:
            The corpus, which has no tokenizer.

        Raises:
            InvalidValueError: A column is missing or has an empty cell, or a time cannot be read.

        >>> import pandas
        >>> log = pandas.DataFrame({"user": [7, 7, 7], "film": [30, 10, 20], "day": [9, 1, 2]})
        >>> corpus = Corpus.from_events(log, document="user", item="film", time="day")
        >>> corpus.vocabulary.words, corpus.cooccurrence(3, dtype=int).toarray().tolist()
        (['10', '20', '30'], [[0, 1, 0], [1, 0, 0], [0, 0, 0]])
        """
        threads = thread_count(threads)
        return cls._of(read_events(table, document, item, time, threads), threads)

    @classmethod
    def concat(
        cls, corpora: Iterable[Self], *, to: PathLike | None = None, threads: int | None = None
    ) -> Self:
        """Join corpora, with the same result as reading all their documents at once.

        Args:
            corpora: Corpora with equal tokenizers. If their vocabularies are equal, the ids stay.
            to: A file for the result, as for `from_texts`. It may be the one that a part was
                loaded from.

        Returns:
            A corpus of all their documents, in order. A label that a part lacks is ``None`` there,
            and the text is kept if all the parts have theirs.

        Raises:
            InvalidValueError: There is no corpus, they were read by different rules, or one has
                words that another may have left out.

        >>> Corpus.concat([Corpus.from_texts(["a b"]), Corpus.from_texts(["b"])]).tokens.tolist()
        [1, 0, 0]
        """
        check_iterable("corpora", corpora, "corpora")
        threads, parts = thread_count(threads), []
        for corpus in corpora:
            if not isinstance(corpus, Corpus):
                raise InvalidTypeError(
                    f"corpora must hold Corpus objects, not {type(corpus).__name__}"
                )
            parts.append(corpus.contents)
        draft = concatenated(parts, to is not None, threads)
        return cls._of(assembled(draft, to, threads), threads)

    @property
    def tokens(self) -> Array:
        """The int32 ids of all documents, end to end. A gap is -1."""
        return self.contents.tokens

    @property
    def offsets(self) -> Array:
        """Document ``i`` is ``tokens[offsets[i] : offsets[i + 1]]``."""
        return self.contents.offsets

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words, with their counts in this corpus."""
        return counted_words(self.contents, thread_count(self._threads))

    @property
    def names(self) -> Sequence[Hashable]:
        """A name for each document, or a range if they have only their row numbers."""
        return self.contents.names

    @property
    def labels(self) -> Labels:
        """For the name of each label, a read-only array with a value for each document."""
        return self.contents.labels

    @property
    def tokenizer(self) -> Tokenizer | None:
        """What split the texts, or ``None`` if they came as tokens."""
        return self.tokenization.tokenizer

    @property
    def tokenization(self) -> Tokenization:
        """The tokenizer, with all else that decided what the tokens are."""
        return self.contents.tokenization

    @property
    def n_tokens(self) -> int:
        """How many tokens there are, gaps included."""
        return len(self.tokens)

    @cached_property
    def row_names(self) -> Names:
        """What finds a document by its name or its row number."""
        return Names(self.names, "document")

    def __len__(self) -> int:
        return len(self.names)

    def __sizeof__(self) -> int:
        """Dask places and spills objects by this."""
        return self.tokens.nbytes + self.offsets.nbytes + sys.getsizeof(self.contents.words)

    def __repr__(self) -> str:
        return (
            f"<Corpus of {counted(len(self), 'document')}, {counted(self.n_tokens, 'token')} "
            f"and {counted(len(self.contents.words), 'word')}>"
        )

    def prune(
        self,
        *,
        min_count: int = 1,
        max_size: int | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        keep_positions: bool | None = None,
        to: PathLike | None = None,
        threads: int | None = None,
    ) -> Self:
        """Leave out the words that are too rare or too common.

        Args:
            min_count: The fewest occurrences of a word.
            max_size: Of the words that pass the other limits, keep this many, the commonest.
            min_df: The fewest documents that hold a word: an integer counts them, and a float is
                their share.
            max_df: The most such documents, likewise.
            keep_positions: Whether pruned words leave gaps, as for `from_texts`. Earlier
                ones stay.
            to: A file for the result, as for `from_texts`.

        Returns:
            A new corpus, with new ids.

        Raises:
            InvalidValueError: A limit is out of range, or ``min_df`` is above ``max_df``.

        >>> Corpus.from_texts(["a b a", "a c b"]).prune(min_count=2).tokens.tolist()
        [0, 1, 0, 0, -1, 1]
        """
        threads, limits = thread_count(threads), Limits(min_count, max_size, min_df, max_df)
        draft = pruned(
            self.contents._replace(words=self.vocabulary), limits, keep_positions, threads
        )
        return self._of(assembled(draft, to, threads), threads)

    def merge_phrases(
        self, pairs: Iterable[str | Sequence[Any]], *, threads: int | None = None
    ) -> Self:
        """Make one word of each phrase, such as ``new_york``, here and in later queries.

        Each document is read from the left, and at each word the longest phrase that starts there
        is merged. A corpus does not know which stop word left a gap, so ``bank_england`` is the
        two words with any one between them. Such a phrase must be merged before `prune`.

        Args:
            pairs: The result of `collocations`, or phrases of two or more words, each a string or
                a tuple of words.

        Returns:
            A new corpus, with new ids and a tokenizer that merges the same phrases.

        Raises:
            InvalidValueError: A phrase has under two words, or the corpus is of n-grams.

        >>> corpus = Corpus.from_texts(["New York is new"]).merge_phrases(["New York"])
        >>> corpus.vocabulary.words, corpus.tokenizer("to New York")
        (['is', 'new', 'new_york'], ['to', 'new_york'])
        """
        threads = thread_count(threads)
        return self._of(assembled(merged(self.contents, pairs, threads), None, threads), threads)

    def select(self, documents: Selection, *, threads: int | None = None) -> Self:
        """Keep some documents, with their names, labels and text.

        Args:
            documents: A mask, or row numbers, names or `Rows` in the order wanted.

        Returns:
            A corpus with the same word ids, whose counts are those of the selection. Documents
            without names are numbered afresh. Its file or pickle lacks the words it does not use.

        Raises:
            InvalidValueError: The mask has the wrong length, or nothing is selected.
            UnknownNameError: A name is unknown.

        >>> corpus = Corpus.from_texts(["a fool", "a king"], labels={"year": [1599, 1606]})
        >>> corpus.select(corpus.labels["year"] > 1600).vocabulary.counts.tolist()
        [1, 0, 1]
        """
        if not len(rows := self.row_names.rows("documents", documents)):
            raise InvalidValueError(Argument("documents"), " selects no document")
        return self._of(
            selected(self.contents, rows, self.row_names, thread_count(threads)), threads
        )

    def group(self, by: ByLabel, *, threads: int | None = None) -> Self:
        """Join the documents that share a value, in their order.

        No phrase or window crosses a join, but for ``window=None``. Events with times interleave.

        Args:
            by: The name of a label, or a value for each document.

        Returns:
            A corpus with the same word ids and a document for each value, named by it, in the order
            in which the values first occur. It keeps the labels on which every group agrees.

        Raises:
            UnknownNameError: There is no such label.
            InvalidValueError: There is not one value a document.

        >>> corpus = Corpus.from_texts(["a fool", "a king", "wit"])
        >>> genres = corpus.group(["comedy", "history", "comedy"])
        >>> genres.names, genres.bag_of_words(0)
        (['comedy', 'history'], Counter({'a': 1, 'fool': 1, 'wit': 1}))
        """
        groups = self.labels.resolve("by", by, len(self))
        return self._of(grouped(self.contents, groups, thread_count(threads)), threads)

    def cooccurrence(
        self,
        window: WindowLike = USUAL_WINDOW,
        *,
        decay: Decay = "flat",
        dtype: DTypeLike = np.float32,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> csr_array:
        """Count how often each word has each other in its window, as `firth.cooccurrence` does.

        Args:
            window: A radius, ``(left, right)``, or ``None`` for the whole document. In a corpus
                `from_events`, it may be a span of time.
            decay: The weight by distance: ``"flat"``, ``"harmonic"``, ``"linear"`` or a list.
            dtype: The type of the counts. An integer type is exact or raises.

        Returns:
            A matrix with a row and a column for every word.

        Raises:
            InvalidValueError: The window or its weights are out of range.
            TooLargeError: The counts cannot fit in memory.

        >>> Corpus.from_texts(["a b a"]).cooccurrence(2, dtype=int).toarray().tolist()
        [[2, 2], [2, 0]]
        """
        self.tokenization.check_window(window)
        return cooccurrence(
            self.tokens,
            window,
            offsets=self.contents.offsets_for(window),
            n_types=len(self.contents.words),
            times=self.contents.times_for(window),
            decay=decay,
            dtype=dtype,
            memory=memory,
            threads=threads,
            progress=progress,
        )

    def document_term(
        self,
        *,
        dtype: DTypeLike = np.float32,
        memory: Memory | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> csr_array:
        """Count each word in each document, as `firth.document_term` does.

        Args:
            dtype: The type of the counts. An integer type is exact or raises.

        Returns:
            A matrix with a row for each document and a column for every word.

        Raises:
            TooLargeError: The counts cannot fit in memory.

        >>> Corpus.from_texts(["a b a", "b a"]).document_term(dtype=int).toarray().tolist()
        [[2, 1], [1, 1]]
        """
        return document_term(
            self.tokens,
            self.offsets,
            n_types=len(self.contents.words),
            dtype=dtype,
            memory=memory,
            threads=threads,
            progress=progress,
        )

    def bag_of_words(self, i: int | Rows) -> Counter[str]:
        """Count the words of one document.

        Args:
            i: Its row, whatever the names are. A negative one counts from the end.

        Returns:
            How often each of its words occurs.

        Raises:
            OutOfRangeError: There is no such row.

        >>> Corpus.from_texts(["to be or not to be"]).bag_of_words(0).most_common(2)
        [('to', 2), ('be', 2)]
        """
        if isinstance(i, Rows):
            i = self.row_names.row(i)
        if not -len(self) <= whole_number("i", i, minimum=-(2**63)) < len(self):
            raise OutOfRangeError(f"i must be the row of one of {len(self):,} documents, not {i}")
        first, stop = self.offsets[int(i) % len(self) :][:2]
        return Counter(spell(self.contents.words, self.tokens[first:stop]))

    def text(self, document: Hashable) -> str:
        """Return a document as it was written. The documents of a group each start a new line.

        Args:
            document: Its name or its row number.

        Returns:
            Its text.

        Raises:
            InvalidValueError: The corpus was read without ``keep_text``.
            UnknownNameError: The name is unknown or ambiguous.

        >>> Corpus.from_texts(["O Romeo, Romeo!"], keep_text=True).text(0)
        'O Romeo, Romeo!'
        """
        if self.contents.text is None:
            raise InvalidValueError(
                "this corpus holds only its tokens; read all of it with ",
                Argument("keep_text", True),
            )
        return self.contents.text.document(self.row_names.row(document))

    @overload
    def frequencies(
        self,
        k: int | None = ...,
        *,
        words: Iterable[str] | Rows | None = ...,
        threads: int | None = ...,
    ) -> Ranking[Frequency]: ...
    @overload
    def frequencies(
        self,
        k: int | None = ...,
        *,
        words: Iterable[str] | Rows | None = ...,
        by: ByLabel,
        threads: int | None = ...,
    ) -> Table: ...
    def frequencies(
        self,
        k: int | None = None,
        *,
        words: Iterable[str] | Rows | None = None,
        by: ByLabel | None = None,
        threads: int | None = None,
    ) -> Ranking[Frequency] | Table:
        """List the words by how often they occur, with how evenly they are spread.

        The dispersion is Gries's DP: half the sum, over the documents, of the difference between a
        document's share of the word and its share of the corpus. Gaps count as tokens of the text.

        Args:
            k: Take only so many words, the commonest.
            words: Take these words or phrases instead, in this order, as `concordance` finds them.
            by: The name of a label, or a value for each document.

        Returns:
            ``(word, count, per_million, documents, dispersion)`` for each word. With ``by``, a
            `Table` of rates per million instead, with a row for each value, in their sorted order.

        Raises:
            InvalidValueError: ``k`` is below 1 or is given with ``words``, or one of those holds a
                word that was left out, so that its count is unknown.

        >>> corpus = Corpus.from_texts(["the fool", "the king"], labels={"year": [1599, 1606]})
        >>> print(corpus.frequencies(2))
        word  count  per_million  documents  dispersion
        the       2  500000.0000          2      0.0000
        fool      1  250000.0000          1      0.5000
        >>> corpus.frequencies(words=["King"], by="year")
                King
        1599       0
        1606  500000
        """
        k, threads = optional_k(k), thread_count(threads)
        groups = None if by is None else self.labels.resolve("by", by, len(self))
        if words is None:
            tally = commonest(self.contents._replace(words=self.vocabulary), k)
        else:
            tally = given(self.contents, k, words, threads)
        if groups is None:
            return frequencies_of(tally, self.contents, threads)
        return rates_by(tally, self.contents, groups, threads)

    def concordance(
        self,
        word: Query,
        window: int = 7,
        *,
        match: Match = "exact",
        sort: Side | None = None,
        threads: int | None = None,
    ) -> Concordance:
        """Show each occurrence of a word or a phrase in its context.

        With ``keep_text``, the lines show the text as it was written, with its case, its
        punctuation and the words that the corpus leaves out. White space becomes one blank.
        Without it they show the tokens, and ``_`` for each gap.

        Args:
            word: A word or a phrase, which is looked up as it is and then through the tokenizer,
                or a list of tokens.
            window: How many tokens to show on each side.
            match: ``"glob"`` takes ``*``, ``?`` and ``[...]``, and ``"regex"`` a regular
                expression. Either must fit a whole word of the vocabulary, and blanks separate the
                words of a phrase.
            sort: ``"left"`` or ``"right"`` orders the lines by the words on that side, the nearest
                first. By default they are in the order of the corpus.

        Returns:
            A line ``(name, left, word, right)`` for each occurrence. An unknown word has none.

        Raises:
            InvalidValueError: The query is malformed, or can match no token that the corpus keeps.
            InvalidTypeError: ``word`` is no string.

        >>> texts = ["Love me? Why, it must be", "I loved Ophelia."]
        >>> corpus = Corpus.from_texts(texts, keep_text=True)
        >>> print(corpus.concordance("lov*", window=2, match="glob"))
        name  left  word   right
           0        Love   me? Why
           1     I  loved  Ophelia.
        """
        window, threads = whole_number("window", window), thread_count(threads)
        choice("sort", sort, (None, "left", "right"))
        hits = occurrences(self.contents, word, match, threads)
        return lines_of(self.contents, hits, window, sort, threads)

    def _write(self, file: Writer) -> None:
        write_contents(file, self.contents)

    @classmethod
    def _read(cls, file: Reader) -> Self:
        return cls._of(read_contents(file), file.opening.threads)
