import doctest
import gzip
import os
import signal
from datetime import timedelta
from functools import partial

import dask
import dask.bag
import dask.sizeof
import numpy as np
import pytest
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st

import firth
import firth.dask
from firth.cli import main
from firth.dask import file_shares, remote_corpus, remote_matrix, remote_search, steps
from firth.engine.core.container import thread_limit
from firth.engine.core.memory import is_mapped
from firth.spaces.loading import load_rows
from firth.text.io.files import FileReader
from firth.text.io.options import ReadOptions
from firth.text.tokenizer.tokenization import Tokenization
from tests.matrices import assert_same_bits, assert_same_neighbors, zipf_texts

TEXTS = zipf_texts(400)
LOCAL = firth.Corpus.from_texts(TEXTS)


@pytest.fixture(scope="module")
def client():
    # The scheduler and the workers each keep a small HTTP server, which must stay on loopback too.
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        dask.config.set({"distributed.worker.profile.enabled": False}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
            **loopback,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("dask") / "texts.txt"
    path.write_text("\n".join(TEXTS), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def corpus(client, path):
    return firth.dask.Corpus.from_files(client, path, part_size=path.stat().st_size // 3)


def assert_same_corpus(remote, local):
    assert remote.vocabulary == local.vocabulary
    assert remote.vocabulary.counts.tolist() == local.vocabulary.counts.tolist()
    assert remote.vocabulary.document_counts.tolist() == local.vocabulary.document_counts.tolist()
    assert remote.names == local.names
    assert_same_bits(remote.cooccurrence(2).gather(), local.cooccurrence(2))
    assert_same_bits(remote.document_term().gather(), local.document_term())


def test_all_work_goes_through_the_given_client(client, path):
    with Client(client.scheduler.address, set_as_default=False) as other:
        weights = firth.dask.ppmi(firth.dask.Corpus.from_files(other, path).cooccurrence())
        assert {block.client for block in weights.blocks} == {other}


@pytest.mark.parametrize("module", [remote_corpus, remote_matrix, remote_search])
def test_the_examples_in_the_docstrings(client, module):
    texts = dask.bag.from_sequence(["the fool", "the wit", "wit, the"])
    names = {"client": client, "corpus": firth.dask.Corpus.from_texts(client, texts)}
    failed, attempted = doctest.testmod(module, extraglobs=names)
    assert attempted > failed == 0


@pytest.mark.parametrize("words", [{"min_count": 30}, {"vocabulary": ["w3", "w0"]}])
def test_fit_can_leave_gaps(corpus, words):
    fit = partial(firth.WordSpace.fit, **words)
    for options in ({"weighting": "count"}, {"keep_positions": True}, {}):
        assert_same_bits(fit(corpus, **options).vectors, fit(LOCAL, **options).vectors)
    assert (fit(corpus, keep_positions=True).vectors != fit(corpus).vectors).nnz


def test_one_file_is_shared_out_and_gives_the_same_corpus(corpus):
    assert repr(corpus).endswith("in 4 parts>")
    assert_same_corpus(corpus, LOCAL)


@given(
    st.lists(
        st.sampled_from(["a", "BZh ", "é", "日", " ", "\u3000", "\n", "\r\n", "\r", "\n\n"]),
        max_size=30,
    ),
    st.sampled_from(["line", "paragraph"]),
    st.integers(1, 12),
)
def test_a_file_can_be_cut_anywhere(tmp_path, pieces, unit, part_size):
    path = tmp_path / "text.txt"
    path.write_bytes(("\ufeffx " + "".join(pieces)).encode())
    reader = FileReader(path, ReadOptions(unit=unit))
    cut = []
    for share in file_shares.shares_of(reader, part_size):
        (ids, offsets, _), words = steps.read_share(
            reader.over(share), Tokenization(firth.Tokenizer())
        )[0]
        part = firth.Corpus(ids, offsets, words)
        cut += map(part.bag_of_words, range(len(part)))
    whole = firth.Corpus.from_files(path, unit=unit)
    assert cut == [*map(whole.bag_of_words, range(len(whole)))]


def test_folders_tables_and_compressed_files_keep_their_names(client, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which the workers do not
    for number, name in enumerate(["a/one.txt", "b/one.txt", "b/two.txt", "b/empty.txt"]):
        (file := tmp_path / "folder" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(" ".join(TEXTS[number:3]), encoding="utf-8")
    (tmp_path / "packed.txt").write_bytes(gzip.compress(path.read_bytes()))
    (tmp_path / "1.csv").write_text("id,text\nfirst,red fox\n")
    (tmp_path / "2.csv").write_text('text;id\n"red\nhen";second\n')
    (tmp_path / "3.csv").write_text("id,text\nthird,A fox ran. The hen sat.\n")
    (tmp_path / "3.txt").write_text("A fox ran. The hen sat.")
    for paths, options, size in [
        ([path, "folder", "packed.txt"], {}, path.stat().st_size // 2),
        (["folder", "packed.txt"], {}, 100),
        (["1.csv", "2.csv"], {"column": "text", "name_column": "id"}, 5),
        (["folder", "3.txt"], {"unit": "sentence"}, 100),
        (["1.csv", "3.csv"], {"unit": "sentence", "column": "text", "name_column": "id"}, 5),
    ]:
        remote = firth.dask.Corpus.from_files(client, paths, part_size=size, **options)
        assert_same_corpus(remote, local := firth.Corpus.from_files(paths, **options))
        assert remote.labels == local.labels


def test_a_bag_with_a_given_vocabulary_and_gaps(client):
    tokenizer = firth.Tokenizer(stopwords=["w1"])
    options = {"tokenizer": tokenizer, "vocabulary": ["w7", "new", "w0"], "keep_positions": True}
    remote = firth.dask.Corpus.from_texts(
        client, dask.bag.from_sequence(TEXTS, npartitions=9), **options
    )
    assert_same_corpus(remote, firth.Corpus.from_texts(TEXTS, **options))


def test_prune(corpus):
    options = {"min_count": 3, "max_df": 0.5, "max_size": 100, "keep_positions": True}
    assert_same_corpus(corpus.prune(**options), LOCAL.prune(**options))


def test_an_empty_corpus(client, tmp_path):
    (tmp_path / "empty.txt").touch()
    corpus = firth.dask.Corpus.from_files(client, tmp_path / "empty.txt")
    assert firth.dask.cosine_topk(firth.dask.ppmi(corpus.cooccurrence())).indices.shape == (0, 10)


@pytest.mark.parametrize(
    "options", [{"window": (4, 1), "decay": "harmonic"}, {"window": None, "dtype": np.int64}]
)
def test_counts_have_the_same_bits_and_stay_in_blocks(corpus, options):
    counts, expected = corpus.cooccurrence(**options), LOCAL.cooccurrence(**options)
    assert_same_bits(counts.gather(), expected)
    assert is_mapped(counts.gather().data)
    assert max(block.result().nnz for block in counts.blocks) < expected.nnz / 2


def test_tfidf_and_its_neighbors(corpus):
    for options in ({"idf": np.arange(len(corpus.vocabulary))}, {"idf": "smooth", "norm": "l2"}):
        remote = firth.dask.tfidf(corpus.document_term(), **options)
        local = firth.tfidf(LOCAL.document_term(), **options)
        assert_same_bits(remote.gather(), local)
    found = firth.dask.cosine_topk(remote, corpus.cooccurrence(), k=3, threshold=0.4)
    assert_same_neighbors(found, firth.cosine_topk(local, LOCAL.cooccurrence(), k=3, threshold=0.4))


@pytest.mark.parametrize(
    ("grouped", "metric", "threshold"),
    [
        (False, "jaccard", 0.3),
        (True, "jaccard", 0.3),
        (True, "containment", 0.9),
        (False, "euclidean", 2),
    ],
)
def test_metrics_filters_pairs_and_clusters(corpus, grouped, metric, threshold):
    remote, local, rows = corpus.document_term(), LOCAL.document_term(), np.arange(len(LOCAL))
    options = {"metric": metric, "threshold": threshold, "groups": rows // 120 if grouped else None}
    filters = {"k": 3, "among": rows % 3 > 0, "exclude": local @ local.T > 40}
    filters["shrink"] = 0 if metric == "euclidean" else 1
    expected = firth.topk(local, **options, **filters)
    assert_same_neighbors(firth.dask.topk(remote, **options, **filters), expected)
    assert_same_bits(firth.dask.pairs(remote, **options), firth.pairs(local, **options))
    labels = firth.clusters(local, **options)
    assert 1 < len(set(labels)) < len(labels)
    np.testing.assert_array_equal(firth.dask.clusters(remote, **options), labels, strict=True)
    options["groups"] = (rows // 120, rows // 90) if grouped else None
    expected = firth.pairs(local, local, **options)
    assert_same_bits(firth.dask.pairs(remote, remote, **options), expected)


@pytest.mark.parametrize("kind", [firth.WordSpace, firth.DocumentSpace])
def test_spaces_fit_on_the_cluster_and_are_searched_there(client, corpus, tmp_path, kind):
    kind.fit(corpus, memory="1MB").save(tmp_path / "space.npz")
    vectors = firth.dask.Matrix.load(client, tmp_path / "space.npz", part_size="40kB")
    assert len(vectors.blocks) > 1
    assert_same_bits(vectors.gather(), kind.fit(LOCAL).vectors)
    assert_same_neighbors(firth.dask.cosine_topk(vectors), kind.fit(LOCAL).neighbors())


def test_a_stemmed_space_loads_without_its_stemmer(client, tmp_path):
    corpus = firth.Corpus.from_texts(TEXTS, tokenizer=firth.Tokenizer(stemmer=str.upper))
    (space := firth.DocumentSpace.fit(corpus)).save(tmp_path / "space.npz")
    assert_same_bits(firth.dask.Matrix.load(client, tmp_path / "space.npz").gather(), space.vectors)


@pytest.mark.parametrize("contexts", [None, ["x"]])
def test_the_driver_checks_all_rows_and_a_worker_its_own(client, tmp_path, contexts):
    path, (valid, damaged) = tmp_path / "space.npz", np.array([[1.25], [np.nan]])
    firth.WordSpace([[2.0], valid], ["a", "b"], contexts).save(path)
    path.write_bytes(path.read_bytes().replace(valid.tobytes(), damaged.tobytes()))
    with pytest.raises(ValueError, match="fails its checksum"):
        firth.dask.Matrix.load(client, path)
    assert load_rows((0, 1), path).sum() == 2
    with pytest.raises(ValueError, match="is damaged: vectors must be finite"):
        load_rows((1, 2), path)


def test_a_dense_space_is_searched_there(client, tmp_path):
    table = np.random.default_rng(0).normal(size=(60, 8)).astype(np.float32)
    firth.WordSpace(table, map(str, range(60))).save(tmp_path / "dense.npz")
    vectors = firth.dask.Matrix.load(client, tmp_path / "dense.npz", part_size=700)
    np.testing.assert_array_equal(vectors.gather(), table)
    assert_same_neighbors(firth.dask.cosine_topk(vectors), firth.cosine_topk(table))


@pytest.mark.parametrize("command", ["duplicates", "clusters"])
@pytest.mark.parametrize("weightless", [False, True])  # such terms are in no saved vector
def test_the_command_line_finds_near_duplicates_on_a_cluster(
    client, tmp_path, capsys, command, weightless
):
    idf = np.arange(len(LOCAL.vocabulary)) > 0 if weightless else "smooth"
    firth.DocumentSpace.fit(LOCAL, idf=idf).save(model := tmp_path / "index.npz")
    line = [command, str(model), "--metric", "jaccard", "--threshold", "0.3", "--csv"]
    assert main(line) == 0
    expected = capsys.readouterr().out
    assert main([*line, "--scheduler", client.scheduler.address]) == 0
    found = capsys.readouterr()
    assert found.out == expected
    assert "no term has any weight" in found.err
    assert len(expected.splitlines()) > 2


@pytest.mark.parametrize("command", ["words", "index"])
def test_the_command_line_takes_an_address(client, path, tmp_path, capsys, command):
    def run(*words):
        assert main([*map(str, words), "--json"]) == 0
        return capsys.readouterr().out

    there, here = tmp_path / "there.npz", tmp_path / "here.npz"
    build, address = (command, path, "--max-df", 0.9), ("--scheduler", client.scheduler.address)
    assert run(*build, "-o", there, *address) == run(*build, "-o", here)
    assert there.read_bytes() == here.read_bytes()
    assert run("neighbors", there, *address) == run("neighbors", here)
    assert main([command, str(here), "-o", str(there), *address]) == 1
    assert "--scheduler needs the text itself" in capsys.readouterr().err


def test_mistakes_are_named(client, corpus, tmp_path):
    (bad := tmp_path / "bad.txt").write_bytes(b"fine\n" * 50 + b"caf\xe9 noir\n")
    read = partial(firth.dask.Corpus.from_files, client)
    for call, message in [
        (lambda: read(bad, part_size=100), r"bad.txt after byte 1\d\d, line \d+ is not utf-8"),
        (lambda: read("-"), "workers cannot read standard input"),
        (lambda: read(bad, part_size="big"), "part_size must be a size"),
        (lambda: firth.dask.Corpus.from_files(None, bad), "client must be"),
        (lambda: firth.dask.Corpus.from_texts(client, ["a"]), "texts must be a Dask bag"),
        (lambda: corpus.cooccurrence(0), "window must be at least 1"),
        (lambda: corpus.cooccurrence(timedelta(days=1)), "the tokens have no times"),
        (lambda: firth.WordSpace.fit(corpus, window=timedelta(days=1)), "the tokens have no times"),
        (lambda: firth.dask.Corpus.from_texts(client, LOCAL), "texts must be a Dask bag"),
        (lambda: corpus.cooccurrence(dtype=np.uint8), "dtype=uint8 cannot hold"),
        (lambda: firth.dask.ppmi(LOCAL.cooccurrence()), "counts must be a firth.dask.Matrix"),
        (lambda: firth.dask.tfidf(corpus.document_term(), tf="none"), "tf must be one of"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


@pytest.mark.parametrize("fatal_stage", [None, "reading", "counting", "search"])
def test_the_whole_job_also_when_a_worker_is_killed(client, path, fatal_stage):
    client.wait_for_workers(2)
    killed = []

    def watch(stage):
        def progress(done, total):
            if stage == fatal_stage and not killed:
                held = client.has_what()
                killed.append(max(held, key=lambda worker: len(held[worker])))
                assert held[killed[0]]
                os.kill(client.run(os.getpid, workers=killed)[killed[0]], signal.SIGKILL)

        return progress

    size = path.stat().st_size // 3
    corpus = firth.dask.Corpus.from_files(client, path, part_size=size, progress=watch("reading"))
    terms = firth.dask.tfidf(corpus.document_term())
    counts = corpus.prune(min_count=2).cooccurrence(progress=watch("counting"))
    weights = firth.dask.ppmi(counts, alpha=0.75)
    found = firth.dask.cosine_topk(weights, progress=watch("search"))

    expected = firth.ppmi(LOCAL.prune(min_count=2).cooccurrence(), alpha=0.75)
    assert_same_bits(weights.gather(), expected)
    assert_same_neighbors(found, firth.cosine_topk(expected))
    assert_same_bits(terms.gather(), firth.tfidf(LOCAL.document_term()))
    assert len(killed) == (fatal_stage is not None)
    assert not set(killed) & set(client.nthreads())


def test_dask_knows_the_size_of_a_corpus():
    assert 4000 < dask.sizeof.sizeof(firth.Corpus.from_tokens([["red", "fox"] * 500])) < 6000


def test_a_local_cluster_takes_no_threads_from_its_caller(client, monkeypatch):
    monkeypatch.setattr("firth.engine.core.container._first_environment", dict)
    assert os.environ["OMP_NUM_THREADS"] == "1"
    assert thread_limit() > 1
    assert client.submit(thread_limit).result() == 1
