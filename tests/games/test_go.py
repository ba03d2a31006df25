"""Go's scorer, and its clean-up before the count."""

import re
import subprocess

import numpy as np
import pytest

import connectgen
from connectgen.core.stop import Stop
from connectgen.games.go.scorer import PASS
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import LANE
from connectgen.games.registry import make_rules
from connectgen.jit import rng
from connectgen.players.interface import SCORES
from connectgen.players.registry import make_player
from connectgen.players.spec import parse_player


@pytest.mark.parametrize("board", [5, 9])
def test_the_scorers_quick_way_gives_each_legal_point_its_worth(board):
    rules, streams, compared = make_rules("go", board=board), rng.streams_for(0, 0, LANE), 0
    expert, mover = (make_player(parse_player(each), rules, Stop()) for each in (5, 1))
    for _ in range(8):
        game = Playthrough(rules)
        while not game.end:
            scores = expert.judge(game.positions, LANE, streams, SCORES).scores[0, :-1]
            worth = np.where(game.legal[:-1], game.positions.cell_worth(0)[game.side], np.nan)
            if (worth > PASS).any():  # otherwise the clean-up changes the scores
                np.testing.assert_equal(scores, worth)
                compared += 1
            game.play(mover.choose(game.positions, LANE, streams)[0])
    assert compared > 4 * rules.cells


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
