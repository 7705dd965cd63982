"""Each long call under forks, several callers and Ctrl-C.

Faults of the kernel cache are in ``kernels/test_cache.py``.
"""

import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pydoc_data.topics import topics

import numpy as np
import pytest
from numba.core.compiler_lock import global_compiler_lock
from threadpoolctl import threadpool_info, threadpool_limits

import firth
from firth import Corpus, DocumentSpace, WordSpace
from firth.engine.core.blas import give_up_control, serial_blas
from tests.interrupts import interrupted, press
from tests.matrices import zipf_table

TEXTS = [text[:1000] for text in topics.values()]
DENSE = zipf_table(300, 80, 30, signed=True).astype(np.float32)


@cache
def corpus():
    return Corpus.from_texts(TEXTS).prune(max_size=300)


@cache
def words():
    return WordSpace.fit(corpus())


@cache
def documents():
    return DocumentSpace.fit(corpus())


CALLS = {
    "texts": lambda **options: Corpus.from_texts(TEXTS, **options).tokens,
    "tokens": lambda **options: Corpus.from_tokens(map(str.split, TEXTS), **options).tokens,
    "files": lambda **options: Corpus.from_files(__file__, **options).tokens,
    "windows": lambda **options: corpus().cooccurrence(**options).toarray(),
    "whole documents": lambda **options: corpus().cooccurrence(None, **options).toarray(),
    "fit words": lambda **options: WordSpace.fit(corpus(), **options).vectors.data,
    "fit documents": lambda **options: DocumentSpace.fit(corpus(), **options).vectors.data,
    "on disk": lambda **options: WordSpace.fit(corpus(), memory="50MB", **options).vectors.data,
    "neighbors": lambda **options: words().neighbors(**options).scores,
    "dense neighbors": lambda **options: firth.cosine_topk(DENSE, **options).scores,
    "match": lambda **options: documents().match(TEXTS, **options).scores,
    "duplicates": lambda **options: documents().duplicates(0.3, **options),
    "reduce": lambda **options: words().reduce(8, **options).vectors,
    "collocations": lambda **options: firth.collocations(corpus(), **options),
}
every_call = pytest.mark.parametrize("name", CALLS)
forks = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")


@pytest.fixture(autouse=True)
def many_tasks(tiny_tasks, monkeypatch):
    monkeypatch.setattr("firth.text.encode.blocks.BLOCK_SIZE", 2000)


def answer(name):
    return np.asarray(CALLS[name](threads=3)).tolist()


def in_a_child(check):
    """Return the exit code of a forked child that runs a check."""
    child = multiprocessing.get_context("fork").Process(target=check)
    child.start()
    child.join(300)  # a deadlock must fail, not hang
    code = child.exitcode
    child.kill()
    return code


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


@pytest.fixture
def two_blas_threads():
    with threadpool_limits(2):
        give_up_control()
        yield blas_threads()


@forks
@every_call
def test_fork_after_use(name):
    expected = answer(name)

    def check():
        assert answer(name) == expected

    assert in_a_child(check) == 0


@forks
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fork_while_another_thread_compiles_or_limits_blas(two_blas_threads):
    firth.ppmi([[1]])  # the first kernel loads the compiler
    inside, forked = threading.Event(), threading.Event()

    def busy():
        with serial_blas():
            with global_compiler_lock:
                inside.set()
                forked.wait(0.2)  # the fork should outwait this
            forked.wait()

    def check():
        assert global_compiler_lock._lock.acquire(blocking=False)
        assert blas_threads() == two_blas_threads

    with ThreadPoolExecutor(1) as pool:
        pool.submit(busy)
        inside.wait()
        try:
            assert in_a_child(check) == 0
        finally:
            forked.set()


@every_call
def test_calls_from_several_threads(name, two_blas_threads):
    expected = answer(name)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answer, [name] * 8)) == [expected] * 8
        assert blas_threads() == two_blas_threads


def test_the_last_caller_lifts_the_blas_limit_that_another_set(two_blas_threads):
    first = serial_blas()
    with ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        with serial_blas():
            other.submit(first.__exit__, None, None, None).result()
            assert 1 in blas_threads()
        assert blas_threads() == two_blas_threads


def test_several_threads_ask_a_space_that_has_no_index_yet():
    fresh, asked = pickle.loads(pickle.dumps(words())), words().vocabulary.words[:40]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fresh.most_similar, asked)) == list(map(words().most_similar, asked))


@every_call
def test_ctrl_c_leaves_nothing_behind(name, two_blas_threads):
    expected = answer(name)
    with interrupted():
        CALLS[name](threads=3, progress=press)
    assert blas_threads() == two_blas_threads
    assert answer(name) == expected


def test_ctrl_c_in_place_leaves_each_row_old_or_new(monkeypatch):
    counts = corpus().cooccurrence()
    old, new = counts.toarray(), firth.ppmi(counts).toarray()
    run = firth.engine.core.threads.run
    monkeypatch.setattr("firth.engine.core.threads.LARGEST_TASK", 1000)
    monkeypatch.setattr("firth.engine.weight.transform.run", lambda *job: run(*job[:3], press))
    with interrupted():
        firth.ppmi(counts, inplace=True, threads=1)
    is_old, is_new = ((counts.toarray() == table).all(axis=1) for table in (old, new))
    assert (is_old | is_new).all()
    assert not is_old.all()
    assert not is_new.all()
