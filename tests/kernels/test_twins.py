"""Each intrinsic, and Numba's arithmetic, give the same bits in Python as in machine code."""

import pkgutil
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import firth.kernels
from firth.kernels import sums
from firth.kernels.compiler.instructions.byte_products import add_quad_products, add_sums, saturated
from firth.kernels.compiler.instructions.intrinsics import (
    Intrinsic,
    bits_float,
    eight_bytes,
    float_bits,
    fused,
    leading_zeros,
    lock,
    out_of_line,
    pause,
    prefetch,
    refer,
    trailing_zeros,
    try_lock,
    unlock,
)
from firth.kernels.compiler.instructions.simd import (
    add,
    add_high_product,
    add_pair_products,
    as_float32,
    at_least,
    count_at_least,
    count_ones,
    dot_bytes,
    high_halves,
    lane_sum,
    load,
    look_up,
    minimum,
    multiply,
    multiply_add,
    nonzero,
    scale_even,
    splat,
    store,
    widen,
)
from firth.kernels.compiler.instructions.stored_types import STORED_TYPES, load_stored
from firth.kernels.compiler.instructions.transposition import transpose_piece
from firth.kernels.compiler.interpreter import interpret
from firth.kernels.compiler.jit import kernel, signed, subroutine, unsigned
from firth.kernels.csr import Csr
from firth.kernels.sums import dot, gather_dot, sum_of, sum_of_squares

WIDTH = 16
seeds = st.integers(0, 2**32)


def assert_twins(function, *arguments):
    """Run both ways on copies, and compare the results and every array."""
    outcomes = []
    for call in (function, lambda *copies: interpret(function, copies)):
        copies = [np.copy(each) if isinstance(each, np.ndarray) else each for each in arguments]
        result = call(*copies)
        arrays = [each for each in copies if isinstance(each, np.ndarray)]
        outcomes.append((repr(result), [repr(each.tolist()) for each in arrays]))
    assert outcomes[0] == outcomes[1]


def numbers(seed, dtype, size=3 * WIDTH):
    random = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        values = random.integers(limits.min, limits.max, size, dtype, endpoint=True)
        edges = np.array([limits.min, limits.max, 0, 1], dtype)
    else:
        values = (random.normal(size=size) * 10.0 ** random.integers(-3, 4, size)).astype(dtype)
        edges = np.array([0.0, -0.0, 1.0, np.finfo(dtype).smallest_subnormal], dtype)
    return np.where(random.random(size) < 0.2, random.choice(edges, size), values)


def test_every_intrinsic_has_a_twin():
    names = [each.name for each in pkgutil.walk_packages(firth.kernels.__path__, "firth.kernels.")]
    values = [value for name in names for value in vars(import_module(name)).values()]
    intrinsics = {value for value in values if isinstance(value, Intrinsic)}
    assert load in intrinsics
    assert [each.__name__ for each in intrinsics if not hasattr(each, "python")] == []


