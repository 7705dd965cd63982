"""Facts about the processor that kernels are compiled for, found without importing Numba."""

import os
import platform

from llvmlite import binding


def _features() -> list[str]:
    if (stated := os.environ.get("NUMBA_CPU_FEATURES")) is not None:
        return stated.split(",")
    if os.environ.get("NUMBA_CPU_NAME", "").lower() == "generic":
        return []
    try:
        return list(binding.get_host_cpu_features().flatten().split(","))
    except RuntimeError:  # LLVM cannot tell on some systems
        return []


_FEATURES = _features()

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
IS_ARM = platform.machine().lower() in ("aarch64", "arm64")

VECTOR_BYTES = 64 if "+avx512bw" in _FEATURES else 32 if "+avx2" in _FEATURES else 16
"""The width of the integer vector registers."""

HAS_FMA = IS_ARM or "+fma" in _FEATURES
"""Whether a product and a sum are one instruction, which rounds once."""
