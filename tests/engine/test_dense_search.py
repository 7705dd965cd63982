"""Dense rows: the bound in 8 bits, the choice of a packing, and narrow types."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import firth
from firth.engine.search import planner
from firth.engine.search.drivers import principal_axes
from firth.engine.search.drivers.packing import centre_of, pack, packed_filter, with_axes
from firth.engine.search.metrics import Cosine
from firth.engine.search.operands import check_side, measure
from firth.engine.search.packed_rows import Packing
from firth.engine.search.plans import dense_filter
from firth.kernels.compiler.instructions.byte_products import LIMIT
from firth.kernels.compiler.jit import kernel
from firth.kernels.search.packing import GROUP, SCALE, ZERO
from firth.kernels.search.plans.dense_filter import DenseJoin, FullRows, _bound_tile, _from_words
from firth.kernels.search.tiled_join.tiles import LANES
from tests import naive
from tests.engine.search_plans import assert_pairs, assert_top

NARROW = [np.float16, np.int8, np.uint8]


def decaying(random, n_rows, width):
    turn = np.linalg.qr(random.normal(size=(width, width)))[0]
    return random.normal(size=(n_rows, width)) * 0.9 ** np.arange(width) @ turn


def on_a_cone(random, n_rows, width):
    """All have a cosine with the first row that is 0.9 to within a millionth."""
    rows = random.normal(size=(n_rows, width))
    rows[:, 0] = np.linalg.norm(rows[:, 1:], axis=1) * 0.9 / 0.19**0.5 + 1e-9
    rows[:, 0] *= 1 + random.uniform(-1e-6, 1e-6, n_rows)
    rows[0] = np.eye(width)[0]
    return rows


KINDS = {
    "decaying": decaying,
    "cone": on_a_cone,
    "noise": lambda random, *shape: random.normal(size=shape),
    "heavy tails": lambda random, *shape: random.standard_cauchy(shape) ** 3,
    "rank one": lambda random, n, d: np.outer(random.normal(size=n), random.normal(size=d)),
    "signs": lambda random, n, d: (
        random.choice([-1.0, 1.0], (3, d))[np.arange(n) % 3] * random.choice([-1, 1], (n, 1))
    ),
    "two spikes": lambda random, n, d: (
        np.eye(d)[np.arange(n) // 2 * 2 % d] + np.eye(d)[(np.arange(n) // 2 * 2 + 1) % d]
    ),
    "half steps": lambda random, n, d: (
        np.eye(d)[np.arange(n) % 2 % d] * LIMIT + random.choice([0.499, -0.499], d)
    ),
    "off centre": lambda random, *shape: random.normal(size=shape) + 3,
    "nearly equal": lambda random, *shape: random.normal(size=shape) * 1e-5 + 1,
    "any length": lambda random, n, d: (
        decaying(random, n, d) * 10 ** random.uniform(-90, 90, (n, 1))
    ),
}


def some_packing(random, rows, head, turned):
    """Axes that are orthonormal, and no more, must do."""
    chosen, width = Packing(centre_of(rows), head), rows.matrix.n_columns
    if not turned:
        return chosen
    return with_axes(chosen, np.linalg.qr(random.normal(size=(width, head)))[0])


@kernel
def bound_block(packed, out):
    for lane in range(0, LANES, GROUP):
        _bound_tile(packed, lane, 0, LANES, out[lane:])


@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(0, 2**32), width=st.integers(1, 300), share=st.floats(0, 1.5))
def test_no_cosine_exceeds_its_bound(kind, seed, width, share):
    random, head = np.random.default_rng(seed), min(max(int(share * width), 1), width)
    x = KINDS[kind](random, LANES, width)
    rows = measure("x", check_side("x", x, True, 1), Cosine(), 1)
    chosen = some_packing(random, rows, head, turned=seed % 2)
    packed, bounds = pack(rows, chosen, 1, reorder=True), np.zeros((LANES, LANES), np.uint16)
    bound_block(packed_filter(packed, packed), bounds.ravel())
    offsets, spreads = packed.centring
    highs = (
        np.add.outer(offsets, offsets) + np.outer(spreads, spreads) * (bounds - float(ZERO)) / SCALE
    )
    gaps = highs - naive.scores(x[packed.ids], x[packed.ids])
    assert gaps.min() > -1e-14
    if kind == "noise" and head == width > 8:
        assert gaps.max() < 0.08


@kernel
def refine_block(join, n_words, out):
    for lane in range(LANES):
        for row in range(LANES):
            out[lane, row] = ZERO + _from_words(join, lane * n_words, row * n_words, n_words)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=10)
@given(seed=st.integers(0, 2**32), width=st.integers(1, 300))
def test_whole_rows_refine_to_within_the_stated_error(kind, seed, width):
    x = KINDS[kind](np.random.default_rng(seed), LANES, width)
    rows = measure("x", check_side("x", x, True, 1), Cosine(), 1)
    chosen = Packing(centre_of(rows), head=1, whole=True)
    packed, values = pack(rows, chosen, 1, reorder=True), np.zeros((LANES, LANES), np.uint16)
    side = FullRows(rows.stored, rows.lengths, packed.whole)
    join = DenseJoin(packed_filter(packed, packed), side, side, width)
    refine_block(join, packed.whole.size // LANES, values)
    offsets, spreads = packed.centring
    steps = np.outer(spreads, spreads) / SCALE
    cosines = np.add.outer(offsets, offsets) + steps * (values - float(ZERO))
    gaps = abs(cosines - naive.scores(x[packed.ids], x[packed.ids]))
    assert (gaps <= chosen.error * steps + 1e-14).all()


def test_axes_that_are_not_orthonormal_are_refused():
    axes = np.eye(8)[:, :4]
    assert with_axes(Packing(np.zeros(8), 4), axes).head == 4
    assert with_axes(Packing(np.zeros(8), 4), axes * 1.0001).head == 0
    assert with_axes(Packing(np.zeros(8), 4), axes * np.nan).head == 0


def force(patch, name, head, seed=0):
    """Run one algorithm, and pack rows for the filter or an index in so many bytes."""

    def choose_packing(request, in_bytes=False, whole=False):
        chosen = some_packing(np.random.default_rng(seed), request.candidates, head, seed % 2)
        return chosen._replace(whole=whole)

    def choose_plan(request):
        module = planner.ALGORITHMS[name].module
        module = module if not request.is_empty and module.applies(request) else planner.exhaustive
        return planner.ChosenPlan(name, module.plan(request), "it is forced")

    patch.setattr(dense_filter, "choose_packing", choose_packing)
    patch.setattr(dense_filter, "STRIP_BYTES", 1)
    patch.setattr(planner, "choose_plan", choose_plan)
    patch.setattr("firth.engine.search.drivers.tiled_join.SMALLEST_JOB", 1)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=6)
@given(
    seed=st.integers(0, 2**32),
    head=st.integers(1, 37),
    k=st.sampled_from([1, 3, 12]),
    metric=st.sampled_from(
        [
            {},
            {},
            {"metric": "dot"},
            {"shrink": 2.0},
            {"metric": "jaccard"},
            {"metric": "containment"},
        ]
    ),
    threshold=st.sampled_from([0.011, 0.9, -0.37]),
)
def test_searches_in_8_bits_match_the_naive_ones(kind, seed, head, k, metric, threshold):
    random = np.random.default_rng(seed)
    x, metric = KINDS[kind](random, 140, 37), {} if kind == "any length" else metric
    x /= np.abs(x).max() if metric else 1
    x[random.integers(1, 140)], among = 0, random.random(140) < 0.5
    options = {"threshold": threshold, "threads": 1 + seed % 3}
    table = naive.admitted(x, threshold=threshold, **metric)
    with pytest.MonkeyPatch.context() as patch:
        force(patch, "dense_filter", head, seed)
        assert_top(firth.topk(x, k=k, **options, **metric), table, k)
        assert_pairs(firth.pairs(x, **options, **metric), table)
        assert_pairs(firth.pairs(x[:1], x[1:], **options, **metric), table[:1, 1:])
        if "shrink" not in metric:
            found = firth.clusters(x, **options, **metric)
            np.testing.assert_array_equal(found, naive.clusters(table))
        index = firth.Index(x, **metric)
        for name in ("dense_filter", "packed_scan"):
            force(patch, name, head, seed)
            assert_top(index.search(x[:9], k=k, exclude=range(9), **options), table[:9], k)
            found = index.search(x[:9], k=k, exclude=range(9), among=among, **options)
            assert_top(found, np.where(among, table[:9], -np.inf), k)


@pytest.mark.parametrize("kind", ["decaying", "heavy tails", "off centre", "nearly equal"])
def test_distances_in_8_bits_match_the_naive_ones(kind, monkeypatch):
    x = KINDS[kind](np.random.default_rng(0), 140, 37)
    x[5], table = (
        0,
        naive.admitted(np.where(np.arange(140)[:, None] == 5, 0, x), metric="euclidean"),
    )
    force(monkeypatch, "dense_filter", 20, seed=1)
    index = firth.Index(x, metric="euclidean")
    for found in (firth.topk(x, k=3, metric="euclidean"), index.search(x, k=3, exclude=range(140))):
        np.testing.assert_allclose(-found.scores, naive.top_k(table, 3)[1], rtol=1e-10)


def test_every_packing_gives_the_same_bits(monkeypatch):
    x = decaying(np.random.default_rng(0), 300, 150).astype(np.float32)
    x[200:] = x[:100] * 3
    found = []
    for seed, head in enumerate([0, 20, 150, 133]):
        force(monkeypatch, "dense_filter", head, seed)
        top = firth.topk(x, threads=1 + seed)
        found.append((top.indices, top.scores, firth.pairs(x, threshold=0.7).toarray()))
        np.testing.assert_equal(found[-1], found[0])


def head_for(x, caplog, search, **options):
    caplog.clear()
    search(x, **options)
    return max((r.args[0] for r in caplog.records if r.msg.startswith("keeping")), default=0)


def test_the_head_follows_the_spectrum_and_the_threshold(monkeypatch, caplog):
    """The trial is told that there are many more pairs, as a real one is too slow for a test."""
    caplog.set_level("DEBUG", "firth")
    monkeypatch.setattr(principal_axes, "n_visits", lambda request: 1e9)
    monkeypatch.setattr(principal_axes, "BYTE_COST", 0.3)
    monkeypatch.setattr(principal_axes, "WHOLE_SHARE", 1)
    monkeypatch.setattr(principal_axes, "REFINE_COST", 1)
    monkeypatch.setattr(principal_axes, "REFINED_VALUE_COST", 0.02)
    random = np.random.default_rng(0)
    noise, structured = random.normal(size=(1500, 256)), decaying(random, 1500, 256)
    assert 0 < head_for(structured, caplog, firth.topk, k=1) <= 64
    assert 0 < head_for(structured, caplog, firth.topk, k=1, metric="euclidean") <= 64
    assert 0 < head_for(structured, caplog, firth.topk, k=1, metric="dot") <= 64
    assert head_for(noise, caplog, firth.topk, k=1) == 256
    assert 0 < head_for(noise, caplog, firth.pairs, threshold=0.9) <= 96
    monkeypatch.setattr(principal_axes, "REFINE_COST", 100)
    assert head_for(noise, caplog, firth.topk, k=300) == 0


def narrow_rows(dtype, n_rows, width, seed=0):
    """Any finite bits, so also the smallest and the largest float16."""
    bits = np.random.default_rng(seed).integers(256, size=(n_rows, width * 2), dtype=np.uint8)
    rows = bits.view(dtype)[:, :width]
    return np.where(np.isfinite(rows), rows, 0).astype(dtype)


@pytest.mark.parametrize("name", ["exhaustive", "packed_scan", "dense_filter"])
@settings(max_examples=25)
@given(
    dtype=st.sampled_from(NARROW),
    other=st.sampled_from([*NARROW, np.float32, np.float64]),
    width=st.integers(1, 50),
    metric=st.sampled_from(["cosine", "dot", "jaccard"]),
)
def test_narrow_rows_score_as_their_float32_copies(name, dtype, other, width, metric):
    x, y = narrow_rows(dtype, 70, width), narrow_rows(np.int8, 9, width, 1).astype(other)
    wide_x, wide_y = x.astype(np.float32), y.astype(np.promote_types(other, np.float32))
    with pytest.MonkeyPatch.context() as patch:
        force(patch, name, width)
        for sides, wide in [
            ([x], [wide_x]),
            ([x, y], [wide_x, wide_y]),
            ([y, x], [wide_y, wide_x]),
        ]:
            found, expected = (firth.topk(*rows, k=3, metric=metric) for rows in (sides, wide))
            assert found.scores.dtype == np.result_type(*wide)
            np.testing.assert_equal(vars(found), vars(expected))
        np.testing.assert_equal(vars(firth.Index(x, metric=metric).search(y, k=3)), vars(found))
    table = naive.admitted(y.astype(float), x.astype(float), metric=metric)
    assert_top(found, table, 3, tolerance=1e-6)


@pytest.mark.parametrize("dtype", NARROW)
def test_narrow_rows_take_every_path(dtype):
    x = narrow_rows(dtype, 600, 24)
    x[300:], groups = x[0], np.arange(600) % 2
    searches = [
        lambda rows: vars(firth.topk(rows, groups=groups)),
        lambda rows: vars(firth.topk(rows, among=groups == 0)),
        lambda rows: vars(firth.topk(rows, memory="400kB")),
        lambda rows: vars(pickle.loads(pickle.dumps(firth.Index(rows))).search(rows[:2])),
        lambda rows: firth.clusters(rows, threshold=0.95),
        lambda rows: firth.cosine(rows[:2], rows[2:5]),
        lambda rows: firth.topk(sparse.csr_array(x[:2].astype("f")), rows[:9]).scores,
    ]
    for search in searches:
        np.testing.assert_equal(search(x), search(x.astype(np.float32)))


@pytest.mark.parametrize("dtype", NARROW)
def test_an_index_of_narrow_rows_takes_under_three_times_their_memory(dtype):
    x = narrow_rows(dtype, 8000, 256)
    firth.Index(x[:5000], threads=1)
    tracemalloc.start()
    try:
        index = firth.Index(x, threads=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * x.nbytes
    assert index.search(x[7], k=1).indices == 7


@pytest.mark.parametrize("shape", [(0, 4), (3, 4), (3, 0)])
def test_an_index_of_bytes_may_hold_nothing(shape):
    index = firth.Index(np.zeros(shape, np.int8))
    assert index.search(np.ones(shape[1], np.int8), k=1).indices == -1
