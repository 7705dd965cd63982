"""Drop-in replacements for scikit-learn's text vectorizers, and PPMI as a transformer.

The vectorizers are subclasses of scikit-learn's, so they take the same parameters and give the
same results. The default analyzer runs on firth's kernels, and any other at scikit-learn's speed.
"""

import numbers
import string
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from firth.engine.core.inputs import check_sparse
from firth.engine.core.matrices import Matrix
from firth.engine.core.threads import thread_count
from firth.engine.count.counting import document_term
from firth.engine.weight import transform, weighting
from firth.engine.weight.marginals import marginals
from firth.errors import InvalidValueError, MissingPackageError
from firth.kernels.compiler.jit import Array
from firth.kernels.text.scanner import SPACE, WORD
from firth.text.encode import numbering, streams
from firth.text.encode.lexicon import Lexicon, by_count, strings_of
from firth.text.encode.renumbering import count_words, ids_by_order, renumber
from firth.text.encode.scanning import Scanner
from firth.text.tokenizer import Tokenizer

try:
    from sklearn import base, get_config
    from sklearn.feature_extraction import text
    from sklearn.utils import validation
except ModuleNotFoundError as error:
    raise MissingPackageError(
        "firth.sklearn needs scikit-learn: pip install scikit-learn", error.name
    ) from error

__all__ = ["CountVectorizer", "PpmiTransformer", "TfidfTransformer", "TfidfVectorizer"]

TfidfTransformer = text.TfidfTransformer  # so that a line which imports it too can switch

_DEFAULT_PATTERN = r"(?u)\b\w\w+\b"
_FLOATS = (np.float32, np.float64)
_STEPS = ("build_analyzer", "build_preprocessor", "build_tokenizer", "_word_ngrams")
_WORD_CHARACTERS = Scanner(lambda c: WORD if c.isalnum() or c == "_" else SPACE)  # as \w has it


class _DefaultTokenizer(Tokenizer):
    """Finds what the default pattern does: two or more word characters, and no NFC."""

    @property
    def _scanner(self) -> Scanner:
        return _WORD_CHARACTERS

    @cached_property
    def _stop_list(self) -> frozenset[str]:
        return self.stopwords | {*string.ascii_letters, *string.digits, "_"}

    def _spelling(self, token: str) -> str:
        if len(token) < 2:
            return ""
        return token.lower() if self.lowercase else token


