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


INVISIBLE = [
    (0xAD, 0xAD),
    (0x34F, 0x34F),
    (0x61C, 0x61C),
    (0x180B, 0x180F),
    (0x200E, 0x200F),
    (0x202A, 0x202E),
    (0x2060, 0x206F),
    (0xFE00, 0xFE0F),
    (0xFEFF, 0xFEFF),
    (0xE0000, 0xE01EF),
]
MEANINGFUL = ("<super>", "<sub>", "<fraction>", "<circle>", "<square>", "<small>", "<vertical>")
OWN_TOKENS = {"KATAKANA", "HANGUL", "BOPOMOFO", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"}
STROKED = dict(zip("ıłŁøØđĐħĦ", "ilLoOdDhH", strict=True))


def among(character, ranges):
    return any(low <= ord(character) <= high for low, high in ranges)


def plain(character):
    if among(character, INVISIBLE):
        return ""
    form, rule = unicodedata.normalize("NFKC", character), unicodedata.decomposition(character)
    is_kept = among(character, [(0xE00, 0xEFF), (0x3130, 0x318F)]) or rule.startswith(MEANINGFUL)
    is_letters = all(unicodedata.category(part)[0] in "LNM" for part in form)
    return form if rule.startswith("<") and is_letters and not is_kept else character


def kind(character):
    first = plain(character)[:1]
    if not first or first in "\u200c\u200d" or unicodedata.category(first)[0] == "M":
        return "mark"
    if not (unicodedata.category(first)[0] in "LN" or first == "_"):
        return "other"
    script = unicodedata.name(first, "?").replace("-", " ").split()[0]
    return "alone" if among(first, ALONE) else script if script in OWN_TOKENS else "word"


def split(text, joiners=""):
    if "'" in joiners or "’" in joiners:
        text, joiners = text.replace("’", "'"), joiners + "'"
    kinds = [kind(character) for character in text] + ["other"]
    for at, character in enumerate(text):
        doubled = character == "_" and "_" in text[max(at - 1, 0) : at] + text[at + 1 : at + 2]
        if plain(character) == "_" and not doubled:
            kinds[at], joiners = "other", joiners + character
    tokens, state = [], None
    for at, character in enumerate(text):
        joins = character in joiners and kinds[at] == "other" and kinds[at + 1] == state
        if state and (kinds[at] == "mark" or (state != "alone" and (kinds[at] == state or joins))):
            tokens[-1] += character
        elif kinds[at] in ("mark", "other"):
            state = None
        else:
            tokens.append(character)
            state = kinds[at]
    return tokens


def without_accents(word):
    kept, strip = [], False
    for character in unicodedata.normalize("NFD", word):
        name = unicodedata.name(character, "")
        if not (strip and name.startswith("COMBINING")):
            kept.append(STROKED.get(character, character))
            strip = name.startswith(("LATIN", "GREEK"))
    return "".join(kept)


def spelled(token, lowercase, strip_accents):
    word = ""
    for character in "".join(map(plain, token)):
        if not (character in "\u200c\u200d" and word and word[-1] < "\u0530"):
            word += character
    word = word.lower().replace("i\u0307", "i") if lowercase else word
    return unicodedata.normalize("NFC", without_accents(word) if strip_accents else word)


def words(text, lowercase=True, strip_accents=False, joiners="", stopwords=(), stemmer=None):
    """Return the normal form of each token, or None for one that is left out."""
    stops = {spelled(word, lowercase, strip_accents) for word in stopwords}
    result = []
    for token in split(text, joiners):
        word = spelled(token, lowercase, strip_accents)
        result.append(None if word in stops else (stemmer(word) if stemmer else word) or None)
    return result


def features(text, analyzer="word", ngrams=(1, 1), **options):
    """No n-gram of words crosses a stop word."""
    runs = [[]]
    for word in words(text, **options):
        if word:
            runs[-1].append(word)
        elif analyzer == "word":
            runs.append([])
    found = []
    for run in filter(None, runs):
        units, glue = (f" {' '.join(run)} ", "") if analyzer == "char" else (run, " ")
        for n in range(ngrams[0], ngrams[1] + 1):
            found += [glue.join(units[at : at + n]) for at in range(len(units) - n + 1)]
    return found


def encode(documents, vocabulary=None, keep_positions=None):
    """Return ids by document, words, counts and document counts. None is a stop word."""
    counts = Counter(word for document in documents for word in document if word is not None)
    df = Counter(word for document in documents for word in set(document))
    if vocabulary is None:
        vocabulary = sorted(counts, key=lambda word: (-counts[word], word))
    id_of = {word: at for at, word in enumerate(vocabulary)}
    gaps = keep_positions is not False
    ids = [[id_of.get(w, -1) for w in doc if gaps or w in id_of] for doc in documents]
    return ids, vocabulary, [counts[w] for w in vocabulary], [df[w] for w in vocabulary]
