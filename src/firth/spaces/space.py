"""What words and documents have in common: named rows, compared by their cosines."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from html import escape
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.checks import whole_number
from firth.engine.core.inputs import MatrixLike, check_sparse
from firth.engine.core.matrices import without_zeros
from firth.engine.core.rows import Name, Names, Selection
from firth.engine.core.threads import thread_count
from firth.engine.search.cosine import cosine
from firth.engine.search.index import Database
from firth.engine.search.metrics import MetricName
from firth.engine.search.results import Neighbors
from firth.engine.weight.weighting import normalize
from firth.errors import Argument, InvalidValueError
from firth.formats.stored import Stored
from firth.results.ranking import Ranking, named, optional_k
from firth.results.records import Scored, Table, ranked
from firth.text.tokenizer.tokenization import Tokenization
from firth.text.tokenizer.tokenizer import Tokenizer, as_tokenizer
from firth.text.vocabulary import Vocabulary

_EXCERPT = 8  # rows and columns in a table that names none


class Space(Stored):
    """Vectors with labelled rows and columns. Indexes are built on first use, and never pickled."""

    vectors: Any
    vocabulary: Vocabulary
    tokenization: Tokenization

    @property
    def tokenizer(self) -> Tokenizer | None:
        """What splits queries, as it split the texts."""
        return self.tokenization.tokenizer

    @cached_property
    def row_names(self) -> Names:
        """What finds a row by its name."""
        raise NotImplementedError

    @cached_property
    def column_names(self) -> Names:
        """What finds a column by its name."""
        raise NotImplementedError

    @cached_property
    def column_sets(self) -> Any:
        """The rows that are compared as sets."""
        return self.vectors

    @cached_property
    def _indexes(self) -> dict[MetricName, Database]:
        return {}

    def _index(self, metric: MetricName, threads: int | None) -> Database:
        """Return an index of the vectors, which the first call builds."""
        if metric not in self._indexes:
            self._indexes[metric] = Database(self.vectors, metric, threads=threads)
        return self._indexes[metric]

    def __len__(self) -> int:
        return int(self.vectors.shape[0])

    def __contains__(self, name: Name) -> bool:
        return bool(self.row_names.find(name))

    def _repr_html_(self) -> str:
        return f"<p><code>{escape(repr(self))}</code></p>{self.table()._repr_html_()}"

    def similarity(self, a: Name, b: Name) -> float:
        """Compare two words or documents.

        Args:
            a: A word, or a document's name or row number. With ``subwords``, any word will do.
            b: Another.

        Returns:
            The cosine of their vectors, or 0 if either is all zeros.

        Raises:
            KeyError: A name is unknown or ambiguous.

        >>> from firth import WordSpace
        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> round(words.similarity("cat", "dog"), 2)
        0.64
        """
        return float(cosine(self._row(a), self._row(b), paired=True)[0])

    def explain(self, a: Name, b: Name, k: int | None = None) -> Ranking[Scored]:
        """List the contexts or terms that two rows share, each with its part of their cosine.

        Args:
            a: A word, or a document's name or row number.
            b: Another.
            k: Keep only so many. All the parts add up to `similarity`.

        Returns:
            ``(name, score)`` for each shared column, the largest part first.

        Raises:
            KeyError: A name is unknown or ambiguous.
            ValueError: The space is dense.

        >>> from firth import WordSpace
        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> print(words.explain("cat", "dog"))
        name   score
        pet   0.6400
        """
        require_sparse(self, "explain")
        unit: sparse.csr_array = normalize(
            self.vectors[[self.row_names.row(a), self.row_names.row(b)]].astype(float)
        )
        shares = unit[[0]] * unit[[1]]
        return ranked(self.column_names.names, shares.indices, shares.data, optional_k(k))

    def table(self, rows: Selection | None = None, columns: Selection | None = None) -> Table:
        """Show the weights in some rows and columns.

        Args:
            rows: Words or documents; by default the first eight.
            columns: Contexts or terms; by default the first eight.

        Returns:
            The weights as a dense `Table` with labels.

        Raises:
            KeyError: A name is unknown or ambiguous.

        >>> from firth import WordSpace
        >>> words = WordSpace([[3, 4, 0], [0, 4, 3]], ["cat", "dog"], ["milk", "pet", "bone"])
        >>> words.table(["dog"], ["pet", "bone"])
             pet  bone
        dog    4     3
        """
        return excerpt_of(self, rows, columns)[2]

    def _row(self, name: Name) -> Any:
        """Return the vector of a word or a document, as a matrix of one row."""
        return self.vectors[[self.row_names.row(name)]]

    def _among(self, among: Selection | None) -> Array | None:
        """Turn an ``among`` argument into a mask of the rows."""
        return None if among is None else self.row_names.mask("among", among)

    def _named(self, found: Neighbors, queries: Sequence[Name] | None) -> Neighbors:
        """Return neighbours among this space's rows with their names, and those of the queries."""
        return replace(found, names=self.row_names.names, query_names=queries)

    def _nearest(self, name: Name, k: int, among: Selection | None = None) -> Ranking[Scored]:
        """Return the other rows that have the highest positive cosines with a row."""
        row, mask = self.row_names.row(name), self._among(among)
        k, index = at_most_all(self, k), self._index("cosine", None)
        return self._hits(index.search(self.vectors[[row]], k=k, among=mask, exclude=[row]))

    def _heaviest(self, name: Name, k: int | None) -> Ranking[Scored]:
        """Return the columns that have the highest positive weights in a row."""
        row, columns = self._row(name), self.column_names.names
        positive = row.data > 0
        return ranked(columns, row.indices[positive], row.data[positive], optional_k(k))

    def _hits(self, found: Neighbors) -> Ranking[Scored]:
        """Return the neighbours of a single query by name."""
        [rows], [scores], names = (
            found.indices.tolist(),
            found.scores.tolist(),
            self.row_names.names,
        )
        new, slots = tuple.__new__, zip(rows, scores, strict=True)  # as in `ranking_of`
        return Ranking(
            [new(Scored, (names[row], score)) for row, score in slots if row >= 0], Scored
        )


