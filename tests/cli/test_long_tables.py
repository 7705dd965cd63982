from pathlib import Path

import firth

LOG = """user;item;day
b;30;2024-03-01
a;1;2024-01-05
b;10;2024-01-01
b;1;2024-01-20
a;10;2024-01-04
"""


def test_a_log_is_counted_by_spans_of_time(shell):
    Path("log.csv").write_text(LOG, "utf-16")
    shell("events log.csv --encoding utf-16 --document user --item item --time day -o log.npz")

    def met(window):
        shell(f"words log.npz --window {window} --weighting count --min-count 1 -o items.npz")
        return dict(firth.load("items.npz").associates("10"))

    assert met("24h") == {"1": 1}
    assert met("0,30d") == met("1") == {"1": 2}
    assert met("9w") == {"1": 2, "30": 1}
    assert "30d" in shell.error("words log.npz --window 3days -o items.npz")


def test_pairs_add_up(shell):
    Path("arcs.csv").write_text("noun,role,n\ntea,drink,3\nale,drink,2\ntea,drink,1\ntea,brew,1\n")
    line = "pairs arcs.csv --words noun --contexts role --weighting count -o nouns.npz"
    shell(f"{line} --counts n")
    assert shell.rows("associates nouns.npz tea") == [("drink", 4), ("brew", 1)]
    assert "row 0, counted from 0, has 'drink'" in shell.error(f"{line} --counts role")