class CountVectorizer(text.CountVectorizer):  # type: ignore[misc]
    """`sklearn.feature_extraction.text.CountVectorizer`, on every core that the process may use.

    The kernels run whenever ``analyzer``, ``token_pattern`` and ``tokenizer`` keep their defaults.
    Beyond the result, they take about eight bytes a token.

    >>> vectorizer = CountVectorizer()
    >>> vectorizer.fit_transform(["The fool, the wit", "a fool"]).toarray()
    array([[1, 2, 1],
           [1, 0, 0]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['fool', 'the', 'wit']
    """

    def fit_transform(self, raw_documents: Iterable[Any], y: object = None) -> Any:
        """Learn the vocabulary, and return the counts of each term in each document."""
        self._validate_params()
        if not self._suits_kernels(raw_documents):
            return super().fit_transform(raw_documents)
        if self.vocabulary is not None:
            super().fit_transform([])  # only checks the vocabulary and takes it over
            return CountVectorizer.transform(self, raw_documents)
        self._validate_ngram_range()
        threads = thread_count(None)
        tokens, offsets, lexicon = self._encode(raw_documents, threads)
        order = self._choose_terms(tokens, offsets, lexicon, threads)
        terms = strings_of(lexicon.words, order)
        self.vocabulary_ = dict(zip(terms, range(len(terms)), strict=True))
        self.fixed_vocabulary_ = False
        return self._count(tokens, offsets, ids_by_order(order, len(lexicon), True), threads)

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        """Return the counts of each known term in each document."""
        if not self._suits_kernels(raw_documents):
            return super().transform(raw_documents)
        self._check_vocabulary()
        threads = thread_count(None)
        tokens, offsets, lexicon = self._encode(raw_documents, threads)
        new_ids = numbering.ids_under(lexicon.strings(), self.vocabulary_, keep_positions=True)
        return self._count(tokens, offsets, new_ids, threads)

    def _suits_kernels(self, documents: Iterable[Any]) -> bool:
        """Tell whether the analyzer is the default one, and the documents are worth setting up."""
        splitting = (self.analyzer, self.token_pattern, self.tokenizer)
        is_default = splitting == ("word", _DEFAULT_PATTERN, None) and self.ngram_range[0] >= 1
        is_overridden = any(
            getattr(type(self), step) is not getattr(text.CountVectorizer, step) for step in _STEPS
        )
        is_short = self.input == "content" and streams.is_short(documents)
        return is_default and not (is_overridden or is_short or isinstance(documents, str))

    def _encode(self, documents: Iterable[Any], threads: int) -> tuple[Array, Array, Lexicon]:
        self.build_analyzer()  # warns of stop words that the analyzer would never find
        only_lowers = self.lowercase and self.preprocessor is None and not self.strip_accents
        tokenizer = _DefaultTokenizer(
            lowercase=only_lowers, stopwords=self.get_stop_words() or (), ngrams=self.ngram_range
        )
        prepare = _lower_in_context if only_lowers else self.build_preprocessor()
        texts = map(prepare, map(self.decode, documents))
        stream = streams.stream_texts(texts, tokenizer, False, threads, None)
        return *streams.collect(stream), stream.lexicon

    def _choose_terms(self, tokens: Array, offsets: Array, lexicon: Lexicon, threads: int) -> Array:
        """Return the ids that pass the limits, in alphabetical order."""
        counts, df = count_words(tokens, offsets, len(lexicon), threads)
        if not counts.any():
            raise InvalidValueError(
                "empty vocabulary; perhaps the documents only contain stop words"
            )
        fewest, most = (
            limit if isinstance(limit, numbers.Integral) else limit * (len(offsets) - 1)
            for limit in (self.min_df, self.max_df)
        )
        if most < fewest:
            raise InvalidValueError("max_df corresponds to < documents than min_df")
        kept = np.flatnonzero((df > 0) & (df >= fewest) & (df <= most))
        if not len(kept):
            raise InvalidValueError(
                "After pruning, no terms remain. Try a lower min_df or a higher max_df."
            )
        order = by_count(lexicon.words, kept, np.zeros_like(kept), threads)
        if self.max_features is None:
            return order
        # Ties at the limit fall as in scikit-learn only under the same unstable sort and dtype.
        totals = (df if self.binary else counts)[order].astype(np.zeros(0, self.dtype).sum().dtype)
        chosen: Array = order[np.sort((-totals).argsort()[: self.max_features])]
        return chosen

    def _count(self, tokens: Array, offsets: Array, new_ids: Array, threads: int) -> Any:
        renumber(tokens, offsets, new_ids, threads, out=tokens)
        dtype = self.dtype if np.dtype(self.dtype) in _FLOATS else np.int64
        counts = document_term(
            tokens, offsets, n_types=len(self.vocabulary_), dtype=dtype, threads=threads
        )
        if self.binary:
            counts.data.fill(1)
        return _in_sparse_interface(counts.astype(self.dtype, copy=False))


