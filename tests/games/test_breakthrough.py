"""Breakthrough against OpenSpiel, the published counts and the solver; and its notation."""

import numpy as np
import pyspiel
import pytest
from helpers import VARIANTS, cells_in, play, slow, thorough, versus

import connectgen
from connectgen.core.endings import END_NAMES
from connectgen.core.errors import UsageError
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.replay import view_plies
from connectgen.games.registry import make_rules

RULES = VARIANTS["breakthrough"]  # 6x6
FULL_SIZE = make_rules("breakthrough")


def cells_of(line, rules=FULL_SIZE):
    return [rules.parse_move(name) for name in line.split()]


def openspiel_moves(rules, state):
    """Its legal actions by piece and target. Its first player is at the top, so rows are reversed.

    An action counts the piece's cell, then one of six directions, and then whether it captures.
    """
    moves = {}
    for action in state.legal_actions():
        cell, direction = divmod(action // 2, 6)
        row, column = divmod(cell, rules.columns)
        piece = (rules.rows - 1 - row) * rules.columns + column
        ahead = rules.columns if state.current_player() else -rules.columns
        moves[piece, piece + ahead + direction % 3 - 1] = action
    return moves


def assert_openspiel_agrees(rules, batch):
    """On the legal pieces and targets at every ply, and on the result."""
    peer = pyspiel.load_game(f"breakthrough(rows={rules.rows},columns={rules.columns})")
    for game, cells in enumerate(cells_in(rules, batch)):
        plies = np.arange(len(cells))
        legal = view_plies(rules, batch, np.full(len(cells), game), plies).legal
        state = peer.new_initial_state()
        for ply in plies[::2]:
            piece, target = cells[ply : ply + 2]
            moves = openspiel_moves(rules, state)
            assert {*legal[ply].nonzero()[0]} == {start for start, _ in moves}
            assert {*legal[ply + 1].nonzero()[0]} == {end for start, end in moves if start == piece}
            state.apply_action(moves[piece, target])
        assert state.is_terminal()
        assert state.returns()[0] == batch.result[game]


@pytest.mark.parametrize(
    ("board", "games"),
    [
        ("6x6", 200),
        slow("8x8", 300),
        slow("5x7", 300),
        slow("10x10", 100),
        slow("9x8", 100),
        thorough("8x8", 3000),
        thorough("7x9", 1000),
        thorough("10x6", 1000),
        thorough("10x10", 1000),
    ],
)
def test_games_agree_with_openspiel_move_by_move(board, games):
    """OpenSpiel starts a board of five rows with one row of pieces, so the referee has those."""
    rules = make_rules("breakthrough", board=board)
    assert_openspiel_agrees(rules, play(rules, games, "shuffle", stepwise=True))


@pytest.mark.slow
def test_the_sequences_of_whole_moves_have_the_known_counts():
    lines = np.zeros((1, 0), int)
    counts = []
    for _ in range(8):
        env = connectgen.Env("breakthrough", len(lines))
        for cells in lines.T:
            env.step(cells)
        parents, cells = np.nonzero(env.legal)
        lines = np.c_[lines[parents], cells]
        counts.append(len(lines))
    assert counts[1::2] == [22, 484, 11132, 256036]


def board_with(x, o, side="X", rules=RULES):
    marks = dict.fromkeys(cells_of(x, rules), "X") | dict.fromkeys(cells_of(o, rules), "O")
    return "".join(marks.get(cell, ".") for cell in range(rules.cells)) + " " + side


def test_taking_the_last_piece_wins():
    env = connectgen.Env("breakthrough", board=6)
    env.load([board_with("c3", "d4")])
    for cell in cells_of("c3 d4", RULES):
        env.step([cell])
    game = Playthrough.copy_of(env._positions, 0)
    assert (END_NAMES[game.end], game.result) == ("eliminated", 1)


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        (board_with("a6", "d4"), "X has won"),
        (board_with("", "d4", "O"), "O has won"),
        ("O" * 6 + "." * 12 + "X" * 18 + " X", "more than the 12 pieces"),
    ],
)
def test_a_board_that_play_cannot_start_from_is_refused(board, cause):
    with pytest.raises(UsageError, match=cause):
        connectgen.Env("breakthrough", board=6).load([board])


def choice_of_skill_5(board):
    env = connectgen.Env("breakthrough", board=6)
    env.load([board])
    plies = []
    for _ in range(2):
        cells = env.choose(5)
        env.step(cells)
        plies.append(int(cells[0]))
    return RULES.write_line(plies)


