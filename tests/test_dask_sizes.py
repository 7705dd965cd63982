import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

FRESH_WORKER = """
import sys
from dask.sizeof import sizeof
assert "firth.text" not in sys.modules
import firth
print(sizeof(firth.Corpus.from_tokens([["red", "fox"] * 500])), "firth.dask" in sys.modules)
"""


def test_a_fresh_process_knows_the_size_of_a_corpus(tmp_path):
    pytest.importorskip("dask")
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    installed = tmp_path / "firth-0.dist-info"  # as pip writes it, even if this is only a checkout
    installed.mkdir()
    (installed / "METADATA").write_text("Name: firth\nVersion: 0\n")
    entry = project["entry-points"]["dask.sizeof"]["firth"]
    (installed / "entry_points.txt").write_text(f"[dask.sizeof]\nfirth = {entry}\n")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    size, imported = subprocess.check_output([sys.executable, "-c", FRESH_WORKER], env=env).split()
    assert (4000 < int(size) < 6000, imported) == (True, b"False")
