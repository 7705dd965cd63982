"""Open pickles from before version 3 of the format, which name modules inside the package.

This table is complete, since later pickles hold only public names. `states` is imported when such a
pickle is met.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_STAND_INS = "firth.old_pickles.states"

# For each module: where its names are found today, and those names.
NAMES = {
    "firth.dask.corpus": ("firth.dask", "Corpus"),
    "firth.dask.matrix": ("firth.dask", "Matrix cosine_topk ppmi tfidf"),
    "firth.dask.remote_corpus": ("firth.dask", "Corpus"),
    "firth.dask.remote_matrix": ("firth.dask", "Matrix ppmi tfidf"),
    "firth.dask.remote_search": ("firth.dask", "clusters cosine_topk pairs topk"),
    "firth.engine.association": ("firth", "association association_from_counts"),
    "firth.engine.cosine": ("firth", "cosine"),
    "firth.engine.count.counting": ("firth", "cooccurrence document_term"),
    "firth.engine.counting": ("firth", "cooccurrence document_term"),
    "firth.engine.matrices": (_STAND_INS, "Matrix"),
    "firth.engine.neighbors": ("firth", "Neighbors"),
    "firth.engine.search.api": ("firth", "CosineIndex cosine_pairs cosine_topk"),
    "firth.engine.search.cosine": ("firth", "cosine"),
    "firth.engine.search.index": ("firth", "CosineIndex Index"),
    "firth.engine.search.neighbors": ("firth", "Neighbors"),
    "firth.engine.search.problem": (_STAND_INS, "Operand"),
    "firth.engine.search.searches": ("firth", "clusters cosine_pairs cosine_topk pairs topk"),
    "firth.engine.svd": ("firth", "svd"),
    "firth.engine.svd.randomized": ("firth", "svd"),
    "firth.engine.weight.association": ("firth", "association association_from_counts"),
    "firth.engine.weight.weighting": ("firth", "bm25 idf normalize pmi ppmi tfidf"),
    "firth.engine.weighting": ("firth", "bm25 idf normalize pmi ppmi tfidf"),
    "firth.kernels.rows": (_STAND_INS, "Rows"),
    "firth.plot.corpus_plots": ("firth.plot", "dispersion keyness"),
    "firth.plot.space_plots": ("firth.plot", "explain heatmap scatter similarities"),
    "firth.sklearn.hashing": ("firth.sklearn", "HashingVectorizer"),
    "firth.sklearn.transformers": ("firth.sklearn", "Bm25Transformer PpmiTransformer"),
    "firth.sklearn.vectorizers": ("firth.sklearn", "CountVectorizer TfidfVectorizer"),
    "firth.spaces.collocations": ("firth", "Collocation collocations"),
    "firth.spaces.documents": ("firth", "DocumentSpace"),
    "firth.spaces.evaluation": (
        "firth",
        "AnalogyScore PairScore evaluate_analogies evaluate_pairs",
    ),
    "firth.spaces.evaluation.agreement": (
        "firth",
        "AnalogyScore PairScore evaluate_analogies evaluate_pairs",
    ),
    "firth.spaces.kept_counts": (_STAND_INS, "KeptCounts"),
    "firth.spaces.pretrained": ("firth", "load_word2vec"),
    "firth.spaces.results": ("firth", "Pair Ranking Scored Table"),
    "firth.spaces.saving": ("firth", "load"),
    "firth.spaces.statistics.collocates": ("firth", "Collocate collocates"),
    "firth.spaces.statistics.collocations": ("firth", "Collocation collocations"),
    "firth.spaces.statistics.keyness": ("firth", "Keyword keyness"),
    "firth.spaces.statistics.working": ("firth", "Steps ppmi_steps tfidf_steps"),
    "firth.spaces.term_weights": (_STAND_INS, "TermWeights"),
    "firth.spaces.word_settings": (_STAND_INS, "WordSettings"),
    "firth.spaces.words": ("firth", "WordSpace"),
    "firth.text.concordance": ("firth", "Concordance ConcordanceLine"),
    "firth.text.corpus": ("firth", "Corpus"),
    "firth.text.document_labels": (_STAND_INS, "Categorical DocumentLabels"),
    "firth.text.encode.phrases": (_STAND_INS, "Phrases"),
    "firth.text.frequencies": ("firth", "Frequency"),
    "firth.text.glove": ("firth", "load_glove save_glove"),
    "firth.text.glove_exchange": ("firth", "load_glove save_glove"),
    "firth.text.kept_text": (_STAND_INS, "KeptText"),
    "firth.text.metadata": (_STAND_INS, "Metadata"),
    "firth.text.ranking": ("firth", "Ranking"),
    "firth.text.tokenizer": ("firth", "Tokenizer"),
    "firth.text.vocabulary": ("firth", "Vocabulary"),
    "firth.warmup.compiling": ("firth", "compile"),
}


class Importer:
    """Gives each module of the table the names that it has lost, or stands in for one that is gone.

    ``pickle`` imports a module and asks it for a name, so there is no other place to answer it.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in NAMES:
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, Importer))
        found = (finder.find_spec(name, path, target) for finder in others)
        spec = next(filter(None, found), ModuleSpec(name, None))
        spec.loader = _Loader(spec)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, spec: ModuleSpec) -> None:
        self._spec, self._real = spec, spec.loader

    def create_module(self, spec: ModuleSpec) -> None:
        return None  # asks for a plain module

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_look_up, module.__name__)
        if self._real is not None:
            self._spec.loader = module.__loader__ = self._real
            self._real.exec_module(module)


def _look_up(module: str, name: str) -> object:
    home, names = NAMES[module]
    if name not in names.split():
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return getattr(import_module(home), name)