@kernel
def integer_arithmetic(wide, narrow, small, bits):
    a, b, c, d = wide[0], narrow[0], small[0], bits[0]
    shift = a & 63
    return (
        (a * b >> 7, b * b, b + 1, c * c, c - b, c + c, a << shift, a >> shift, -1 << shift),
        (d * d >> unsigned(3), d - unsigned(1), d >> shift, ~d, d & d - unsigned(1), -a),
        (a // 7, a % 7, b / 3, signed(d), unsigned(a), np.uint16(a), np.int32(a), min(b, c)),
        ((a > 0) + (b > 0), narrow.dtype.type(a), max(a, 0), trailing_zeros(a), trailing_zeros(d)),
        (leading_zeros(a), leading_zeros(d), eight_bytes(small, 1)),
    )


@given(seeds)
def test_integers_widen_and_wrap(seed):
    dtypes = (np.int64, np.int32, np.uint8, np.uint64)
    assert_twins(integer_arithmetic, *(numbers([seed, i], t) for i, t in enumerate(dtypes)))


@kernel
def float_arithmetic(single, double, count):
    a, b, c, x, y, z = single[0], single[1], single[2], double[0], double[1], double[2]
    single[3], count[1] = x / 3, abs(a) % 1000
    return (
        (a * b, a * 0.1, a * count[0], a + 1, a - x, a / b, 1 / x, -a, max(a, x), x**2),
        (np.float32(x) * a, np.float32(x) * 0.1, np.float64(a) * b, np.rint(x), float(a) * b),
        (fused(a, b, c), fused(a, b, -a * b), fused(x, y, z), fused(x, y, -x * y), fused(a, x, 2)),
        (float_bits(a), float_bits(x), bits_float(float_bits(a)), bits_float(float_bits(x))),
    )


@given(seeds)
def test_floats_keep_their_type_and_round_alike(seed):
    single, double = numbers([seed, 0], np.float32), numbers([seed, 1], np.float64)
    assert_twins(float_arithmetic, single, double, numbers(seed, np.int32))


def test_a_fused_float32_is_not_rounded_twice():
    # The exact result lies just under a tie, and rounding it to float64 first lands on the tie.
    single = np.float32([1 + 2**-23, (1 - 2**-23) * 2**-24, 1 + 2**-23, 0])
    assert_twins(float_arithmetic, single, np.ones(3), np.ones(2, np.int32))


@kernel
def float_vectors(values, wide, keys, out):
    a, b, c = load(values, 0, WIDTH), load(values, WIDTH + 1, WIDTH), splat(values[2], WIDTH)
    store(out, 0, multiply_add(a, b, c))
    store(out, WIDTH, multiply(add(a, b), look_up(wide, keys, 1, WIDTH)))
    store(out, 2 * WIDTH, minimum(a, b))
    return nonzero(a), at_least(a, b), lane_sum(a), lane_sum(widen(b))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@given(seed=seeds)
def test_vectors_of_floats(dtype, seed):
    keys = numbers(seed, np.uint32) % WIDTH
    values, wide = numbers(seed, dtype), numbers([seed, 1], np.float64)
    assert_twins(float_vectors, values, wide, keys, np.zeros(3 * WIDTH, dtype))


@kernel
def integer_vectors(halves, pairs, levels, out):
    a, b = load(halves, 0, WIDTH), load(halves, WIDTH, WIDTH)
    total = load(levels, 0, WIDTH)
    store(out, 0, add_high_product(total, a, b))
    store(out, WIDTH, scale_even(total, b))
    store(out, 2 * WIDTH, add(total, total))
    first, second = load(pairs, 0, WIDTH), splat(pairs[WIDTH], WIDTH)
    store(pairs, WIDTH, add_pair_products(second, first, second))
    store(levels, WIDTH, high_halves(first))
    store(halves, 2 * WIDTH, minimum(a, b))
    return nonzero(a), at_least(a, b), count_at_least(a, b)


@pytest.mark.parametrize("dtype", [np.int16, np.uint16])
@given(seed=seeds)
def test_vectors_of_integers(dtype, seed):
    dtypes = (dtype, np.int32, np.uint16, np.uint16)
    assert_twins(integer_vectors, *(numbers([seed, i], t) for i, t in enumerate(dtypes)))


@kernel
def byte_vectors(quads, floats, levels):
    a, b, c = load(quads, 0, WIDTH), load(quads, WIDTH, WIDTH), load(quads, 2 * WIDTH, WIDTH)
    store(quads, 0, add_quad_products(a, b, c))
    store(quads, WIDTH, add_sums(a, b))
    store(levels, 0, saturated(load(floats, 0, WIDTH)))
    store(floats, 0, as_float32(c))


@given(seeds)
def test_vectors_of_bytes(seed):
    floats = numbers(seed, np.float32) * 1000
    assert_twins(byte_vectors, numbers(seed, np.int32), floats, np.zeros(WIDTH, np.uint16))


@kernel
def stored_numbers(raw, code, out):
    store(out, 0, load_stored(raw, code, 1, WIDTH))
    store(out, WIDTH, load_stored(raw, code, WIDTH + 1, 1))


@pytest.mark.parametrize("dtype", STORED_TYPES, ids=str)
@given(seed=seeds)
def test_numbers_of_a_type_given_at_run_time(dtype, seed):
    values, code, out = numbers(seed, dtype), STORED_TYPES.index(dtype), np.zeros(WIDTH + 1)
    assert_twins(stored_numbers, values.view(np.uint8), code, out)
    stored_numbers(values.view(np.uint8), code, out)
    np.testing.assert_array_equal(out, values[1 : WIDTH + 2])


@kernel
def widest_masks(values):
    a, b = load(values, 0, 64), load(values, 64, 64)
    return nonzero(a), at_least(a, b), count_at_least(a, b)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
@given(seed=seeds)
def test_masks_of_64_lanes(dtype, seed):
    assert_twins(widest_masks, numbers(seed, dtype, 128))


@kernel
def across_lanes(small, bits, out):
    store(out, 0, as_float32(load(small, 0, WIDTH)))
    return dot_bytes(load(small, 0, WIDTH), load(small, WIDTH, WIDTH)), count_ones(bits[0])


@given(seeds)
def test_operations_across_lanes(seed):
    out = np.zeros(WIDTH, np.float32)
    assert_twins(across_lanes, numbers(seed, np.uint8), numbers(seed, np.uint64), out)


@subroutine
def first_value(rows):
    out_of_line()
    return rows.data[0]


@kernel
def the_rest(locks, source, target):
    transpose_piece(source, 3, 10, target, 1, 33)
    prefetch(source, 10**9)
    pause()
    lock(locks, 2)
    taken = try_lock(locks, 0), try_lock(locks, 0), try_lock(locks, 2)
    unlock(locks, 0)
    return taken, first_value(refer(Csr(locks, locks, target)))


def test_locks_references_and_transposition():
    source, target = (numbers(seed, np.uint16, 400) for seed in (0, 1))
    assert_twins(the_rest, np.zeros(3, np.uint8), source, target)


@kernel
def all_sums(values, indices, table, start):
    end = values.size
    return (
        sum_of(values, start, end),
        sum_of_squares(values, start, end),
        dot(values, table),
        gather_dot(values, indices, start, end, table, 0),
    )


@given(
    arrays(np.float32, st.integers(0, 3 * sums.WIDE), elements=st.floats(-9, 9, width=32)), seeds
)
def test_sums_are_right_and_in_one_order(values, seed):
    table, start = numbers(seed, np.float64), seed % 3
    indices = numbers(seed, np.uint32) % len(table)
    assert_twins(all_sums, values, indices, table, start)
    rest, size = values[start:].astype(float), len(values)
    expected = [rest.sum(), rest @ rest, values @ table[:size], rest @ table[indices[start:size]]]
    np.testing.assert_allclose(all_sums(values, indices, table, start), expected, atol=1e-8)