def require_sparse(space: Space, method: str) -> None:
    """Refuse a dense space."""
    if not sparse.issparse(space.vectors):
        columns = "contexts" if space.row_names.noun == "word" else "terms"
        raise InvalidValueError(
            f"{method} needs {columns}, and a dense space has none; "
            "ask the space that it was reduced from"
        )


def compared_rows(space: Space, metric: MetricName) -> Any:
    """Return the rows of a space that a metric compares, which are mostly its vectors."""
    if metric not in ("jaccard", "containment"):
        return space.vectors
    require_sparse(space, metric)
    return space.column_sets


def at_most_all(space: Space, k: int) -> int:
    """Check a ``k`` argument, and cut it to the number of rows."""
    return min(whole_number("k", k, minimum=1), max(len(space), 1))


def excerpt_of(
    space: Space, rows: Selection | None, columns: Selection | None
) -> tuple[Array, Array, Table]:
    """Return the positions of some rows and columns, by default the first, and their table."""
    down, across = space.row_names, space.column_names
    row_ids, column_ids = (
        np.arange(min(_EXCERPT, len(labels.names)))
        if names is None
        else labels.rows(argument, names, single=True)
        for argument, names, labels in [("rows", rows, down), ("columns", columns, across)]
    )
    values = space.vectors[row_ids][:, column_ids]
    values = values.toarray() if sparse.issparse(values) else values
    names = list(named(down.names, row_ids)), list(named(across.names, column_ids))
    return row_ids, column_ids, Table(values, *names)


def refuse_unused(cause: Argument, **options: tuple[object, object]) -> None:
    """Refuse options that ``cause`` leaves without effect, each as its value and its default."""
    for name, (value, default) in options.items():
        if not (value is default or (np.isscalar(value) and value == default)):
            raise InvalidValueError(Argument(name), " has no effect with ", cause)


class Trusted(NamedTuple):
    """Vectors that a weighting has just made, which a constructor need not scan again."""

    vectors: sparse.csr_array


def check_csr(argument: str, x: MatrixLike, threads: int | None = None) -> sparse.csr_array:
    """Return a checked, canonical matrix of floats: ``x`` itself if it is one, and else a copy."""
    if isinstance(x, Trusted):
        return x.vectors
    threads = thread_count(threads)
    matrix = check_sparse(argument, x, threads)
    if isinstance(x, sparse.csr_array) and np.may_share_memory(x.data, matrix.csr.data):
        return x
    return without_zeros(matrix, threads)


def check_counts(table: MatrixLike, threads: int | None) -> sparse.csr_array:
    """Return a checked copy of the ``table`` argument of ``from_counts``."""
    threads = thread_count(threads)
    return without_zeros(check_sparse("table", table, threads, counts=True), threads)


def as_tokenization(tokenizer: Tokenizer | Tokenization | None) -> Tokenization:
    """Check the ``tokenizer`` argument of a space."""
    if isinstance(tokenizer, Tokenization):
        return tokenizer
    return Tokenization(None if tokenizer is None else as_tokenizer(tokenizer))


def check_shape(table: Array, **labels: int) -> None:
    """Refuse a table unless it has a row and a column for each of its labels."""
    if table.shape != tuple(labels.values()):
        (rows, n_rows), (columns, n_columns) = labels.items()
        raise InvalidValueError(
            f"a table of shape {table.shape} needs as many {rows} as rows and {columns} as "
            f"columns, but has {n_rows} and {n_columns}"
        )
