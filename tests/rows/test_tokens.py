"""The labels of tokens, against the referee."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import VARIANTS, cli, joined, load_rows, slow
from referee import referee_for

import connectgen
from connectgen.datasets.reading.stated import rules_words


@pytest.mark.parametrize(
    ("name", "vocab"),
    [("othello", "othello-gpt"), ("othello", ""), slow("go", ""), slow("hex", "")],
)
def test_legal_side_and_flips_are_the_referees(name, vocab):
    rules = VARIANTS[name]
    cli(f"generate {' '.join(rules_words(rules))} -p 1 --opening 3 -n 8 --seed 3 -o g.csv")
    line = (
        f"export g.csv --as tokens --with legal,side,flips --augment {vocab and '--vocab ' + vocab}"
    )
    cli(f"{line} -o t.npz"), cli(f"{line} -o t.parquet")
    rows, table = load_rows("t.npz"), pq.read_table("t.parquet").to_pydict()
    cell_of = [None, *rules.vocabularies[vocab]] if vocab else range(rules.cells + 1)
    passes = 0
    for row, tokens in enumerate(table["tokens"]):
        referee = referee_for(rules)
        for at, cell in enumerate(cell_of[token] for token in tokens):
            before, side = referee.board(), len(referee.moves) % 2
            referee.play([*referee.points, None][cell])
            changed = np.not_equal(before, referee.board()) & (np.arange(rules.cells) != cell)
            passes += referee.legal()[-1]
            if vocab and referee.legal()[-1]:
                referee.play(None)
            legal = referee.legal()
            expected = {
                "legal": [cell is not None and legal[cell] for cell in cell_of],
                "side": side,
                "flips": changed.reshape(rules.rows, -1).tolist(),
            }
            for label, value in expected.items():
                assert rows[label][row, at].tolist() == table[label][row][at] == value
    assert passes
    assert set(rows["opening"]) == {3}


def test_next_legal_is_the_next_rows_legal():
    rows = joined(connectgen.positions(game="othello", games=20, player=1, extra=["next"], seed=1))
    assert (rows["next_legal"][:-1] == rows["legal"][1:])[~rows["done"][:-1]].all()
    assert not rows["next_legal"][rows["done"]].any()
