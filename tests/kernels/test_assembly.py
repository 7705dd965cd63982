"""The inner loops of search are vector code, as wide as the processor allows."""

import re

import numba
import numpy as np
import pytest

from firth.kernels.compiler.instructions.byte_products import INSTRUCTION
from firth.kernels.compiler.instructions.simd import at_least, load
from firth.kernels.compiler.interpreter import JIT_IS_OFF
from firth.kernels.compiler.jit import subroutine
from firth.kernels.compiler.native import translate
from firth.kernels.compiler.processor import IS_ARM, IS_X86, VECTOR_BYTES
from firth.kernels.csr import Csr
from firth.kernels.search.plans import dense_filter, exact_join, sparse_filter

LONGS, HALVES, PAIRS, SINGLES, DOUBLES = (
    np.zeros(1, code) for code in ("i8", "u2", "i4", "f4", "f8")
)
WORDS = dense_filter.Words(PAIRS, PAIRS, SINGLES, SINGLES)
PACKED = dense_filter.DenseFilter(WORDS, WORDS, 0, 0)
REGISTER = {16: "xmm", 32: "ymm", 64: "[yz]mm"}[VECTOR_BYTES]

# A loop, its arguments, and its multiplication on x86 and in NEON.
LOOPS = {
    "sparse": (
        sparse_filter._add_heads,
        (Csr(LONGS, HALVES, HALVES), HALVES, 0, 0, HALVES),
        "pmulhuw",
        r"umull2?\b.*\.4s",
    ),
    "dense": (
        dense_filter.estimate_tile,
        (PACKED, 0, 0, 0, HALVES, 0),
        "(pmaddwd|pdpwssd)" if VECTOR_BYTES > 16 else "(pmaddwd|pmul)",
        r"sm(ull|lal)2?\b.*\.4s",
    ),
    "bytes": (
        dense_filter._bound_tile,
        (PACKED, 0, 0, 0, HALVES),
        "(pmaddwd|pmul\\w+)" if INSTRUCTION == "plain" else INSTRUCTION,
        r"sdot\b.*\.16b" if INSTRUCTION == "sdot" else r"(mul|mla)l?2?\b.*\.(4s|8h)",
    ),
    "exact": (
        exact_join._add_heads,
        (Csr(LONGS, HALVES, SINGLES), SINGLES, 0, 0, DOUBLES),
        r"(fmadd\d+|mul)pd",
        r"fmla\b.*\.2d",
    ),
}


def assembly_of(routine, arguments):
    alone, signature = numba.njit(routine.bound(translate)), tuple(map(numba.typeof, arguments))
    alone.compile(signature)
    return alone.inspect_asm(signature)


@pytest.mark.skipif(JIT_IS_OFF or not (IS_X86 or IS_ARM), reason="no known machine code")
@pytest.mark.parametrize("name", LOOPS)
def test_an_inner_loop_multiplies_vectors(name):
    loop, arguments, on_x86, on_arm = LOOPS[name]
    assembly = assembly_of(loop, arguments)
    assert re.search(on_arm if IS_ARM else f"{on_x86}.*%{REGISTER}", assembly)
    assert VECTOR_BYTES == 64 or "%zmm" not in assembly


@subroutine
def narrowed_mask(values, at):
    mask = at_least(load(values, 0, 64), load(values, 64, 64))
    if at:
        mask &= at_least(load(values, 128, 64), load(values, at, 64))
    return mask


@pytest.mark.skipif(JIT_IS_OFF or not IS_X86, reason="no known machine code")
def test_a_mask_crosses_a_branch_in_one_piece():
    assert not re.search("pextr[bw]|pinsr[bw]", assembly_of(narrowed_mask, (HALVES, 0)))