class TfidfVectorizer(text.TfidfVectorizer, CountVectorizer):  # type: ignore[misc]
    """`sklearn.feature_extraction.text.TfidfVectorizer`, on the counts of `CountVectorizer`.

    >>> TfidfVectorizer().fit_transform(["The fool, the wit", "a fool"]).toarray().round(2)
    array([[0.3 , 0.85, 0.43],
           [1.  , 0.  , 0.  ]])
    """

    def fit_transform(self, raw_documents: Iterable[Any], y: object = None) -> Any:
        """Learn the vocabulary and the idf, and return the weights of the documents."""
        self._check_params()
        counts = CountVectorizer.fit_transform(self, raw_documents)
        self._tfidf = text.TfidfTransformer(
            norm=self.norm,
            use_idf=self.use_idf,
            smooth_idf=self.smooth_idf,
            sublinear_tf=self.sublinear_tf,
        )
        self._tfidf.fit(counts)
        return self._weigh(counts)

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        """Return the weights of some documents, under the idf that was learnt."""
        validation.check_is_fitted(self, msg="The TF-IDF vectorizer is not fitted")
        return self._weigh(CountVectorizer.transform(self, raw_documents))

    def _weigh(self, counts: Any) -> Any:
        fitted = self._tfidf
        idf = fitted.idf_ if fitted.use_idf else np.ones(counts.shape[1])
        # Without smoothing, a term that no document held has an infinite idf, which firth refuses.
        if not (counts.nnz and counts.dtype in _FLOATS and np.isfinite(idf).all()):
            return fitted.transform(counts, copy=False)
        tf = "sublinear" if fitted.sublinear_tf else "raw"
        return weighting.tfidf(counts, tf=tf, idf=idf, norm=fitted.norm, inplace=True)


class PpmiTransformer(
    base.OneToOneFeatureMixin,  # type: ignore[misc]
    base.TransformerMixin,  # type: ignore[misc]
    base.BaseEstimator,  # type: ignore[misc]
    auto_wrap_output_keys=None,  # type: ignore[call-arg]
):
    """Weighs counts by `firth.ppmi`, whose parameters it takes, into a new sparse matrix.

    ``fit`` learns how probable each column is. ``transform`` compares each row with that, so a row
    does not depend on the others, and ``fit_transform(counts)`` equals ``ppmi(counts)``. A column
    that was empty in ``fit`` weighs 0, unless ``add_k`` gives it a probability.

    >>> PpmiTransformer().fit([[3, 1], [0, 4]]).transform([[0, 9]]).toarray().round(3)
    array([[0.   , 0.678]])
    """

    def __init__(
        self, *, alpha: float = 1.0, shift: float = 1.0, add_k: float = 0.0, base: float = 2.0
    ) -> None:
        self.alpha, self.shift, self.add_k, self.base = alpha, shift, add_k, base

    def fit(self, X: Any, y: object = None) -> Self:  # noqa: N803
        """Learn the probability of each column."""
        options, threads = self._options(), thread_count(None)
        sums = marginals(self._read(X, threads, reset=True), threads)
        learned = weighting.pmi_terms(sums, options).columns
        self._column_terms = np.where(sums.columns + options.add_k > 0, learned, np.inf)
        return self

    def transform(self, X: Any) -> Any:  # noqa: N803
        """Return the weights of some rows of counts."""
        validation.check_is_fitted(self)
        threads = thread_count(None)
        counts = self._read(X, threads, reset=False)
        terms = weighting.pmi_terms(marginals(counts, threads), self._options())
        weigh = weighting.pmi_weigher(counts, terms._replace(columns=self._column_terms.copy()))
        return _in_sparse_interface(transform.apply(weigh, counts, None, threads))

    def _options(self) -> weighting.PmiOptions:
        return weighting.pmi_options(self.alpha, self.shift, self.add_k, self.base, positive=True)

    def _read(self, counts: Any, threads: int, *, reset: bool) -> Matrix:
        counts = validation.validate_data(
            self, counts, accept_sparse=["csr", "csc", "coo"], ensure_non_negative=True, reset=reset
        )
        return check_sparse("X", counts, threads, counts=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _lower_in_context(document: str) -> str:
    """Lower a document if lowering its tokens one by one would give another result.

    That happens with two letters: the neighbours of Σ decide its form, and İ gains a mark.
    """
    if isinstance(document, str) and ("Σ" in document or "İ" in document):
        return document.lower()
    return document


def _in_sparse_interface(matrix: sparse.csr_array) -> Any:
    """Return a matrix as the class that scikit-learn is configured to give."""
    return matrix if get_config()["sparse_interface"] == "sparray" else sparse.csr_matrix(matrix)
