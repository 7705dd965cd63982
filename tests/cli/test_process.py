"""What only a real process shows: imports, pipes, signals, terminals and full disks."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import firth

FIRTH = [sys.executable, "-m", "firth"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's devices and signals")


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "firth", "--help"]
    done = subprocess.run(command, **PIPES, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "concordance" in done.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "scipy"}


def test_version_and_bare_command(shell):
    assert shell("--version") == f"firth {firth.__version__}\n"
    assert shell("") == shell("--help")


@pytest.mark.parametrize("line", ["-h", "words -h", "export -h", "export glove -h"])
def test_help_shows_flags_without_a_type(shell, line):
    assert "--help" in shell(line)
    assert "<bool>" not in shell(line)


def test_data_is_utf8_and_a_closed_pipe_is_quiet(shell):
    Path("long.txt").write_text("λόγος " * 20_000, encoding="utf-8")
    command = [*FIRTH, "concordance", "long.txt", "λόγος", "--tsv"]
    with subprocess.Popen(
        command, **PIPES, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    ) as child:
        child.stdout.readline()
        assert child.stdout.readline().decode().startswith("0\t\tλόγος")
        child.stdout.close()
        assert child.stderr.read() == b""
    assert child.returncode == 141


@linux
def test_ctrl_c_is_quiet_and_leaves_no_file(shell):
    def listen():  # a job in the background inherits deafness to the signal
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    os.mkfifo("pipe")
    with subprocess.Popen(
        [*FIRTH, "index", "pipe", "-o", "m"], **PIPES, preexec_fn=listen
    ) as child:
        with Path("pipe").open("w"):  # returns once the child is reading
            child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60) == (b"", b"")
    assert child.returncode == 130
    assert not Path("m").exists()


@linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("line", ["dedup lines.txt -o out.txt", "index texts -o m --memory 90MB"])
def test_a_signal_while_writing_leaves_no_file(shell, monkeypatch, tmp_path, name, line):
    def deliver(_):
        assert list(tmp_path.glob(".firth-*.tmp"))
        signal.getsignal(number)(number, None)  # the default would end pytest, and is no function

    number, before = signal.Signals[name], set(tmp_path.iterdir())
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(os, "fsync", deliver)
    inherited = signal.signal(number, signal.SIG_DFL)
    with pytest.raises(SystemExit, match=str(128 + number)):
        shell.run(line)
    assert signal.signal(number, inherited) == signal.SIG_DFL
    assert set(tmp_path.iterdir()) == before


@linux
def test_a_full_disk_is_one_line(shell):
    import resource

    shell("index texts -o m")
    before, limits = Path("m").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        message = shell.error("index lines.txt -o m")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert message == "firth: m: File too large, so nothing was saved or replaced"
    assert Path("m").read_bytes() == before
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*FIRTH, "vocabulary", "texts"], stdout=full, stderr=subprocess.PIPE)
    assert done.stderr == b"firth: standard output: No space left on device\n"
    assert done.returncode == 1


@linux
def test_standard_input_counts_as_an_input(shell, monkeypatch, capsys):
    from firth.cli import main

    with Path("lines.txt").open() as file:
        monkeypatch.setattr("sys.stdin", file)
        assert main(["export", "glove", "-", "-o", "m", "--vocab-file", "lines.txt"]) == 1
    assert "one of the inputs" in capsys.readouterr().err


def test_progress_shows_on_a_terminal(shell, monkeypatch):
    quiet = shell("vocabulary texts --json")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    status, out, err = shell.run("vocabulary texts --json")
    assert (status, out) == (0, quiet)
    assert "\rReading [#" in err
    assert err.endswith(" \r")
