"""The steps from counts to weights, as labelled tables, for checking by hand."""

from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np
from scipy import sparse

from firth.engine.core.checks import check_kind, log_of_base
from firth.engine.core.frames import import_pandas
from firth.engine.core.memory import check_resources
from firth.engine.core.rows import Name
from firth.engine.weight.schemes import Pmi
from firth.engine.weight.transform import Counts
from firth.engine.weight.weighting import tfidf
from firth.errors import InvalidValueError
from firth.messages import counted
from firth.pickling import public
from firth.results.records import Table
from firth.spaces.documents.document_space import DocumentSpace, term_counts_of
from firth.spaces.space import Space, excerpt_of

_TOTAL = "(total)"


@public
class Steps(dict[str, Table]):
    """A `Table` for each step of a calculation, by name. It prints as all of them, in order.

    Args:
        **tables: The steps, in order.

    >>> Steps(counts=Table(np.array([[1, 36]]), ["comedy"], ["battle", "fool"]))
    counts
            battle  fool
    comedy       1    36
    """

    def __init__(self, **tables: Table) -> None:
        super().__init__(tables)

    def to_pandas(self) -> Any:
        """Convert to a data frame. This needs pandas.

        Returns:
            The tables one below the other, with the step as the first level of the index.

        >>> Steps(df=Table(np.array([[21]]), ["all"], ["battle"])).to_pandas().loc["df"]
             battle
        all      21
        """
        return import_pandas().concat({step: table.to_pandas() for step, table in self.items()})

    def __repr__(self) -> str:
        return "\n\n".join(f"{step}\n{table!r}" for step, table in self.items())

    def _repr_html_(self) -> str:
        tables = ((escape(step), table._repr_html_()) for step, table in self.items())
        return "".join(f"<p><b>{step}</b></p>{table}" for step, table in tables)


@public
def ppmi_steps(
    counts: Space,
    rows: Iterable[Name] | None = None,
    columns: Iterable[Name] | None = None,
    *,
    alpha: float = 1.0,
    shift: float = 1.0,
    add_k: float = 0.0,
    base: float = 2.0,
) -> Steps:
    """Show how `ppmi` is worked out, for some rows and columns of a table of counts.

    The totals are those of the whole table, so an excerpt gets the weights that it has there. The
    other arguments are those of `firth.ppmi`.

    Args:
        counts: A space with ``weighting="count"``.
        rows: Words or documents; by default the first eight.
        columns: Contexts or terms; by default the first eight.
        alpha: Unless it is 1, a step ``"smoothed"`` has the contexts' shares.
        add_k: Is added to every count, before all else.

    Returns:
        The steps ``"counts"`` and ``"probabilities"``, with their totals, then ``"pmi"``, which is
        ``-inf`` for a count of 0, and ``"ppmi"``, which is 0 for a pair that was never seen.

    Raises:
        KeyError: A name is unknown or ambiguous.
        ValueError: The space holds no counts, or an option is out of range.

    >>> from firth import WordSpace
    >>> table = WordSpace([[3, 1], [0, 4]], ["fool", "wit"], ["a", "b"], weighting="count")
    >>> ppmi_steps(table, ["fool"])["probabilities"]
                  a       b  (total)
    fool     0.3750  0.1250   0.5000
    (total)  0.3750  0.6250   1.0000
    """
    if getattr(counts, "weighting", None) != "count" or not sparse.issparse(counts.vectors):
        raise InvalidValueError(
            f'counts must be a sparse space with weighting="count", not {counts!r:.80}'
        )
    table = counts.vectors
    down, across, seen = excerpt_of(counts, rows, columns)
    whole = Counts.check(table, check_resources(None), summed=True)
    fitted = Pmi(alpha, shift, add_k, base).fit(whole)
    row_sums = whole.sums.rows[down, None] + add_k * table.shape[1]
    column_sums = whole.sums.columns[across] + add_k * table.shape[0]
    total = whole.sums.total + add_k * table.shape[0] * table.shape[1]
    cells, context = seen.values.astype(float) + add_k, np.exp(fitted.column_terms[across]) / shift
    context[np.isinf(context)] = 0  # never seen
    margins = np.block([[cells, row_sums], [column_sums, total]])
    with np.errstate(divide="ignore", invalid="ignore"):
        pmi = np.where(cells > 0, np.log(cells / row_sums / context) / log_of_base(base), -np.inf)
    shifted = pmi - np.log(shift) / log_of_base(base)

    labels = [*seen.rows, _TOTAL], [*seen.columns, _TOTAL]
    steps = Steps(
        counts=Table(margins, *labels), probabilities=Table(margins / (total or 1), *labels)
    )
    if alpha != 1:
        steps["smoothed"] = Table(context[None], [_TOTAL], seen.columns)
    steps["pmi"] = Table(pmi, seen.rows, seen.columns)
    steps["ppmi"] = Table(np.where(seen.values > 0, shifted.clip(0), 0), seen.rows, seen.columns)
    return steps


@public
def tfidf_steps(
    documents: DocumentSpace,
    rows: Iterable[Name] | None = None,
    columns: Iterable[Name] | None = None,
) -> Steps:
    """Show how some of a space's tf-idf weights were worked out.

    Args:
        documents: A space with ``weighting="tfidf"``, whose ``tf`` and ``idf`` are used.
        rows: Documents; by default the first eight.
        columns: Terms; by default the first eight.

    Returns:
        The steps ``"counts"``, ``"tf"``, ``"df"``, ``"idf"`` and ``"tfidf"``, the product. There is
        no ``"df"`` if the space was given its ``idf``.

    Raises:
        KeyError: A name is unknown or ambiguous.
        ValueError: The space has another weighting, is dense, or was saved without its counts.

    >>> terms = ["battle", "fool"]
    >>> documents = DocumentSpace.from_counts([[1, 36], [0, 4]], None, terms, idf="log10")
    >>> tfidf_steps(documents)["idf"]
                    battle    fool
    of 2 documents  0.3010  0.0000
    """
    check_kind("documents", documents, DocumentSpace, "a DocumentSpace")
    weights = documents.fitting.weights
    if weights.weighting != "tfidf" or weights.idf is None:
        raise InvalidValueError(f'documents must have weighting="tfidf", not {weights.weighting!r}')
    table = term_counts_of(documents, "tfidf_steps")
    down, across, product = excerpt_of(documents, rows, columns)
    counts, labels = table[down][:, across].astype(float), (product.rows, product.columns)
    tf = tfidf(counts, tf=weights.tf, idf=np.ones(len(across)))
    steps = Steps(counts=Table(counts.toarray(), *labels), tf=Table(tf.toarray(), *labels))
    source: list[Name] = ["given"]
    if weights.idf_scheme is not None:
        source = [f"of {counted(len(documents), 'document')}"]
        df = np.bincount(table.indices, minlength=table.shape[1])
        steps["df"] = Table(df[None, across], source, product.columns)
    steps.update(idf=Table(weights.idf[None, across], source, product.columns), tfidf=product)
    return steps
