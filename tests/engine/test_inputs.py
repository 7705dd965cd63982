"""Every function that takes a matrix reads all its forms alike, and refuses bad ones by name."""

import pickle
from functools import partial

import numpy as np
import pytest
from scipy import sparse

import firth
from firth.engine.core.inputs import check_sparse
from tests.matrices import scrambled

TABLE = np.array([[1.0, 2, 0], [0, 3, 4], [5, 0, 6]])
NAMES = ["p", "q", "r"]

# The name of the argument, and a call that passes it.
TAKE_COUNTS = {
    "ppmi": ("counts", firth.ppmi),
    "pmi": ("counts", firth.pmi),
    "idf": ("counts", firth.idf),
    "tfidf": ("counts", firth.tfidf),
    "bm25": ("counts", firth.bm25),
    "association": ("counts", partial(firth.association, measure="llr")),
    "words": ("table", lambda x: firth.WordSpace.from_counts(x, NAMES, NAMES).vectors),
    "documents": ("table", lambda x: firth.DocumentSpace.from_counts(x, None, NAMES).vectors),
}
TAKERS = TAKE_COUNTS | {
    "normalize": ("x", firth.normalize),
    "svd": ("x", lambda x: firth.svd(x, 2)[0]),
    "cosine a": ("a", lambda a: firth.cosine(a, TABLE)),
    "cosine b": ("b", lambda b: firth.cosine(TABLE, b)),
    "topk x": ("x", lambda x: firth.cosine_topk(x).scores),
    "topk y": ("y", lambda y: firth.cosine_topk(TABLE, y).scores),
    "pairs": ("x", partial(firth.cosine_pairs, threshold=0.5)),
    "index": ("y", lambda y: firth.CosineIndex(y).search(TABLE).scores),
    "search": ("x", lambda x: firth.CosineIndex(sparse.csr_array(TABLE)).search(x).scores),
}


def edited(layout, part, edit):
    """The table in a sparse layout, with one of its arrays replaced behind SciPy's back."""
    matrix = sparse.csr_array(TABLE).asformat(layout)
    setattr(matrix, part, edit(getattr(matrix, part)))
    return matrix


def holding(value):
    return np.where(TABLE == 4, value, TABLE)


def stale():
    """Unsorted columns under a flag that says they are sorted."""
    matrix = scrambled(TABLE)
    matrix.has_canonical_format = True
    return matrix


def read_only():
    matrix = sparse.csr_array(([2.0, 1, 4, 3, 6, 5], [1, 0, 2, 1, 2, 0], [0, 2, 4, 6]))
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.setflags(write=False)
    return matrix


FORMS = {
    "lists": TABLE.tolist,
    "Fortran order": lambda: np.asfortranarray(TABLE),
    "big-endian": lambda: TABLE.astype(">f8"),
    "int8": lambda: sparse.csr_matrix(TABLE.astype(np.int8)),
    "int64 indices": lambda: edited("csr", "indices", lambda a: a.astype(np.int64)),
    "strided data": lambda: edited("csr", "data", lambda a: a.repeat(2)[::2]),
    "duplicates and zeros": lambda: scrambled(TABLE),
    "stale flag": stale,
    "read-only and unsorted": read_only,
    **{
        layout: partial(sparse.csr_array(TABLE).asformat, layout, copy=True)
        for layout in ("csr", "csc", "coo", "bsr", "dia", "lil", "dok")
    },
}
BROKEN = {
    "NaN": (lambda: holding(np.nan), r"finite, but holds nan at \[1, 2\]"),
    "infinity": (lambda: sparse.csc_array(holding(np.inf)), r"holds inf at \[1, 2\]"),
    "masked": (lambda: np.ma.masked_equal(TABLE, 4), "masked cells"),
    "complex": (lambda: sparse.csr_array(TABLE * 1j), "not complex128"),
    "text": (lambda: TABLE.astype(str), "not str"),
    "no matrix": (lambda: {"p": 1}, "not dict"),
    "ragged": (lambda: [[1, 2], [3]], "rectangular"),
    "three dimensions": (lambda: np.ones((3, 3, 3)), r"shape \(3, 3, 3\)"),
    "column too high": (lambda: edited("csr", "indices", lambda a: a + 1), "holds 3"),
    "column negative": (lambda: edited("csr", "indices", lambda a: a - 1), "holds -1"),
    "column fractional": (lambda: edited("csr", "indices", lambda a: a / 2), "hold integers"),
    "indptr too far": (lambda: edited("csr", "indptr", lambda a: a * 9), "at most 6"),
    "indptr falls": (lambda: edited("csr", "indptr", lambda a: a[[0, 2, 1, 3]]), "decreasing"),
    "indptr short": (lambda: edited("csr", "indptr", lambda a: a[:-1]), "does not fit"),
    "data short": (lambda: edited("csr", "data", lambda a: a[:-1]), "does not fit"),
    # SciPy's own conversions would leave their arrays on these.
    "CSC row": (lambda: edited("csc", "indices", lambda a: a + 10**8), "holds 100000000"),
    "COO row": (lambda: edited("coo", "row", lambda a: a + 10**8), "not a valid"),
    "DIA offsets": (lambda: edited("dia", "offsets", lambda a: a[:1]), "not a valid"),
    "LIL data": (lambda: edited("lil", "data", lambda a: a * 1000), "not a valid"),
}


