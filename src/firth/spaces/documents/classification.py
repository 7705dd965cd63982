"""Give new texts the label of the documents that they resemble."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.checks import choice, whole_number
from firth.engine.core.threads import Progress, check_progress, thread_count
from firth.engine.search.api import cosine_topk
from firth.engine.weight.weighting import normalize
from firth.errors import Argument, InvalidValueError
from firth.spaces.documents.document_updates import DocumentUpdates

Method: TypeAlias = Literal["centroid", "neighbors"]


class DocumentClassification(DocumentUpdates):
    """The part of `DocumentSpace` that labels texts."""

    def classify(
        self,
        texts: Iterable[str | list[str]],
        labels: str | Iterable[Hashable],
        *,
        method: Method = "centroid",
        k: int = 10,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> list[Any]:
        """Label texts by the documents that they resemble, as cosines of weighted vectors tell.

        Args:
            texts: Texts or, if the space has no tokenizer, also lists of tokens.
            labels: The name of a label, or a value for each document of the space. Documents whose
                value is ``None`` take no part.
            method: ``"centroid"`` takes the value whose documents, each of unit length, have the
                nearest mean. ``"neighbors"`` lets the nearest documents vote with their cosines.
                A tie goes to the value that comes first in the space.
            k: How many neighbours vote.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            A value for each text, or ``None`` for a text that resembles no labelled document.

        Raises:
            KeyError: There is no such label.
            ValueError: There is not one value a document, or an option is out of range.

        >>> from firth import Corpus, DocumentSpace
        >>> documents = DocumentSpace.fit(Corpus.from_texts(["a fool's wit", "a king's war"]))
        >>> documents.classify(["The fool!", "Exeunt"], ["comedy", "history"])
        ['comedy', None]
        """
        threads = thread_count(threads)
        check_progress(progress)
        choice("method", method, get_args(Method))
        k, classes = (
            whole_number("k", k, minimum=1),
            self.labels.resolve("labels", labels, len(self)),
        )
        codes = classes.codes.astype(np.int64)
        known = np.array([value is not None for value in classes.values], bool)[codes]
        if not known.any():
            raise InvalidValueError(Argument("labels"), " gives no document a value")

        queries = self.transform(texts, threads=threads)
        options: dict[str, Any] = {"threads": threads, "progress": progress}
        if method == "centroid":
            shape = len(classes.values), len(self)
            cells = known.astype(self.vectors.dtype), (codes, np.arange(len(self)))
            sums = sparse.csr_array(cells, shape) @ normalize(self.vectors, threads=threads)
            found, voters = cosine_topk(queries, sums, k=1, **options), np.arange(shape[0])
        else:
            among, index = None if known.all() else known, self._index("cosine", threads)
            found, voters = (
                index.search(queries, k=min(k, len(self)), among=among, **options),
                codes,
            )
        winners = _elected(voters[found.indices], found.scores, len(classes.values))
        return [None if code < 0 else classes.values[code] for code in winners.tolist()]


def _elected(choices: Array, votes: Array, n_choices: int) -> Array:
    """Return the choice of each row whose votes above 0 add up to most, or -1 if it has none."""
    rows, slots = np.nonzero(votes > 0)
    cells = votes[rows, slots].astype(float), (rows, choices[rows, slots])
    totals = sparse.csr_array(cells, (len(votes), n_choices))
    return np.where(np.diff(totals.indptr), totals.argmax(axis=1), -1) if len(votes) else rows
