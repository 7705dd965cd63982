"""However a write ends, the old file stays whole, and only a kill leaves anything else."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import firth
from firth import Corpus, Vocabulary, WordSpace
from firth.formats.atomic import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX system")


@pytest.fixture
def path(tmp_path):
    """A file that holds b"old"."""
    (tmp_path / "model").write_bytes(b"old")
    return tmp_path / "model"


def files_beside(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


def test_the_file_changes_only_at_the_end(path):
    with atomic_write(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
    assert files_beside(path) == {"model": b"new"}


@pytest.mark.parametrize(
    "step", ["zipfile._ZipWriteFile.write", "os.fsync", "pathlib.Path.replace"]
)
def test_ctrl_c(path, monkeypatch, step):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        WordSpace([[1.0]], ["a"]).save(path)
    assert files_beside(path) == {"model": b"old"}


@posix
def test_a_killed_process_leaves_one_hidden_file(path):
    script = """if True:
        import os, sys
        from firth.formats.atomic import atomic_write
        with atomic_write(sys.argv[1]) as file:
            file.write(bytes(100_000))
            os.kill(os.getpid(), 9)
    """
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -9
    [left] = path.parent.glob(".firth-*.tmp")
    left.unlink()
    assert files_beside(path) == {"model": b"old"}


@posix
@pytest.mark.parametrize("room", [0, 100, 5000])
@pytest.mark.parametrize("job", ["save", "encode", "word2vec", "glove"])
def test_a_full_disk(path, job, room):
    import resource

    words = Vocabulary(map(str, range(80)), counts=np.ones(80))
    table = np.ones((80, 80))
    write = {
        "save": WordSpace(table, words).save,
        "encode": lambda to: Corpus.from_tokens([words] * 80, to=to),
        "word2vec": WordSpace(table, words).save_word2vec,
        "glove": lambda to: firth.save_glove(words, table, to, to.with_name("counts")),
    }[job]
    write(path)  # compiles while the cache can still be written
    before, limits = files_beside(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large") as error:
            write(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert error.value.errno == errno.EFBIG
    assert str(path.parent) in str(error.value)
    assert files_beside(path) == before


@posix
def test_a_link_and_a_mode_are_kept(path):
    link = path.with_name("link")
    link.symlink_to(path)
    path.chmod(0o640)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (link.readlink(), path.read_bytes()) == (path, b"new")
    assert path.stat().st_mode & 0o777 == 0o640


@posix
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        WordSpace([[1.0]], ["a"]).save_word2vec(pipe)
        assert reader.read() == b"1 1\na 1\n"
        with pytest.raises(ValueError, match="must be a file, not a pipe"):
            WordSpace([[1.0]], ["a"]).save(pipe)
    assert pipe.is_fifo()


def test_bad_destinations_are_named(tmp_path, monkeypatch):
    save, kept = WordSpace([[1.0]], ["a"]).save, tmp_path / "kept"
    with pytest.raises(IsADirectoryError, match="Is a folder"):
        save(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"no folder.*missing"):
        save(tmp_path / "missing" / "model")
    with pytest.raises(TypeError, match="path must be a string or a Path, not NoneType"):
        save(None)
    kept.touch()
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "kept")  # even for root
    with pytest.raises(PermissionError, match="read-only"):
        save(kept)
