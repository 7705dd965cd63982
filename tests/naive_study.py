"""Slow, obvious references for the study of a corpus. Documents are lists of words."""

from collections import Counter


def merged(document, phrases):
    """From the left, merge the longest phrase that starts at each word."""
    words, at = [], 0
    while at < len(document):
        fitting = [len(p) for p in phrases if tuple(document[at : at + len(p)]) == tuple(p)]
        size = max(fitting, default=1)
        words.append("_".join(document[at : at + size]))
        at += size
    return words


def lines(documents, phrase, window):
    return [
        (row, *map(" ".join, (words[max(at - window, 0) : at], phrase, words[end : end + window])))
        for row, words in enumerate(documents)
        for at in range(len(words))
        if words[at : (end := at + len(phrase))] == list(phrase)
    ]


def dispersion(documents, word):
    total, count = sum(map(len, documents)), sum(words.count(word) for words in documents)
    return sum(abs(words.count(word) / count - len(words) / total) for words in documents) / 2


def near(documents, word, left, right):
    return Counter(
        other
        for words in documents
        for at in range(len(words))
        if words[at] == word
        for other in words[max(at - left, 0) : at] + words[at + 1 : at + 1 + right]
    )
