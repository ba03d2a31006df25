"""Alpha-beta, MCTS and the solver."""

from collections import Counter
from functools import cache

import pytest
from helpers import VARIANTS, cells_in, cli, judging, play, refusal, versus
from referee import referee_for

from connectgen.games.kit.nested import BOARD_OF
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.registry import make_rules
from connectgen.jobs.analyze import set_up
from connectgen.players.search import mcts

every_game = pytest.mark.parametrize("rules", VARIANTS.values(), ids=VARIANTS)


def positions(rules, count, short_of_end=None):
    for number, cells in enumerate(
        cells_in(rules, play(rules, count, [1, 2] if rules.has_scorer else 1))
    ):
        plies = len(cells) - short_of_end if short_of_end else len(cells) * number // count
        yield Playthrough(rules, cells[: max(plies, 0)])


def judge(spec, game, seed=0, scores=False):
    with judging(spec, game.rules) as thinker:
        return thinker(game, seed, scores)


@every_game
@pytest.mark.slow
def test_alphabeta_gives_minimaxs_values(rules):
    narrow = rules.branching < 20
    for number, game in enumerate(positions(rules, 12)):
        depth = 1 + number % (5 if narrow else 3)
        keys = f"depth={depth}" + ",contact=true" * (rules.game == "go" and number % 2)
        full = judge(f"minimax:{keys}", game, scores=True)
        assert judge(f"alphabeta:{keys}", game, scores=True)[1:] == full[1:]
        pruned = judge(f"alphabeta:{keys}", game, seed=number)
        assert pruned.value == full.value == full.scores[pruned.move]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["nineboard", "nineboard-draw"])
def test_looking_ahead_gives_minimaxs_values_around_full_boards(name):
    rules = VARIANTS[name]
    longest = sorted(cells_in(rules, play(rules, 3000, 5, opening=2)), key=len)[-40:]
    players = [judging(f"{each}:depth=2", rules) for each in ("minimax", "alphabeta")]
    with players[0] as full, players[1] as pruned:
        crowded = 0
        for cells in longest:
            game = Playthrough(rules)
            for cell in cells[:-1]:
                game.play(cell)
                crowded += 9 in Counter(BOARD_OF[game.moves]).values()
                assert pruned(game, 0, True)[1:] == full(game, 0, True)[1:]
    assert crowded > 10


@pytest.mark.parametrize("player", ["alphabeta:depth=4", "minimax:depth=4", "perfect"])
@pytest.mark.parametrize("game", ["connect --board 4x3 --connect 3", "nineboard", "go --board 2"])
@pytest.mark.slow
def test_searches_survive_being_loaded_from_the_cache(game, player):
    moves = "--notation --moves '15 51 12 21 13 31'" * (game == "nineboard")
    line = f"analyze {game} -p {player} {moves} --json"
    first = cli(line)
    second = cli(line)
    assert first.out == second.out
    assert "Compiling" not in second.err


@pytest.mark.slow
def test_ties_at_the_root_are_broken_among_equal_values_only():
    rules = VARIANTS["tictactoe"]
    for player in ("alphabeta:depth=9", "perfect"):
        batch = play(rules, 900, player)
        assert not batch.result.any()
        replies = Counter(cells[1] for cells in cells_in(rules, batch) if cells[0] == 4)
        assert set(replies) == {0, 2, 6, 8}
        assert min(replies.values()) > 10


@pytest.mark.slow
@pytest.mark.parametrize("player", ["alphabeta:depth=7", "perfect", "mcts:sims=200"])
def test_a_sooner_win_is_preferred(player):
    game = set_up(VARIANTS["tictactoe"], "1 2 5 3", True)  # 9 wins now; 4 and 7 win later
    assert {judge(player, game, seed).move for seed in range(10)} == {8}


@pytest.mark.parametrize(
    ("board", "connect", "gravity", "value"),
    [
        ("3x3", 3, False, 0),
        ("4x3", 3, False, 1),
        ("4x4", 4, False, 0),
        ("4x4", 4, True, 0),
        ("5x4", 4, True, 0),
        ("6x4", 4, True, -1),
    ],
)
@pytest.mark.slow
def test_solved_boards(board, connect, gravity, value):
    rules = make_rules(board=board, connect=connect, gravity=gravity)
    assert judge("perfect", Playthrough(rules)).value == value