def dense(x):
    return x.toarray() if sparse.issparse(x) else x


def contents(x):
    """Everything about an input but the flags that SciPy sets whenever it looks."""
    if not sparse.issparse(x):
        return pickle.dumps(x)
    return repr({name: part for name, part in vars(x).items() if not name.startswith("_has")})


@pytest.mark.parametrize("taker", TAKERS)
def test_every_form_gives_one_answer_and_stays_as_it_was(taker):
    _, call = TAKERS[taker]
    expected = dense(call(TABLE))
    for form, make in FORMS.items():
        x = make()
        before = contents(x)
        result = call(x)
        np.testing.assert_allclose(dense(result), expected, atol=1e-12, err_msg=form)
        assert contents(x) == before, form
        if form == "csr" and sparse.issparse(result):
            for part in ("data", "indices", "indptr"):
                assert not np.shares_memory(getattr(result, part), getattr(x, part))


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_matrix_is_refused_by_name_and_stays_as_it_was(fault):
    make, message = BROKEN[fault]
    for argument, call in TAKERS.values():
        x = make()
        before = contents(x)
        with pytest.raises((TypeError, ValueError), match=rf"^{argument}\b.*{message}"):
            call(x)
        assert contents(x) == before


@pytest.mark.parametrize("weigh", [firth.ppmi, firth.pmi, firth.tfidf, firth.bm25, firth.normalize])
def test_in_place_writes_nothing_to_a_broken_matrix(weigh, tiny_tasks):
    last_is_nan = edited("csr", "data", lambda a: np.append(a[:-1], np.nan))
    for x in [last_is_nan, *(make() for make, _ in BROKEN.values())]:
        before = contents(x)
        with pytest.raises((TypeError, ValueError), match=r"\b(counts|x)\b"):
            weigh(x, inplace=True, threads=2)
        assert contents(x) == before


@pytest.mark.parametrize("taker", TAKE_COUNTS)
def test_negative_counts(taker):
    argument, call = TAKE_COUNTS[taker]
    with pytest.raises(ValueError, match=rf"{argument} must not be negative.* -4.0 at \[1, 2\]"):
        call(holding(-4))


@pytest.mark.parametrize("taker", TAKE_COUNTS)
def test_a_matrix_too_wide_for_tables_by_column(taker):
    with pytest.raises(MemoryError, match="1,099,511,627,776 columns"):
        TAKE_COUNTS[taker][1](sparse.csr_array(([1.0], [2**39], [0, 1]), (1, 2**40)))


def test_scikit_learn_does_not_convert_a_broken_matrix_before_it_is_checked():
    pytest.importorskip("sklearn")
    with pytest.raises(ValueError, match=r"X\.indices must lie in"):
        firth.sklearn.PpmiTransformer().fit(BROKEN["CSC row"][0]())


def test_a_mask_is_not_ignored_on_tokens():
    with pytest.raises(ValueError, match="tokens has masked cells"):
        firth.cooccurrence(np.ma.masked_equal([0, 1, 2], 1))


@pytest.mark.parametrize("width", [1, 300, 100_000, 2**31 - 1])
@pytest.mark.parametrize("repeats", [False, True])
def test_many_unsorted_rows_are_sorted_as_scipy_does(width, repeats, monkeypatch, tiny_tasks):
    monkeypatch.setattr("firth.engine.core.inputs.FEWEST_SORTED", 0)
    monkeypatch.setattr("firth.engine.core.inputs.PIECE", 20)
    random = np.random.default_rng(0)
    sizes = np.minimum(random.choice([0, 1, 7, 90], 60), width + repeats)
    indices = np.concatenate([random.choice(width, size, repeats) for size in sizes])
    cells = random.random(len(indices)), indices.astype("i4"), np.r_[0, sizes.cumsum()].astype("i4")
    x = sparse.csr_array(cells, (60, width))
    found, expected = check_sparse("x", x, 3).csr, x.copy()
    expected.sum_duplicates()
    for ours, theirs in zip(found, (expected.indptr, expected.indices, expected.data), strict=True):
        np.testing.assert_array_equal(ours, theirs)
