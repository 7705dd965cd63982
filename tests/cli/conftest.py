import io
import json
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from firth.cli import main

TEXTS = {
    "cats": "the cat drinks milk and the cat chases the mouse",
    "dogs": "the dog drinks water and the dog chases the cat",
    "kings": "the king rules the land and the king drinks wine",
    "queens": "the queen rules the land and the queen drinks wine",
}


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Shell:
    """Runs ``firth`` in this process, where the kernels are already loaded."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def run(self, line, stdin=""):
        self._monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        return Result(main(shlex.split(line)), *self._capsys.readouterr())

    def __call__(self, line, stdin=""):
        status, out, err = self.run(line, stdin)
        assert (status, err) == (0, "")
        return out

    def objects(self, line, stdin=""):
        return json.loads(self(f"{line} --json", stdin))

    def rows(self, line, stdin=""):
        return [tuple(row.values()) for row in self.objects(line, stdin)]

    def error(self, line, stdin=""):
        status, out, err = self.run(line, stdin)
        assert status != 0
        assert out == ""
        [message] = err.splitlines()
        assert message.startswith("firth: ")
        return message


@pytest.fixture
def shell(capsys, monkeypatch, tmp_path):
    """A shell in a folder that holds ``texts/``, a file for each text, and ``lines.txt``."""
    monkeypatch.chdir(tmp_path)
    Path("texts").mkdir()
    for name, text in TEXTS.items():
        Path("texts", f"{name}.txt").write_text(text)
    Path("lines.txt").write_text("\n".join(TEXTS.values()))
    return Shell(capsys, monkeypatch)


@pytest.fixture
def built(shell):
    """That shell, after it has built ``words.npz``, ``dense.npz`` and ``index.npz``."""
    shell("words texts -o words.npz --min-count 1 --window 2")
    shell("reduce words.npz -o dense.npz --dim 5")
    shell("index texts -o index.npz")
    return shell
