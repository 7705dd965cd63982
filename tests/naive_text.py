"""Slow, obvious versions of the text layer, written from its rules."""

import unicodedata
from collections import Counter

# Han and Hiragana, as blocks of code points; only their letters and numbers count.
ALONE = [
    (0x3005, 0x3005),
    (0x3007, 0x3007),
    (0x3021, 0x3029),
    (0x3038, 0x303B),
    (0x3041, 0x309F),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x16FE3, 0x16FE3),
    (0x1B001, 0x1B11F),
    (0x1B132, 0x1B132),
    (0x1B150, 0x1B152),
    (0x20000, 0x3FFFF),
]


def kind(character):
    category = unicodedata.category(character)
    if category[0] in "LN" or character == "_":
        return "alone" if any(low <= ord(character) <= high for low, high in ALONE) else "word"
    return "mark" if category[0] == "M" or character in "\u200c\u200d" else "other"


def split(text, joiners=""):
    if "'" in joiners or "’" in joiners:
        text, joiners = text.replace("’", "'"), joiners + "'"
    kinds = [kind(character) for character in text] + ["other"]
    tokens, state = [], None
    for at, character in enumerate(text):
        joins = character in joiners and kinds[at] == "other" and kinds[at + 1] == "word"
        if (state and kinds[at] == "mark") or (state == "word" and (kinds[at] == "word" or joins)):
            tokens[-1] += character
        elif kinds[at] in ("word", "alone"):
            tokens.append(character)
            state = kinds[at]
        else:
            state = None
    return tokens


def without_accents(word):
    kept, strip = [], False
    for character in unicodedata.normalize("NFD", word):
        name = unicodedata.name(character, "")
        if not (strip and name.startswith("COMBINING")):
            kept.append(character)
            strip = name.startswith(("LATIN", "GREEK"))
    return "".join(kept)


def words(text, lowercase=True, strip_accents=False, joiners="", stopwords=(), stemmer=None):
    """Return the normal form of each token, or None for one that is left out."""
    result = []
    for token in split(text, joiners):
        word = token.lower() if lowercase else token
        word = unicodedata.normalize("NFC", without_accents(word) if strip_accents else word)
        result.append(None if word in stopwords else (stemmer(word) if stemmer else word) or None)
    return result


def features(text, analyzer="word", ngrams=(1, 1), **options):
    kept = [word for word in words(text, **options) if word]
    units, glue = (f" {' '.join(kept)} ", "") if analyzer == "char" and kept else (kept, " ")
    sizes = range(ngrams[0], ngrams[1] + 1)
    return [glue.join(units[at : at + n]) for n in sizes for at in range(len(units) - n + 1)]


def encode(documents, vocabulary=None, keep_positions=False):
    """Return ids by document, words, counts and document counts. None is a stop word."""
    counts = Counter(word for document in documents for word in document if word is not None)
    df = Counter(word for document in documents for word in set(document))
    if vocabulary is None:
        vocabulary = sorted(counts, key=lambda word: (-counts[word], word))
    id_of = {word: at for at, word in enumerate(vocabulary)}
    ids = [[id_of.get(w, -1) for w in doc if keep_positions or w in id_of] for doc in documents]
    return ids, vocabulary, [counts[w] for w in vocabulary], [df[w] for w in vocabulary]
