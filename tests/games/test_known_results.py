"""Published counts, odds and games, reproduced by playing."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from helpers import batch_of, play
from sgfmill import sgf

from connectgen.core.batch import LINE, Batch, offsets_of
from connectgen.core.errors import UsageError
from connectgen.games.playing.cells import hash_table, symmetries
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.replay import replay, view_plies
from connectgen.games.registry import make_rules
from connectgen.games.spec import PASS_HASH
from connectgen.jobs.analyze import set_up

TICTACTOE, CONNECT4 = make_rules("tictactoe"), make_rules("connect4")


def look(rules, lines):
    """The outcomes and views after each row of moves."""
    count, plies = lines.shape
    zeros = np.zeros(count, np.int8)
    moves, offsets = hash_table(rules)[lines.ravel()], offsets_of(np.full(count, plies))
    batch = Batch.bare(moves, offsets, zeros, zeros, zeros)
    return replay(rules, batch), view_plies(rules, batch, np.arange(count), np.full(count, plies))


def layers(rules, depth):
    """For each ply: the distinct boards, their outcomes, their ways in, and their legal moves."""
    lines, ways = np.zeros((1, 0), int), np.ones(1, int)
    for ply in range(depth + 1):
        outcomes, view = look(rules, lines)
        passed = (lines[:, -1:] == rules.cells).astype(np.int8)
        states = np.c_[view.board, passed, outcomes.end]
        _, first, same = np.unique(
            states.view(f"V{states.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        ways, legal = np.bincount(same, ways).astype(int), view.legal[first]
        yield (
            view.board[first] * (-1) ** ply,
            outcomes.end[first],
            outcomes.result[first],
            ways,
            legal,
        )
        parents, moves = np.nonzero(legal)
        lines, ways = np.c_[lines[first][parents], moves], ways[parents]


def test_tictactoe_counts():
    found = list(layers(TICTACTOE, 9))
    boards, ends, results, ways, _ = map(np.concatenate, zip(*found, strict=True))
    sequences = [layer[3].sum() for layer in found[1:]]
    assert sequences == [9, 72, 504, 3024, 15120, 54720, 148176, 200448, 127872]
    assert [ways[(ends > 0) & (results == r)].sum() for r in (1, -1, 0)] == [131184, 77904, 46080]
    assert (len(boards), np.count_nonzero(ends)) == (5478, 958)
    forms = {min(bytes(board[way[:-1]]) for way in symmetries(TICTACTOE)) for board in boards}
    assert len(forms) == 765


def test_tictactoe_final_boards_are_those_of_the_uci_data(data):
    ours = {
        ",".join([*("bxo"[stone] for stone in board), "positive" if result == 1 else "negative"])
        for boards, ends, results, _, _ in layers(TICTACTOE, 9)
        for board, result in zip(boards[ends > 0], results[ends > 0], strict=True)
    }
    assert ours == set((data / "uci" / "tic-tac-toe.data").read_text().split())


def test_random_tictactoe_has_the_exact_odds():
    odds, length, chance = Counter(), 0, Fraction(1)
    for ply, (_, ends, results, ways, _) in enumerate(layers(TICTACTOE, 9)):
        for result, count in zip(results[ends > 0].tolist(), ways[ends > 0].tolist(), strict=True):
            odds[result] += chance * count
            length += chance * count * ply
        chance /= max(9 - ply, 1)
    assert odds == {1: Fraction(737, 1260), -1: Fraction(121, 420), 0: Fraction(8, 63)}
    assert length == Fraction(3203, 420)

    games = play(TICTACTOE, 1_000_000, 1)
    for result, share in odds.items():
        assert (games.result == result).mean() == pytest.approx(float(share), abs=0.002)
    assert games.plies.mean() == pytest.approx(float(length), abs=0.005)


def test_connect_four_counts():
    found = list(layers(CONNECT4, 8))
    assert [len(layer[0]) for layer in found] == [1, 7, 49, 238, 1120, 4263, 16422, 54859, 184275]
    sequences = [ways @ legal.sum(axis=1) for *_, ways, legal in found]
    assert sequences == [7, 49, 343, 2401, 16807, 117649, 823536, 5673234, 39394572]


@pytest.mark.slow
def test_othello_counts():
    found = list(layers(make_rules("othello"), 9))
    sequences = [ways.sum() for *_, ways, _ in found[1:]]
    assert sequences == [4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288]
    assert [ways[ends > 0].sum() for _, ends, _, ways, _ in found] == [0] * 9 + [228]
    assert np.flatnonzero(found[0][4]).tolist() == [19, 26, 37, 44]


def test_ultimate_counts():
    rules, lines, sequences = make_rules("ultimate"), np.zeros((1, 0), int), []
    for _ in range(6):
        parents, moves = np.nonzero(look(rules, lines)[1].legal)
        sequences.append(len(moves))
        lines = np.c_[lines[parents], moves] if len(sequences) < 6 else lines
    assert sequences == [81, 720, 6336, 55080, 473256, 4020960]


def test_random_othello_has_the_known_odds():
    games = play(make_rules("othello"), 500_000, 1)
    for result, share in ((1, 0.4543), (-1, 0.5041), (0, 0.0416)):
        assert (games.result == result).mean() == pytest.approx(share, abs=0.0025)
    passes = (games.moves == PASS_HASH).sum() / len(games)
    assert passes == pytest.approx(0.4465, abs=0.005)
    assert games.plies.mean() - passes == pytest.approx(59.967, abs=0.005)


def test_a_line_on_the_last_cell_wins():
    game = set_up(CONNECT4, "211131416572345677654327654322345677654321", True)
    assert (len(game.moves), game.end, game.result) == (42, LINE, -1)


@pytest.mark.parametrize(("when_full", "choices"), [("anywhere", 81 - 17), ("draw", 0)])
def test_nineboard_sent_to_a_full_board(when_full, choices):
    moves = "51 15 53 35 54 45 58 85 55 52 25 56 65 57 75 59 95"
    game = set_up(make_rules("nineboard", when_full=when_full), moves, True)
    assert (game.legal.sum(), game.result, bool(game.end)) == (choices, 0, when_full == "draw")


@pytest.mark.parametrize(("side", "count"), [(2, 57), (3, 12675)])
def test_legal_go_positions(side, count):
    rules = make_rules("go", board=side, ko="simple")
    found = layers(rules, min(2 * rules.cells, rules.max_plies))
    assert len({bytes(board) for layer in found for board in layer[0]}) == count


@pytest.mark.slow
def test_random_go_playouts_match_don_daileys():
    games = play(make_rules("go", ko="simple"), 200_000, 1)
    assert games.plies.mean() == pytest.approx(111.05, abs=0.15)
    assert (games.result == 1).mean() == pytest.approx(0.4213, abs=0.004)


def recorded(path):
    record = sgf.Sgf_game.from_bytes(path.read_bytes())
    size, points = record.get_size(), [node.get_move() for node in record.get_main_sequence()]
    cells = [
        size * size if point is None else (size - 1 - point[0]) * size + point[1]
        for colour, point in points
        if colour
    ]
    return record, cells


@pytest.mark.parametrize(
    ("name", "move"),
    [("13435", "A6"), ("14198", "J2"), ("25811", "C9"), ("26449", "J8"), ("879", "F3")],
)
def test_superko_refuses_what_the_go_server_refused(data, name, move):
    _, cells = recorded(data / "go-superko" / f"{name}.sgf")
    cell = make_rules("go").parse_move(move)
    assert Playthrough(make_rules("go", ko="simple"), cells).legal[cell]
    with pytest.raises(UsageError, match="superko"):
        Playthrough(make_rules("go"), cells).play(cell)


@pytest.mark.parametrize("name", ["390115", "403788", "42896", "471085"])
def test_area_scores_equal_the_go_servers(data, name):
    record, cells = recorded(data / "go-scored" / f"{name}.sgf")
    rules = make_rules("go", komi=record.get_komi())
    margin = replay(rules, batch_of(rules, [[*cells, 81, 81]])).margin[0]
    assert f"{'B' if margin > 0 else 'W'}+{abs(margin)}" == record.get_root().get("RE")
