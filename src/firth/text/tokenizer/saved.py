"""Keep a tokenizer in a model's manifest.

A file holds no code. So of a stemmer or a ``split`` function it keeps what that makes of a sample,
by which a wrong one is noticed when the model is loaded.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any

from firth.errors import InvalidValueError
from firth.formats.archive import Reader
from firth.formats.atomic import PathLike
from firth.messages import warn
from firth.text.encode.phrases import as_lists
from firth.text.tokenizer import languages
from firth.text.tokenizer.languages import Stemmer
from firth.text.tokenizer.tokenizer import Tokenizer, restored, revision_of

_INFLECTED = (
    "cats ponies running agreed generously dying skies national happiness better were mice häuser "
    "kindern lichamelijke continuellement nationales canciones rápidamente meninas abbandonata "
    "flickorna bilene husenes taloissa házakban kitapları copiilor книгами красивая ανθρώπους "
    "الكتابات लड़कियों makanan"
)
_SAMPLES = {
    "stemmer": _INFLECTED.split(),
    "split": [
        "Dr. O'Neil's e-mail isn't 3.14, in New York!",
        "他来到了南京市长江大桥，研究生命的起源。",
        "東京都に住んでいます。",
        "아버지가 방에 들어가신다.",
        "ฉันรักภาษาไทย",
    ],
}


def settings_of(tokenizer: Tokenizer | None) -> dict[str, object] | None:
    """Return a tokenizer's arguments as plain values. A function becomes ``True``."""
    if tokenizer is None:
        return None
    settings = {field.name: getattr(tokenizer, field.name) for field in fields(Tokenizer)}
    used = [name for name in _SAMPLES if settings[name] is not None]
    return settings | {
        "stopwords": sorted(tokenizer.stopwords),
        "stemmer": tokenizer.stemmer if isinstance(tokenizer.stemmer, str) else "stemmer" in used,
        "split": "split" in used,
        "samples": {
            name: {text: _result(name, settings[name], text) for text in _SAMPLES[name]}
            for name in used
        },
        "phrases": as_lists(tokenizer.phrases),
        "revision": revision_of(tokenizer),
    }


def read_tokenizer(
    file: Reader,
    label: PathLike,
    stemmer: Stemmer | None,
    split: Callable[[str], Iterable[str]] | None = None,
) -> Tokenizer | None:
    """Return the tokenizer of a model, with the functions that the caller has brought for it."""
    brought = Tokenizer(stemmer=stemmer, split=split)
    with file.checking():
        saved = file.manifest["tokenizer"]
        settings: dict[str, Any] = {"split": False, "samples": {}, "revision": 1}  # of version 1
        settings |= {"stemmer": False} if saved is None else saved
        needs = {name: settings.pop(name) for name in _SAMPLES}
        samples = {name: dict(pairs) for name, pairs in dict(settings.pop("samples")).items()}
    functions = {
        name: _checked(label, name, needs[name], getattr(brought, name), samples.get(name, {}))
        for name in _SAMPLES
    }
    with file.checking():
        return None if saved is None else restored(**settings, **functions)


def _checked(
    label: PathLike, name: str, needed: object, given: object, samples: dict[str, object]
) -> object:
    """Return the stemmer or the ``split`` of a model, once it has passed the sample."""
    noun = "stemmer" if name == "stemmer" else "split function"
    if not needed:
        if given is not None:
            raise InvalidValueError(f"{label} was made without a {noun}, so {name} must be None")
        return None
    if given is None and not isinstance(needed, str):
        raise InvalidValueError(
            f"{label} was made with a {noun}, which a file cannot hold; "
            f"pass the same one to firth.load(path, {name}=...)"
        )
    used = needed if given is None else given
    for text, expected in samples.items():
        if (found := _result(name, used, text)) == expected:
            continue
        change = f"gave {expected!r} for {text!r}, and this one gives {found!r}"
        if used != needed:
            raise InvalidValueError(f"{label} was made with another {noun}: that {change}")
        if found is not None:
            warn(f"{label} was made with another release of the {used} stemmer: that {change}")
        break
    return used


def _result(name: str, function: Any, text: str) -> object:
    try:
        if name == "stemmer":
            return languages.stems(function, [text])[0]
        return Tokenizer(split=function, lowercase=False)(text)
    except Exception:  # a user's function need not take every word or script
        return None
