"""The search that a network from `train net` gets: its proofs, and its batches."""

import numpy as np
import pytest
from helpers import VARIANTS, cells_in, linear_network, play, slow, thorough

import connectgen
from connectgen.core.stop import Stop
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import Positions
from connectgen.games.registry import make_rules
from connectgen.jit import rng
from connectgen.players import net
from connectgen.players.interface import POLICY, SCORES
from connectgen.players.registry import make_player
from connectgen.players.spec import parse_player

CONNECT4 = VARIANTS["connect4"]
SOLVABLE = [
    pytest.param(CONNECT4, 20, id="connect4"),
    slow(VARIANTS["misere"], 1),
    slow(VARIANTS["boxes"], 4),
    thorough(VARIANTS["hex-oblong"], 2),
    thorough(make_rules(board="4x4", connect=4, stones=2), 5),
]


def searcher(rules, evaluate=None, **keys):
    """Return that search with a network of random weights, which spares the tests any training."""
    style = net.style_for(rules, keys["sims"])
    spec = parse_player(connectgen.Net(evaluate or linear_network(rules), **keys))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(net, "Style", lambda: style)
        return make_player(spec, rules, Stop())


def positions_from(rules, first_ply, games=150):
    """Return one position of each random game that lasts beyond this ply."""
    lines = [cells for cells in cells_in(rules, play(rules, games, 1)) if len(cells) > first_ply]
    positions = Positions(rules, len(lines))
    for lane, cells in enumerate(lines):
        ply = first_ply + lane % (len(cells) - first_ply)
        positions.records[lane] = Playthrough(rules, cells[:ply]).record
    return positions


def verdicts_of(player, positions, lanes=None, detail=POLICY):
    every = np.arange(len(positions.records))
    streams = rng.streams_for(1, rng.JUDGING, every)
    return player.judge(positions, every if lanes is None else np.array(lanes), streams, detail)


def exact_values(positions):
    """Return the value of each move, by lane and cell."""
    perfect = make_player(parse_player("perfect"), positions.rules, Stop())
    return np.sign(verdicts_of(perfect, positions, detail=SCORES).scores)


@pytest.mark.bounds
@pytest.mark.parametrize("sims", [3, 60])
@pytest.mark.parametrize(("rules", "first_ply"), SOLVABLE)
def test_every_proof_is_true_and_its_move_keeps_the_value(rules, first_ply, sims):
    positions = positions_from(rules, first_ply, games=400)
    found = verdicts_of(searcher(rules, sims=sims, noise=1), positions)
    proven = np.flatnonzero(abs(found.value) == 1)
    exact = exact_values(positions)
    assert set(found.value[proven]) == {1, -1}
    np.testing.assert_equal(found.value[proven], np.nanmax(exact[proven], axis=1))
    np.testing.assert_equal(found.value[proven], exact[proven, found.move[proven]])


def test_with_enough_simulations_it_solves_an_endgame():
    lines = [cells for cells in cells_in(CONNECT4, play(CONNECT4, 400, 5)) if len(cells) > 33]
    positions = Positions(CONNECT4, len(lines))
    for lane, cells in enumerate(lines):
        positions.records[lane] = Playthrough(CONNECT4, cells[:33]).record
    found = verdicts_of(searcher(CONNECT4, sims=2000, batch=16), positions)
    exact = np.nanmax(exact_values(positions), axis=1)
    assert set(exact) == {1, 0, -1}
    np.testing.assert_allclose(found.value, exact, atol=0.01)  # a draw may be left unproven


def allows_win_in_one(positions, lane, move):
    game = Playthrough.copy_of(positions, lane)
    game.play(move)
    after = game.positions.view(np.arange(1), lines=True)
    return (after.lines[0, 0] & after.legal[0, :-1]).any()


def test_with_no_simulation_it_allows_a_win_in_one_only_if_every_move_does():
    positions = positions_from(CONNECT4, 6)
    moves = verdicts_of(searcher(CONNECT4, sims=0), positions).move
    choices = 0
    for lane, legal in enumerate(positions.view(np.arange(len(moves))).legal):
        allows = {move: allows_win_in_one(positions, lane, move) for move in np.flatnonzero(legal)}
        choices += len(set(allows.values())) == 2
        assert allows[moves[lane]] == all(allows.values())
    assert choices > 30


def test_without_noise_the_move_is_the_top_of_the_policy():
    found = verdicts_of(searcher(CONNECT4, sims=9), positions_from(CONNECT4, 2))
    np.testing.assert_equal(found.policy.argmax(axis=1), found.move)


def one_by_one(planes):
    """Ask `linear_network` singly, since a matrix product rounds by the size of its batch."""
    answers = [linear_network(CONNECT4)(each[None]) for each in planes]
    return tuple(np.concatenate(column) for column in zip(*answers, strict=True))


@pytest.mark.parametrize("batch", [1, 5, 256])
def test_an_answer_depends_on_neither_the_batch_nor_the_other_positions(batch):
    positions = positions_from(CONNECT4, 4, games=20)
    together = verdicts_of(searcher(CONNECT4, one_by_one, sims=24, noise=1, batch=batch), positions)
    alone = searcher(CONNECT4, one_by_one, sims=24, noise=1)
    for lane in range(len(positions.records)):
        found = verdicts_of(alone, positions, [lane])
        assert (found.move[0], found.value[0]) == (together.move[lane], together.value[lane])
        np.testing.assert_equal(found.policy[0], together.policy[lane])


def test_a_lone_search_asks_for_its_nodes_in_batches():
    sizes = []
    evaluate = linear_network(CONNECT4)
    player = searcher(
        CONNECT4, lambda planes: sizes.append(len(planes)) or evaluate(planes), sims=31, batch=1
    )
    verdicts_of(player, Playthrough(CONNECT4).positions)
    assert sum(sizes) == 32
    assert np.mean(sizes) > 2
