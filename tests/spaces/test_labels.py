"""A row number stands in for a name, unless it could be either."""

import numpy as np
import pytest

from firth import DocumentSpace, WordSpace

VECTORS, ITEMS = [[1, 1, 0], [1, 0, 1], [0, 1, 1]], ["2", "1", "1042"]


@pytest.mark.parametrize("number", [2, np.int64(2)])
def test_a_number_that_spells_another_name_is_refused(number):
    words, documents = WordSpace(VECTORS, ITEMS, ITEMS), DocumentSpace(VECTORS, ITEMS, ITEMS)
    for ask in [
        words.most_similar,
        words.associates,
        lambda word: words.neighbors(words=[word]),
        lambda word: words.similarity("1", word),
        lambda context: words.table(columns=[context]),
        documents.most_similar,
        documents.keywords,
    ]:
        with pytest.raises(KeyError, match=r"2 is ambiguous: pass '2' .* or '1042'"):
            ask(number)


def test_other_numbers_are_rows():
    words = WordSpace(VECTORS, ITEMS)
    assert words.table([0, 1]).rows == ["2", "1"]
    with pytest.raises(KeyError, match="did you mean '1042'"):
        words.most_similar(1042)


def test_a_repeated_name_is_still_reached_by_its_number():
    assert DocumentSpace(VECTORS, ITEMS, ["1", "a", "a"]).table([1]).values.tolist() == [[1, 0, 1]]
