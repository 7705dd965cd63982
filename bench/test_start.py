"""Time whole processes, from an empty kernel cache and from a full one."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

FIRTH = shutil.which("firth", path=sysconfig.get_path("scripts"))
TEXTS = """
texts = [f"report {n} says that the {animal} came down to the river at dawn to drink" for n, animal
         in enumerate("fox hen owl elk cat dog cow ram eel bee".split())]
"""
SEARCH = f"""import firth{TEXTS}
assert firth.DocumentSpace.fit(firth.Corpus.from_texts(texts)).search("an owl")[0].name == 2
"""
PEER_SEARCH = f"""from sklearn.feature_extraction.text import TfidfVectorizer{TEXTS}
rows = (vectorizer := TfidfVectorizer()).fit_transform(texts)
assert (rows @ vectorizer.transform(["an owl"]).T).argmax() == 2
"""
TABLE = """import firth
weights = firth.ppmi([[3, 0, 1, 0, 2], [0, 4, 0, 1, 1], [3, 0, 2, 0, 2], [0, 1, 0, 5, 0]])
assert firth.cosine_topk(weights, k=1).indices[0, 0] == 2
"""
ARTICLES = """import sys, firth
with open(sys.argv[1], encoding="utf-8") as lines:
    corpus = firth.Corpus.from_texts(list(lines))
documents = firth.DocumentSpace.fit(corpus)
assert documents.search("the moon orbits the earth")
assert documents.neighbors(10).indices.max() > 0
"""


def python(code):
    return [sys.executable, "-c", code]


# A title, the command, and whether it finds the demo's kernels in the cache.
STARTS = {
    "import": ("`import firth`", python("import firth"), False),
    "help": ("`firth --help`", [FIRTH, "--help"], False),
    "search_cold": ("ten texts to a search, empty cache", python(SEARCH), False),
    "table_cold": ("a 4 x 5 table to `ppmi` and `cosine_topk`, empty cache", python(TABLE), False),
    "cold": ("first `firth demo`, which compiles", [FIRTH, "demo"], False),
    "warm": ("later `firth demo`", [FIRTH, "demo"], True),
    "search_warm": ("ten texts to a search, full cache", python(SEARCH), True),
    "search_peer": ("the same with scikit-learn", python(PEER_SEARCH), False),
    "table_warm": ("the table, full cache", python(TABLE), True),
}


@pytest.mark.timing
@pytest.mark.parametrize("name", STARTS)
def test_start(name, benchmark, record, tmp_path, tmp_path_factory):
    title, command, warm = STARTS[name]
    cache = tmp_path_factory.getbasetemp() / "kernels" if warm or name == "cold" else tmp_path
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(cache)}, "stdout": subprocess.DEVNULL}
    if warm and not cache.exists():
        subprocess.run([FIRTH, "demo"], check=True, **options)
    benchmark.group = "start"
    rounds = 1 if name == "cold" else 5
    benchmark.pedantic(subprocess.run, [command], options | {"check": True}, rounds=rounds)
    assert any(cache.rglob("*.kernel")) == (warm or name == "cold")
    record(f"start_{name}", "firth", title=title)


@pytest.mark.timing
@pytest.mark.parametrize("cache", ["empty", "full"])
def test_first_job(cache, run, benchmark, record, tmp_path):
    texts = run.inputs.texts[:5000]
    (path := tmp_path / "articles.txt").write_text("\n".join(texts), encoding="utf-8")
    kernels = tmp_path / "kernels"

    def job():
        env = os.environ | {"NUMBA_CACHE_DIR": str(kernels)}
        subprocess.run([*python(ARTICLES), path], env=env, check=True)

    benchmark.group = "start"
    if cache == "full":
        benchmark.pedantic(job, warmup_rounds=1, rounds=5)
    else:
        benchmark.pedantic(job, rounds=1)
    title = f"{len(texts):,} articles to a search and their neighbours, {cache} cache"
    record(f"start_articles_{cache}", "firth", title=title)
