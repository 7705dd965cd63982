"""Time whole processes, from an empty kernel cache and from a full one."""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
from statistics import median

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
corpus = firth.Corpus.from_texts(sys.stdin.buffer.read().decode().split("\\n"))
documents = firth.DocumentSpace.fit(corpus)
assert documents.search("the moon orbits the earth")
assert documents.neighbors(10).indices.max() > 0
"""


def python(code):
    return [sys.executable, "-c", code]


# A title, the command, and whether an earlier run has filled the cache.
STARTS = {
    "import": ("`import firth`", python("import firth"), False),
    "help": ("`firth --help`", [FIRTH, "--help"], False),
    "search_cold": ("ten texts to a search, empty cache", python(SEARCH), False),
    "search_peer": ("the same with scikit-learn", python(PEER_SEARCH), False),
    "table_cold": ("a 4 x 5 table to `ppmi` and `cosine_topk`, empty cache", python(TABLE), False),
    "demo_empty": ("first `firth demo`, which compiles", [FIRTH, "demo"], False),
    "demo_full": ("later `firth demo`", [FIRTH, "demo"], True),
    "articles_empty": (
        "{:,} texts to a search and neighbours, empty cache",
        python(ARTICLES),
        False,
    ),
    "articles_full": ("the same, full cache", python(ARTICLES), True),
}
ROUNDS = 5


@pytest.mark.timing
@pytest.mark.parametrize("name", STARTS, ids="start_{}".format)
def test_start(name, run, tmp_path_factory):
    title, command, warm = STARTS[name]
    kind, texts = name.partition("_")[0], run.inputs.texts[:5_000]
    compiles, cache = kind in ("demo", "articles"), tmp_path_factory.getbasetemp() / kind
    options = {"env": os.environ | {"NUMBA_CACHE_DIR": str(cache)}, "stdout": subprocess.DEVNULL}
    options["input"] = "\n".join(texts).encode() if kind == "articles" else b""

    def seconds():
        start = time.perf_counter()
        subprocess.run(command, check=True, **options)
        return time.perf_counter() - start

    if warm and not cache.exists():
        seconds()
    rounds = [seconds() for _ in range(1 if compiles and not warm else ROUNDS)]
    assert any(cache.rglob("*.kernel")) == compiles
    ours = {"seconds": median(rounds), "rounds": rounds, "peak": None}
    run.jobs[f"start_{name}"] = {"title": title.format(len(texts)), "firth": ours}