@pytest.mark.parametrize("name", ["Test_L3_R1", "Test_L2_R1"])
def test_pascal_pons_scores(data, name):
    rules = VARIANTS["connect4"]
    with judging("perfect", rules) as thinker:
        for moves, score in map(
            str.split, (data / "connect4" / name).read_text().splitlines()[::4]
        ):
            opinion = thinker(set_up(rules, moves, True), 0, False)
            pieces = (len(moves) + (opinion.plies_left or 0) + 1) // 2
            assert opinion.value * (22 - pieces) == int(score), moves


@pytest.mark.slow
@pytest.mark.parametrize("ko", ["superko", "simple"])
def test_the_solver_stays_exact_in_go(ko):
    rules = make_rules("go", board=2, komi=0.5, ko=ko)

    @cache
    def value(points):
        referee = referee_for(rules)
        for point in points:
            referee.play(point)
        if referee.end:
            return referee.result * referee.mover
        choices = [point for point in [None, *referee.points] if referee.allows(point)]
        return 1 if any(value((*points, point)) < 0 for point in choices) else -1

    for game in positions(rules, 8):
        points = tuple(None if cell == 4 else (cell % 2, cell // 2) for cell in game.moves)
        assert judge("perfect", game).value == value(points)


def test_the_solver_stops_at_its_budget():
    assert "budget of 1,000 nodes" in refusal("generate -p perfect:nodes=1000 -n 1 --no-output", 1)


@pytest.mark.parametrize(
    ("game", "board", "player", "skill"),
    [
        ("connect4", None, "mcts:sims=500", 5),
        ("connect", None, "mcts:sims=3000", 4),  # on this wide board it is only level with 5
        ("nineboard", None, "mcts:sims=500", 5),
        ("go", 7, "mcts:sims=300", 5),
        ("othello", None, "mcts:sims=1000", 5),
        ("othello", None, "alphabeta:depth=4", 5),
        ("connect4", None, "alphabeta:depth=6", 5),
        ("nineboard", None, "alphabeta:depth=6", 5),
    ],
)
@pytest.mark.slow
def test_search_beats_the_top_skills(game, board, player, skill):
    pair = versus(make_rules(game, board=board), player, skill, 30, opening=2)
    assert pair.wins > pair.losses


@pytest.mark.slow
@pytest.mark.bounds
@pytest.mark.parametrize("player", ["alphabeta:depth=3", "mcts:sims=40,temperature=1"])
@pytest.mark.parametrize("name", ["exact", "go-oblong"])
def test_searches_play_legal_games(name, player):
    rules = VARIANTS[name]
    for cells in cells_in(rules, play(rules, 10, player)):
        assert Playthrough(rules, cells).end


@pytest.mark.slow
def test_temperature_varies_the_move():
    game = set_up(VARIANTS["connect4"], "4455", True)  # 3 and 6 win by force
    cold, hot = (
        {judge(f"mcts:sims=500,temperature={t}", game, seed).move % 7 + 1 for seed in range(40)}
        for t in (0, 50)
    )
    assert cold == {3, 6}
    assert len(hot) > 4


@pytest.mark.bounds
@pytest.mark.slow
def test_a_full_tree_stops_growing_and_the_search_goes_on(monkeypatch):
    monkeypatch.setattr(mcts, "MAX_NODES", 200)
    assert judge("mcts:sims=3000", set_up(VARIANTS["connect4"], "4455", True)).move % 7 + 1 in (
        3,
        6,
    )


@pytest.mark.slow
@pytest.mark.bounds
@pytest.mark.parametrize("name", ["tictactoe", "othello-small"])
def test_the_solver_plays_legal_games_to_the_value_of_the_board(name):
    assert (
        play(VARIANTS[name], 3, "perfect").result.tolist() == [0 if name == "tictactoe" else -1] * 3
    )
