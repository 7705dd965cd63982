"""Commands for a first run: the whole job at once, and compiling ahead of time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import firth
from firth.cli.app import command, option, refuse
from firth.cli.corpora import CorpusSource, title
from firth.cli.destinations import CorpusSize
from firth.cli.options import Best, Threads
from firth.cli.output import Output, Row
from firth.cli.terminal import Work, say, stage

_PANEL = "Start here"
_TITLE = "Python's language reference"
_WORDS = ["integer", "loop", "exception"]
_QUERY = "break out of a loop"
_HITS = 5
_SMALL = 10_000  # a text of fewer tokens needs all its words, however rare


class _Stopwatch:
    """The time that each stage took."""

    def __init__(self) -> None:
        self.laps: list[Row] = []
        self._last = time.perf_counter()

    def lap(self, title: str) -> None:
        before, self._last = self._last, time.perf_counter()
        self.laps.append((title, self._last - before))

    @contextmanager
    def stage(self, title: str, threads: int | None = None) -> Iterator[Work]:
        with stage(title, threads) as work:
            yield work
        self.lap(title)


@command(_PANEL)
def demo(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILES", help="By default Python's language reference."),
    ] = None,
    *,
    word: Annotated[
        list[str] | None, option("A word to show. May be repeated.", "-w", "--word", metavar="WORD")
    ] = None,
    query: Annotated[
        str | None, option("What to search the documents for.", metavar="TEXT")
    ] = None,
    k: Best = 10,
    max_size: Annotated[int, option("Keep so many of the commonest words.", min=1)] = 50_000,
    threads: Threads = None,
    source: CorpusSource,
) -> None:
    """Go from text to every word's neighbours and a search, and time each stage."""
    if not files:
        refuse(source.given, "needs FILES")
    watch = _Stopwatch()
    with watch.stage("Loading firth"):
        from firth.warmup.compiling import prepare_the_demo

        fit_words, fit_documents = firth.WordSpace.fit, firth.DocumentSpace.fit
    if not files:
        prepare_the_demo(threads)
    [corpus] = source.corpora([files], {}) if files else [_reference(threads)]
    watch.lap("Reading")
    say(f"{title(files) if files else _TITLE}: {CorpusSize.of(corpus)}")

    with watch.stage("Counting and weighing by PPMI", threads) as work:
        # Subsampling serves the SVD; sparse vectors find better neighbours without it.
        least = 1 if len(corpus.tokens) < _SMALL else 5
        words = fit_words(corpus, min_count=least, max_size=max_size, subsample=None, **work)
        chosen = word or (_typical(words) if files else [w for w in _WORDS if w in words])
        contexts = [words.associates(each, k) for each in chosen]
    k = min(k, len(words))
    with watch.stage("Indexing the documents by tf-idf", threads) as work:
        documents = fit_documents(corpus, **work)
    with watch.stage("Searching"):
        query = query or (" ".join(chosen) if files or word else _QUERY)
        hits = documents.match([query], min(k, _HITS), threads=threads).pairs()
    del documents  # makes room for the neighbours
    with watch.stage(
        f"Finding the top {k} neighbours of all {len(words):,} words", threads
    ) as work:
        found = words.neighbors(k, **work)
    rows = words.row_names.rows("word", chosen)
    nearest = [[words.vocabulary.words[at] for at in found.indices[row] if at >= 0] for row in rows]

    _list("Neighbours: words with similar contexts", chosen, nearest)
    _list(
        "Associates: the contexts themselves", chosen, [[name for name, _ in c] for c in contexts]
    )
    say()
    say(f"Search: {query}")
    openings = [(corpus.names[row], score, _opening(corpus, row)) for _, row, score in hits]
    Output().show(["name", "score", "begins"], openings)
    say()
    Output().show(["stage", "seconds"], [*watch.laps, ("Total", sum(t for _, t in watch.laps))])
    say("The first run also compiles the kernels, which later runs reuse.")


@command(_PANEL)
def compile(*, threads: Threads = None) -> None:
    """Compile every kernel now, so that no later command or call waits for one."""
    with stage("Compiling", threads) as work:
        firth.compile(**work)


def _reference(threads: int | None) -> "firth.Corpus":
    from pydoc_data.topics import topics

    with stage("Reading"):
        return firth.Corpus.from_texts(topics.values(), names=topics.keys(), threads=threads)


def _typical(words: "firth.WordSpace") -> list[str]:
    """Pick common words, but neither the commonest nor short ones, which are mostly grammar."""
    start = min(200, len(words) // 10)
    return sorted(words.vocabulary.words[start : start + 50], key=lambda word: len(word) < 6)[:3]


def _opening(corpus: "firth.Corpus", row: int) -> str:
    from firth.text.vocabulary import spell

    start, stop = corpus.offsets[row : row + 2]
    return " ".join(spell(corpus.vocabulary, corpus.tokens[start:stop][:8]))


def _list(heading: str, words: list[str], lists: list[list[Any]]) -> None:
    say()
    say(heading)
    for word, others in zip(words, lists, strict=True):
        say(f"  {word}: {', '.join(others) or '(none)'}")
