"""Keep a tokenizer in a model's manifest.

A file holds no code. So of a stemmer or a ``split`` function it keeps what that makes of a sample,
by which a wrong one is noticed when the model is loaded.
"""

from typing import Any

from firth.errors import InvalidValueError
from firth.formats.archive import Reader, Writer
from firth.messages import warn
from firth.pickling import State
from firth.text.tokenizer import languages
from firth.text.tokenizer.tokenizer import Tokenizer, restored, settings_of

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


def saved_settings(tokenizer: Tokenizer | None, file: Writer) -> State | None:
    """Return a tokenizer as a manifest holds it. In a file, a function becomes ``True``."""
    if tokenizer is None or file.in_memory:
        return None if tokenizer is None else settings_of(tokenizer)
    settings = settings_of(tokenizer)
    used = [name for name in _SAMPLES if settings[name] is not None]
    return settings | {
        "stemmer": tokenizer.stemmer if isinstance(tokenizer.stemmer, str) else "stemmer" in used,
        "split": "split" in used,
        "samples": {
            name: {text: _result(name, settings[name], text) for text in _SAMPLES[name]}
            for name in used
        },
    }


def read_tokenizer(file: Reader) -> Tokenizer | None:
    """Return the tokenizer of a model, with the functions that the caller has brought for it."""
    brought = Tokenizer(stemmer=file.opening.stemmer, split=file.opening.split)
    with file.checking():
        saved = file.manifest["tokenizer"]
        settings: State = {"stemmer": None, "split": None, "samples": {}, "revision": 1}
        settings |= saved or {}
        samples = {name: dict(pairs) for name, pairs in dict(settings.pop("samples")).items()}
    for name in () if file.in_memory else _SAMPLES:
        given, sample = getattr(brought, name), samples.get(name, {})
        settings[name] = _checked(file.label, name, settings[name], given, sample)
    with file.checking():
        return None if saved is None else restored(**settings)


def _checked(
    label: str, name: str, needed: object, given: object, samples: dict[str, object]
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
