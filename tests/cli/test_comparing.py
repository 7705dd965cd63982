from pathlib import Path

import pytest

import firth


def test_among_is_a_file_of_names(built):
    space, names = firth.load("index.npz"), ["dogs", "queens"]
    Path("some").write_bytes(b"\xef\xbb\xbfdogs \r\n\r\nqueens")
    assert built.rows("search index.npz cat --among some") == space.search("cat", among=names)
    assert built.rows("similar index.npz cats --among some") == space.most_similar(
        "cats", among=names
    )
    for command in ("neighbors index.npz", "match index.npz lines.txt"):
        assert {row["name"] for row in built.objects(f"{command} --among some")} == set(names)
    assert "unknown document 'dog'" in built.error("search index.npz cat --among -", "dog")


def test_among_lists_the_rows_of_documents_without_names(shell):
    shell("index lines.txt -o lines.npz")
    assert [row[0] for row in shell.rows("search lines.npz cat --among -", "1\n2")] == [1]


def test_a_mask_is_refused_in_the_terms_of_the_command_line(shell):
    shell("index - -o four.npz", "a\na b\na c\na d")
    for line in ("search four.npz a --among -", "select four.npz 0 0 1 1 -o two.npz"):
        assert "takes no mask; list the documents" in shell.error(line, "0\n0\n1\n1")


def test_neighbors_by_another_metric(built):
    expected = firth.load("index.npz").neighbors(2, metric="jaccard", shrink=1).to_pandas()
    found = built.rows("neighbors index.npz -k 2 --metric jaccard --shrink 1")
    assert found == list(expected.itertuples(index=False))


@pytest.mark.parametrize("source", ["index.npz", "texts", "corpus.npz", "texts --memory 30MB"])
def test_duplicates_and_clusters_of_a_model_or_of_text(built, source):
    built("encode texts -o corpus.npz")
    expected = firth.load("index.npz").duplicates(0.3)
    assert built.rows(f"duplicates {source} --threshold 0.3") == expected
    options = "--metric jaccard --threshold 0.5"
    assert built.rows(f"duplicates {source} {options} --shrink 1") == [
        ("kings", "queens", pytest.approx(6 / 9)),
        ("cats", "dogs", 5 / 10),
    ]
    assert built.rows(f"clusters {source} {options}") == [
        (0, "cats"),
        (0, "dogs"),
        (1, "kings"),
        (1, "queens"),
    ]


def test_clusters_by_shingles(shell):
    lines = "a b c d\nd c b a\na b c d e"
    found = shell.rows("clusters - --ngrams 2 --metric jaccard --threshold 0.75", lines)
    assert found == [(0, 0), (0, 2)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("clusters index.npz --ngrams 5", "--ngrams has no effect on a model"),
        ("clusters words.npz", "needs a model of documents"),
        ("clusters absent.txt --threshold 80", "--threshold must be at most 1"),
        ("duplicates texts --metric dot --shrink 1", "--shrink has no effect with --metric"),
    ],
)
def test_mistakes(built, line, message):
    assert message in built.error(line)


FIRMS = "id,name,town\na,acme widgets,leeds\nb,acme widgets,york\nc,acme widgets ltd,york\n"


def test_groups_and_where_name_a_label(shell):
    table = "--column name --name-column id"
    shell(f"index - -o firms.npz {table} --label-columns town", FIRMS)
    for source in ("firms.npz", f"- {table}"):
        found = shell.rows(f"clusters {source} --threshold 0.5 --groups town", FIRMS)
        assert found == [(0, "b"), (0, "c")]
    assert [row[:2] for row in shell.rows("neighbors firms.npz --groups town")] == [
        ("b", "c"),
        ("c", "b"),
    ]
    matches = shell.rows(f"match firms.npz - {table} -k 1 --groups town", FIRMS)
    assert [row[:2] for row in matches] == [("a", "a"), ("b", "b"), ("c", "c")]
    assert [row[0] for row in shell.rows("search firms.npz acme --where town=york")] == ["b", "c"]
    assert "unknown label 'city'" in shell.error("duplicates firms.npz --groups city")
    assert "unknown label 'town'" in shell.error("match firms.npz - --groups town", "acme")


def test_a_blank_group_is_named(shell):
    Path("a.csv").write_text("id,g,text\nx,1,cat\ny,,dog\n")
    message = shell.error("duplicates a.csv --column text --name-column id --groups g")
    assert "'g'" in message
    assert "document 'y'" in message


@pytest.mark.parametrize("more", ["", "--metric jaccard", "--memory 30MB"])
def test_texts_too_short_for_an_ngram_are_compared_whole(shell, more):
    lines = ["Thank you!", "a b c d e f", "", "thank you", "thank you all", "a b c d e f", ""]
    options = f"- --ngrams 5 {more}"
    assert shell.rows(f"clusters {options}", "\n".join(lines)) == [(0, 1), (0, 5), (1, 0), (1, 3)]
    assert {row[:2] for row in shell.rows(f"duplicates {options}", "\n".join(lines))} == {
        (0, 3),
        (1, 5),
    }
    assert shell.rows(f"clusters {options}", "yes\nno\nyes") == [(0, 0), (0, 2)]


def test_short_texts_keep_to_their_groups_and_a_model_counts_them(shell):
    table = "- --column name --name-column id --ngrams 3"
    assert shell.rows(f"clusters {table}", FIRMS) == [(0, "a"), (0, "b")]
    assert shell.rows(f"clusters {table} --groups town", FIRMS) == []
    shell(f"index {table} -o firms.npz", FIRMS)
    assert "2 of 3 documents" in shell.run("clusters firms.npz").err


def test_short_texts_do_not_pass_for_copies_by_distance(shell):
    line = "duplicates - --ngrams 3 --metric euclidean"
    assert "document 1 is too short for any n-gram" in shell.error(line, "a b c\nyes\nno")


def test_containment_has_a_direction(shell):
    assert shell.rows("duplicates - --metric containment", "a b c d\na b") == [(1, 0, 1)]


def test_names_that_were_guarded_are_found_again(shell):
    shell("index - -o m --column text --name-column id", "id,text\n@bob,wit\n-17,wit\nc,wit war\n")
    lines = shell("search m wit -k 2 --tsv").splitlines()[1:]
    names = [line.split("\t")[0] for line in lines]
    assert names == ["'@bob", "-17"]
    assert [row[0] for row in shell.rows("search m wit --among -", "\n".join(names))] == [
        "@bob",
        "-17",
    ]


def test_distances_come_nearest_first(built):
    expected = firth.load("index.npz").duplicates(99, metric="euclidean")
    assert built.rows("duplicates texts --metric euclidean --threshold 99") == expected
    assert [pair.score for pair in expected] == sorted(pair.score for pair in expected)
