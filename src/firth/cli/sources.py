"""Turn the files that a command names into corpora, texts and lists of words."""

import re
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import firth
from firth.cli.mistakes import flag
from firth.cli.options import Pruning, Reading, Splitting, given
from firth.cli.scale import IN_MEMORY, Site
from firth.cli.terminal import stage
from firth.errors import InvalidValueError

_COUNTED = re.compile(r"(.*\S)\s+[0-9]+")


def is_saved(name: str) -> bool:
    """Tell a file that firth may have saved from one of text, and refuse other ZIP files."""
    from firth.formats.archive import is_model

    path = Path(name)
    if name == "-" or not path.is_file():  # looking into a pipe would use it up
        return False
    if path.suffix == ".npz" or is_model(path):
        return True
    with path.open("rb") as file:
        if file.read(4) == b"PK\x03\x04":
            raise InvalidValueError(
                f"{name} is an office document or another ZIP file; "
                "export it as text or CSV, or unpack it"
            )
    return False


def label(files: list[str]) -> str:
    """Name some files in a few words."""
    first = "standard input" if files[0] == "-" else files[0]
    return first if len(files) == 1 else f"{first} and {len(files) - 1:,} more"


def size(corpus: "firth.Corpus") -> str:
    """Say how many documents, tokens and words a corpus has."""
    from firth.messages import counted
    from firth.text.corpus.corpus import n_tokens

    documents, tokens = counted(len(corpus), "document"), counted(n_tokens(corpus), "token")
    return f"{documents}, {tokens} and {counted(len(corpus.vocabulary), 'word')}"


def read_corpus(
    files: list[str],
    reading: Reading,
    splitting: "Splitting | firth.Tokenizer",
    threads: int | None,
    keep_positions: bool | None = None,
    site: Site = IN_MEMORY,
) -> "firth.Corpus":
    """Join text files and saved corpora in their order. The text is split as the corpora were."""
    from_files: Callable[..., Any] = firth.Corpus.from_files
    if site.client is not None:
        if name := next(filter(is_saved, files), None):
            raise InvalidValueError(
                f"{name} is a saved file, and --scheduler needs the text itself"
            )
        from firth import dask

        from_files = partial(dask.Corpus.from_files, site.client)
    saved = {name: _load_corpus(name, threads) for name in files if is_saved(name)}
    if reading.given and all(name in saved for name in files):
        raise InvalidValueError(
            f"{flag(next(iter(reading.given)))} has no effect on a saved corpus"
        )
    tokenizer = (
        _tokenizer(splitting, reading, saved) if isinstance(splitting, Splitting) else splitting
    )
    options = reading.given | given(keep_positions=keep_positions, tokenizer=tokenizer)
    parts = []
    for are_saved, run in groupby(files, saved.__contains__):
        names = list(run)
        if are_saved:
            parts += [saved[name] for name in names]
            continue
        with stage("Reading") as progress:
            parts.append(
                site.make(from_files, names, threads=threads, progress=progress, **options)
            )
    corpus = parts[0] if len(parts) == 1 else site.make(firth.Corpus.concat, parts, threads=threads)
    if not len(corpus.vocabulary):
        raise InvalidValueError(f"found no words in {label(files)}")
    return corpus


def prune(
    corpus: "firth.Corpus", pruning: Pruning, threads: int | None, site: Site = IN_MEMORY
) -> "firth.Corpus":
    """Return the corpus without the words that the options leave out."""
    if not pruning.given:
        return corpus
    pruned: firth.Corpus = site.make(corpus.prune, **pruning.given, threads=threads)
    if not len(pruned.vocabulary):
        limits = " ".join(f"{flag(name)} {value}" for name, value in pruning.given.items())
        raise InvalidValueError(
            f"no word is left by {limits.removesuffix(' --keep-positions True')}"
        )
    return pruned


def read_texts(files: list[str], reading: Reading) -> tuple[list[str], Sequence[Hashable] | None]:
    """Return the documents of some files as they were written, and their names if they have any."""
    from firth.text.io.files import FileReader

    if saved := next(filter(is_saved, files), None):
        raise InvalidValueError(f"{saved} is a saved file, and this command needs the text itself")
    source = FileReader(files, **reading.given)
    return list(source.texts()), source.names()


def read_words(name: str, reading: Reading) -> list[str]:
    """Return the words of a saved file, or of a file that lists one a line, perhaps with counts."""
    if is_saved(name):
        return list(firth.load(name, mmap=True).vocabulary)
    lines = list(filter(None, map(str.strip, _listed(name, reading))))
    counted = [entry[1] for entry in map(_COUNTED.fullmatch, lines) if entry]
    return list(dict.fromkeys(counted if len(counted) == len(lines) else lines))


def _stop_words(name: str, reading: Reading) -> str | list[str]:
    """Return a language, or the lines of a file for `Tokenizer` to make sense of."""
    from firth.text.tokenizer.languages import named_stop_lists

    if name != "-" and not Path(name).exists() and name.isalpha():
        if name.lower() not in (languages := named_stop_lists()):
            raise InvalidValueError(
                f"--stopwords {name} is neither a file nor one of {', '.join(languages)}"
            )
        return name
    if is_saved(name):
        return read_words(name, reading)
    return [f"{line}\n" for line in _listed(name, reading)]


def _listed(name: str, reading: Reading) -> list[str]:
    encoding = reading.list_encoding or reading.encoding
    return read_texts([name], Reading(unit="line", encoding=encoding, errors=reading.errors))[0]


def _load_corpus(name: str, threads: int | None) -> "firth.Corpus":
    corpus = firth.load(name, mmap=True, threads=threads)
    if not isinstance(corpus, firth.Corpus):
        raise InvalidValueError(
            f"{name} is a model, which holds no text; give the files it was made from"
        )
    return corpus


def _tokenizer(
    splitting: Splitting, reading: Reading, saved: dict[str, "firth.Corpus"]
) -> "firth.Tokenizer":
    options: dict[str, Any] = splitting.given
    if splitting.stopwords is not None:
        options["stopwords"] = _stop_words(splitting.stopwords, reading)
    tokenizer = firth.Tokenizer(**options)
    for name, corpus in saved.items():
        if options and corpus.tokenizer != tokenizer:
            raise InvalidValueError(
                f"{name} is already split into words, in another way; "
                f"leave out {', '.join(map(flag, options))}, or start from the text"
            )
    return next((corpus.tokenizer for corpus in saved.values() if corpus.tokenizer), tokenizer)
