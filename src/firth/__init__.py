"""Fast, exact count vectors: co-occurrence, tf-idf, PPMI and cosine neighbours.

The names in ``__all__`` and the extras ``firth.sklearn``, ``firth.dask`` and ``firth.plot`` are the
public interface. Each is imported on first use, so ``import firth`` loads and compiles nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from firth.engine.count.counting import cooccurrence as cooccurrence
    from firth.engine.count.counting import document_term as document_term
    from firth.engine.search import CosineIndex as CosineIndex
    from firth.engine.search import cosine_pairs as cosine_pairs
    from firth.engine.search import cosine_topk as cosine_topk
    from firth.engine.search.cosine import cosine as cosine
    from firth.engine.search.neighbors import Neighbors as Neighbors
    from firth.engine.svd.randomized import svd as svd
    from firth.engine.weight.association import association as association
    from firth.engine.weight.association import association_from_counts as association_from_counts
    from firth.engine.weight.weighting import bm25 as bm25
    from firth.engine.weight.weighting import idf as idf
    from firth.engine.weight.weighting import normalize as normalize
    from firth.engine.weight.weighting import pmi as pmi
    from firth.engine.weight.weighting import ppmi as ppmi
    from firth.engine.weight.weighting import tfidf as tfidf
    from firth.spaces.documents import DocumentSpace as DocumentSpace
    from firth.spaces.evaluation.scoring import evaluate_analogies as evaluate_analogies
    from firth.spaces.evaluation.scoring import evaluate_pairs as evaluate_pairs
    from firth.spaces.saving import load as load
    from firth.spaces.statistics.collocations import collocations as collocations
    from firth.spaces.words import WordSpace as WordSpace
    from firth.text.corpus import Corpus as Corpus
    from firth.text.glove_exchange import load_glove as load_glove
    from firth.text.glove_exchange import save_glove as save_glove
    from firth.text.tokenizer import Tokenizer as Tokenizer
    from firth.text.vocabulary import Vocabulary as Vocabulary

_EXPORTS = {
    "engine.search": ["CosineIndex", "cosine_pairs", "cosine_topk"],
    "engine.search.neighbors": ["Neighbors"],
    "engine.search.cosine": ["cosine"],
    "engine.weight.association": ["association", "association_from_counts"],
    "engine.svd.randomized": ["svd"],
    "spaces.statistics.collocations": ["collocations"],
    "spaces.documents": ["DocumentSpace"],
    "spaces.evaluation.scoring": ["evaluate_analogies", "evaluate_pairs"],
    "spaces.saving": ["load"],
    "spaces.words": ["WordSpace"],
    "text.corpus": ["Corpus"],
    "text.glove_exchange": ["load_glove", "save_glove"],
    "text.tokenizer": ["Tokenizer"],
    "text.vocabulary": ["Vocabulary"],
    "engine.weight.weighting": ["bm25", "idf", "normalize", "pmi", "ppmi", "tfidf"],
    "engine.count.counting": ["cooccurrence", "document_term"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
_EXTRAS = ("dask", "plot", "sklearn")

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name in _EXTRAS:
        return import_module(f"firth.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("firth")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'firth' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"firth.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
