"""Time firth's start-up."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

FIRTH = shutil.which("firth", path=sysconfig.get_path("scripts"))
# A title, the command, and whether it finds the kernels compiled.
STARTS = {
    "import": ("`import firth`", [sys.executable, "-c", "import firth"], False),
    "help": ("`firth --help`", [FIRTH, "--help"], False),
    "cold": ("first `firth demo`, which compiles", [FIRTH, "demo"], False),
    "warm": ("later `firth demo`", [FIRTH, "demo"], True),
}


@pytest.mark.timing
@pytest.mark.parametrize("name", STARTS)
def test_start(name, benchmark, record, tmp_path_factory):
    title, command, compiled = STARTS[name]
    cache = tmp_path_factory.getbasetemp() / "kernels"
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(cache)}, "stdout": subprocess.DEVNULL}
    benchmark.group = "start"
    rounds = {"rounds": 1 if name == "cold" else 5, "warmup_rounds": int(compiled)}
    benchmark.pedantic(subprocess.run, [command], options | {"check": True}, **rounds)
    assert any(cache.rglob("*.kernel")) == ("demo" in command)
    record(f"start_{name}", "firth", title=title)
