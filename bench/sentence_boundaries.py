"""Score sentence boundaries on a treebank, whose sentences are joined into their documents.

Run it as ``python -m bench.sentence_boundaries [FILE.conllu]``.
"""

import os
import sys
from itertools import accumulate
from pathlib import Path

import firth
from firth.text.io.tables.lists import read_lines


def boundaries(sentences):
    """Return how many visible characters come before each sentence but the first."""
    return set(accumulate(len("".join(sentence.split())) for sentence in sentences[:-1]))


def main(path):
    documents = [[]]
    for line in read_lines(path, "utf-8"):
        if line.startswith("# newdoc"):
            documents.append([])
        elif line.startswith("# text = "):
            documents[-1].append(line.removeprefix("# text = "))
    n_right = n_found = n_true = 0
    for sentences in filter(None, documents):
        corpus = firth.Corpus.from_texts([" ".join(sentences)], unit="sentence", keep_text=True)
        found, true = boundaries(list(map(corpus.text, range(len(corpus))))), boundaries(sentences)
        n_right += len(found & true)
        n_found += len(found)
        n_true += len(true)
    print(f"precision {n_right / n_found:.3f}, recall {n_right / n_true:.3f} of {n_true:,}")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else Path(os.environ["FIRTH_DATA"], "ewt-dev.conllu.xz"))
