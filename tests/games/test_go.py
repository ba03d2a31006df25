"""Go's clean-up before the count."""

import re
import subprocess

import numpy as np
import pytest
from helpers import moves_in, play

import connectgen
from connectgen.games.registry import make_rules
from connectgen.games.spec import PASS_HASH


def gnu_go_verdicts(gnugo, table):
    """For each game, whether GNU Go names the other winner, and whether it sees dead stones."""
    rules, lines = make_rules("go"), []
    for moves in table["moves"].to_pylist():
        lines += ["boardsize 9", "clear_board", "komi 7.5"]
        lines += [
            f"play {'bw'[n & 1]} {rules.move_name(rules.cell_of(m))}" for n, m in enumerate(moves)
        ]
        lines += ["1 final_score", "2 final_status_list dead"]
    command = [gnugo, "--mode", "gtp", "--chinese-rules"]
    out = subprocess.check_output(command, input="\n".join(lines), text=True)
    winners = [1 if colour == "B" else -1 for colour in re.findall(r"=1 (\w)", out)]
    return np.not_equal(winners, table["result"]), [
        bool(dead) for dead in re.findall(r"=2 (.*)", out)
    ]


@pytest.mark.slow
def test_go_skills_capture_dead_groups_before_the_count(gnugo):
    reversed_, dead = gnu_go_verdicts(gnugo, connectgen.generate("go", 60, seed=1))
    assert len(dead) == 60 and not reversed_.any() and sum(dead) <= 3
    reversed_, dead = gnu_go_verdicts(
        gnugo, connectgen.generate("go", 20, seed=1, player="5:cleanup=false")
    )
    assert reversed_[3] and sum(dead) > 3


@pytest.mark.parametrize("skill", [2, 3, 4, 5])
def test_cleaned_up_games_equal_the_old_ones_up_to_the_first_pass(skill):
    new, old = (
        moves_in(play(make_rules("go"), 200, f"{skill}:cleanup={on}")) for on in ("true", "false")
    )
    assert new != old
    for ours, theirs in zip(new, old, strict=True):
        assert ours[: theirs.index(PASS_HASH)] == theirs[: theirs.index(PASS_HASH)]