@pytest.mark.parametrize(
    ("x", "o", "best"),
    [
        ("a1 b5", "b6 a6 e2", {"b5a6", "b5c6"}),  # it wins, though O threatens to
        ("d1 a1 a3", "e2 b4 a6 b6 c6", {"d1e2"}),  # it stops an intruder, and takes no other piece
        ("a4 e1 d2", "f6 e3 f4", {"a4a5", "a4b5"}),  # it runs, and does not trade
    ],
)
def test_skill_5_sees_the_race(x, o, best):
    assert choice_of_skill_5(board_with(x, o)) in best


@pytest.mark.slow
def test_a_race_that_the_scorer_calls_decided_is_so():
    """A search to the end of the longest race must prove the same result."""
    games = cells_in(RULES, play(RULES, 150, "shuffle"))
    lines = [RULES.write_line(cells[:-back]) for cells in games for back in range(1, 13)]
    options = {"game": "breakthrough", "board": 6}
    judged = connectgen.analyze(lines, player=5, **options)["value"]
    decided = np.flatnonzero(abs(judged) == 1)
    assert len(decided) > 1000
    lines = [lines[row] for row in decided]
    proved = connectgen.analyze(lines, player="alphabeta:depth=14", **options)["value"]
    assert proved.tolist() == judged[decided].tolist()


@pytest.mark.parametrize("skill", [2, 3, 4, 5])
def test_each_skill_beats_the_one_below(skill):
    assert versus(RULES, skill, skill - 1, 2000, opening=4).score > 0.55


@pytest.mark.parametrize("plies", ["a2 a3 b7 b6", "a2 a3 b7", ""])
def test_a_line_has_a_word_for_each_whole_move(plies):
    written = {"a2 a3 b7 b6": "a2a3 b7b6", "a2 a3 b7": "a2a3 b7", "": ""}
    assert FULL_SIZE.write_line(cells_of(plies)) == written[plies]


@pytest.mark.parametrize("text", ["a2b3", "A2-B3", "a2xb3", " a2 b3 "])
def test_a_whole_move_is_typed_at_once(text):
    assert FULL_SIZE.parse_plies(text) == cells_of("a2 b3")


@pytest.mark.parametrize(
    ("text", "plies"), [("a10b9", "a10 b9"), ("a9a10", "a9 a10"), ("a10", "a10")]
)
def test_row_10_is_not_taken_for_row_1(text, plies):
    rules = make_rules("breakthrough", board=10)
    assert rules.parse_plies(text) == cells_of(plies, rules)


@pytest.mark.parametrize("text", ["b3", "a2b3"])
def test_after_a_pick_only_the_target_is_added(text):
    assert FULL_SIZE.parse_plies(text, cells_of("a2")) == cells_of("b3")


def test_after_a_pick_a_move_of_another_piece_is_refused():
    with pytest.raises(UsageError, match="the piece on a2 is picked"):
        FULL_SIZE.parse_plies("b3b4", cells_of("a2"))


@pytest.mark.parametrize("text", ["", "a2a9", "a2-", "a2a3a4", "a2--a3", "pass"])
def test_text_that_is_no_move_is_refused(text):
    with pytest.raises(UsageError, match="such as a2a3"):
        FULL_SIZE.parse_plies(text)


@pytest.mark.parametrize("line", ["a2a3 b5b4 a3b4", "a2-a3, B5-B4, a3Xb4", "a2 a3 b5 b4 a3 b4"])
def test_every_spelling_of_a_line_is_read(line):
    assert cells_in(RULES, Lines.of(RULES, [line]).games) == [cells_of("a2 a3 b5 b4 a3 b4", RULES)]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("a1a2", "move 1, a1a2, is illegal: the piece on a1 is blocked"),
        ("a2a3 a3a4", "move 2, a3a4, is illegal: O has no piece on a3"),
        ("a2a3 c3", "move 2, c3, is illegal: O has no piece on c3"),
        ("a2a4", "move 1, a2a4, is illegal: the piece on a2 must step one row forward"),
        ("a2a3 f5f4 b1b2", "move 3, b1b2, is illegal: X's own piece is on b2"),
        ("a2a3 a5a4 a3a4", "move 3, a3a4, is illegal: a piece captures only diagonally"),
    ],
)
def test_an_illegal_move_is_named_whole_with_its_cause(line, fault):
    assert str(Lines.of(RULES, [line]).fault(0)).startswith(fault)
