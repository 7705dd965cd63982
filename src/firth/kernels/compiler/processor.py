"""The processor that kernels are compiled for, and Numba's settings, found without Numba."""

import os
import platform
import sys
from importlib import import_module
from pathlib import Path

from llvmlite import binding


def numba_setting(name: str) -> str | None:
    """Return one of Numba's settings, as text. Numba is asked only if it may know better."""
    stated = os.environ.get(f"NUMBA_{name}")
    if stated is None and ("numba" in sys.modules or Path(".numba_config.yaml").exists()):
        stated = getattr(import_module("numba.core.config"), name)
    return None if stated is None else str(stated)


def _features() -> list[str]:
    if (stated := numba_setting("CPU_FEATURES")) is not None:
        return stated.split(",")
    if (numba_setting("CPU_NAME") or "").lower() == "generic":
        return []
    try:
        return list(binding.get_host_cpu_features().flatten().split(","))
    except RuntimeError:  # LLVM cannot tell on some systems
        return []


FEATURES = _features()

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
IS_ARM = platform.machine().lower() in ("aarch64", "arm64")

VECTOR_BYTES = 64 if "+avx512bw" in FEATURES else 32 if "+avx2" in FEATURES else 16
"""The width of the integer vector registers."""

HAS_FMA = IS_ARM or "+fma" in FEATURES
"""Whether a product and a sum are one instruction, which rounds once."""
