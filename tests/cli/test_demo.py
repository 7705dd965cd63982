def lists(out, word):
    """Return a word's neighbours and its associates."""
    lines = [line.strip() for line in out.splitlines() if line.startswith(f"  {word}: ")]
    return [line.removeprefix(f"{word}: ").split(", ") for line in lines]


def test_the_language_reference(shell):
    out = shell("demo")
    neighbours, associates = lists(out, "integer")
    assert len(neighbours) == len(associates) == 10
    assert {"floating", "decimal", "numeric"} & set(neighbours)
    assert out.partition("Search: ")[2].splitlines()[2].split()[0] == "break"
    stages = [line.rsplit(maxsplit=1) for line in out.partition("seconds\n")[2].splitlines()[:-1]]
    *parts, total = (float(seconds) for _, seconds in stages)
    assert abs(sum(parts) - total) < 0.001
    assert stages[-1][0] == "Total"


def test_the_users_files(shell):
    out = shell("demo texts --word King --query milk -k 3")
    assert out.startswith("texts: 4 documents, 40 tokens and 14 words")
    assert lists(out, "King")[0][0] == "queen"
    assert "the cat drinks milk" in out.partition("Search: milk")[2]


def test_a_text_of_one_word(shell):
    assert lists(shell("demo -", "hello"), "hello") == [["(none)"], ["(none)"]]


def test_the_plays(shell, data):
    assert "dagger" in lists(shell(f"demo '{data}/shakespeare' -w sword"), "sword")[0]
