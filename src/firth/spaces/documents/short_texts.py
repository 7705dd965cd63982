"""Texts that are too short for any n-gram, and may still be copies of each other."""

import numpy as np

from firth.engine.core.rows import Rows
from firth.text.corpus.corpus import Corpus


def short_texts(corpus: Corpus) -> Corpus | None:
    """Return the documents that have words but no n-gram, each with all its words as one token.

    They share nothing with the others, so they can be compared apart. The corpus needs its text.
    """
    analyzer = corpus.tokenization.analyzer
    if analyzer is None or corpus.contents.text is None:
        return None
    empty = np.flatnonzero(np.diff(corpus.offsets) == 0).tolist()
    texts = {row: " ".join(analyzer.words(corpus.text(Rows([row])))).strip() for row in empty}
    if not (rows := [row for row, text in texts.items() if text]):
        return None
    return Corpus.from_tokens(
        ([texts[row]] for row in rows),
        names=[corpus.names[row] for row in rows],
        labels=corpus.labels.take(np.array(rows)),
    )
