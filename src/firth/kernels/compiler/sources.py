"""Tell which source code a kernel is made of."""

import hashlib
import re
from functools import cache
from pathlib import Path

KERNELS = Path(__file__).parents[1]
# The only form in which kernel modules import one another. A test holds them to it.
_KERNEL_IMPORT = re.compile(rb"^from firth\.kernels\.([\w.]+) import", re.MULTILINE)


@cache
def fingerprint(source: Path) -> bytes:
    """Hash a source file together with every kernel module that it imports, at any depth."""
    text = source.read_bytes()
    names = (name.decode().split(".") for name in _KERNEL_IMPORT.findall(text))
    below = (fingerprint(KERNELS.joinpath(*name).with_suffix(".py")) for name in names)
    return hashlib.sha256(b"".join([text, *below])).digest()
