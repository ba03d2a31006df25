"""`master` under Hex's swap rule, where O may take either side of the first move."""

import numpy as np
import pytest

import connectgen

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("player", ["master", "master:nodes=16"])
@pytest.mark.parametrize("side", [2, 3, 4, 5, 6, 7, 11])
def test_no_recorded_value_favours_x_while_the_swap_is_to_come(side, player):
    for opening, sign in ((0, -1), (1, 1)):
        games = connectgen.generate(
            "hex", 1, board=side, swap=True, player=player, opening=opening, seed=1, targets=True
        )
        (values,) = games["value"].to_pylist()
        assert sign * values[opening] > 0


@pytest.mark.parametrize("side", [2, 3, 4, 5, 6, 7, 11])
def test_the_swap_turns_the_empty_board_from_xs_to_os(side):
    plain, swap = (
        connectgen.analyze("", game="hex", player="master", board=side, swap=swap)["value"][0]
        for swap in (False, True)
    )
    assert plain > 0 > swap


@pytest.mark.parametrize(
    ("side", "winning"),  # the first moves that win, which are known for small boards
    [(2, "b1 a2"), (3, "c1 a2 b2 c2 a3"), (4, "d1 c2 b3 a4")],
)
def test_o_takes_over_just_the_first_moves_that_win(side, winning):
    *cells, swap = connectgen.move_names("hex", board=side, swap=True)
    env = connectgen.Env("hex", len(cells), board=side, swap=True)
    env.load(cells)
    taken = np.array(cells)[env.choose("master:nodes=64") == len(cells)]
    assert swap == "swap"
    assert taken.tolist() == winning.split()
