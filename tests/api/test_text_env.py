"""`TextEnv`: what a model is shown, what it is paid, and what it cannot get away with."""

import inspect

import pytest
from helpers import slow, thorough

import connectgen
from connectgen import RunError, TextEnv, UsageError
from connectgen.games.registry import PRESETS


def begun(game="tictactoe", seed=1, **options):
    env = TextEnv(game, **{"side": "X", "opening": 0} | options)
    env.reset(seed=seed)
    return env


def played_out(env, player, seed=1):
    """Let a player stand in for the model, and return all that it was shown."""
    shown = [env.reset(seed=seed)]
    while not env.board.done:
        shown.append(env.move(f"I play {env.board.choose(player, seed=seed)}."))
    return shown


def test_trl_would_find_just_one_tool():
    methods = inspect.getmembers(TextEnv, inspect.isfunction)
    assert {name for name, _ in methods if name[0] != "_"} == {"reset", "move", "get_reward"}


def test_reset_gives_the_rules_and_the_board_as_a_prompt_does():
    env = TextEnv("tictactoe", side="O")
    text = env.reset(seed=1, prompt="a column of the dataset")
    (usual,) = connectgen.prompt(env.board.line, game="tictactoe", question="What is your move?")
    expected = usual.replace("Answer with one legal move alone.\n", "Play one legal move.")
    assert text.replace(" You play O.", "") == expected


def test_a_move_is_answered_with_the_reply_and_the_board():
    env = begun()
    text = env.move("<think>1 or 9?</think><answer>5</answer>")
    _, reply = env.board.line.split()
    assert text.startswith(f"O played {reply}.\n\n")
    assert f"legal moves are: {' '.join(env.board.legal)}\n" in text


QUICK = ("tictactoe", "boxes")


@pytest.mark.parametrize("game", [*QUICK, *(thorough(g) for g in PRESETS if g not in QUICK)])
@pytest.mark.parametrize("side", ["X", "O"])
def test_the_reward_is_the_result_for_the_models_side(game, side):
    env = TextEnv(game, opponent=1, side=side)
    for seed in range(8 if game in QUICK else 1):
        *_, last = played_out(env, 1, seed)
        assert "no legal move" not in last
        assert env.get_reward() == env.board.result * (1 if side == "X" else -1)
        assert last.endswith(["it is a draw.", "you win.", "you lose."][int(env.get_reward())])


def test_the_model_is_asked_only_on_its_own_turn_and_may_be_asked_twice():
    env = TextEnv("boxes", opponent=1, side="O")
    plies_a_move = set()
    for seed in range(8):
        env.reset(seed=seed)
        while not env.board.done:
            assert env.board.side == 1
            before = env.board.ply
            env.move(env.board.legal[0])
            plies_a_move.add(None if env.board.done else env.board.ply - before)
    assert {1, 2, 4} <= plies_a_move  # with no reply, with one ply, and with a longer turn


@pytest.mark.parametrize(
    ("game", "opponent"),
    [
        ("tictactoe", [1, 5]),
        pytest.param("tictactoe", "perfect", marks=pytest.mark.slow),
        pytest.param("connect4", "mcts:sims=50", marks=pytest.mark.slow),
        pytest.param("connect4", "master", marks=[pytest.mark.slow, pytest.mark.thorough]),
    ],
)
def test_a_seed_gives_the_same_games_whatever_was_played_before(game, opponent):
    fresh = TextEnv(game, opponent=opponent)
    used = TextEnv(game, opponent=opponent)
    played_out(used, 5, seed=99)
    games = [played_out(fresh, 1, seed) for seed in range(10)]
    assert games[::-1] == [played_out(used, 1, seed) for seed in reversed(range(10))]
    assert len(set(map(tuple, games))) > 5


@pytest.mark.parametrize(
    "said",
    ["", None, "10", "1 or 2", "1 2 3 4 6 7 8 9", "5", "undo", "resign", "pass", "You win."],
)
def test_an_illegal_or_missing_move_loses_and_the_cause_is_kept(said):
    env = begun()
    env.move("5")
    is_illegal = said in ("5", "10")
    reason = "That is no legal move." if is_illegal else "That names no one move."
    assert env.move(said) == f"{reason} The game is over: you lose."
    assert env.get_reward() == -1
    assert env.forfeit == ("illegal" if is_illegal else "unanswered")
    env.reset()
    assert env.forfeit is None


def test_a_lost_game_cannot_be_played_on():
    env = begun()
    env.move("nothing")
    with pytest.raises(UsageError, match="already over"):
        env.move("5")
    assert env.get_reward() == -1


def test_an_unfinished_game_is_lost():
    env = begun()
    env.move("5")
    assert env.get_reward() == -1


def test_a_number_in_a_tool_call_is_a_name_and_not_a_cell():
    env = begun()
    env.move(5)
    assert env.board.line.startswith("5 ")


@pytest.mark.parametrize("wrong", [["5"], {"move": "5"}, 5.0, True])
def test_another_type_is_refused_and_changes_nothing(wrong):
    env = begun()
    with pytest.raises(UsageError, match="a move is text"):
        env.move(wrong)
    assert env.board == connectgen.Board("tictactoe")


def test_a_game_must_be_started():
    with pytest.raises(UsageError, match="call reset"):
        TextEnv("tictactoe").move("5")


def broken_policy(*_):
    raise OSError("out of order")


def test_a_failed_opponent_neither_blames_the_model_nor_lets_it_move_for_both():
    env = begun(opponent=f"python:fn={__name__}.broken_policy")
    for call in (lambda: env.move("5"), lambda: env.move("1"), env.get_reward):
        with pytest.raises(RunError, match="out of order"):
            call()
    assert env.board.line == "5"


@pytest.mark.parametrize("game", ["tictactoe", slow("boxes")])
def test_move_rewards_are_what_the_exact_results_imply(game):
    def value_for(side, board):
        value = connectgen.analyze(board.line, game=game, player="perfect")["value"][0]
        return value if board.side == side else -value

    env = begun(game, opponent=1, judge="perfect")
    expected = []
    rewards = []
    for seed in range(4):
        env.reset(seed=seed)
        while not env.board.done:
            after = env.board.copy()
            after.play(move := after.choose(1, seed=seed))
            expected.append(1 - (value_for(0, env.board) - value_for(0, after)) / 2)
            env.move(move)
        rewards += env.move_rewards
    assert rewards == expected
    assert min(rewards) < 1


def test_an_illegal_move_is_graded_too():
    env = begun(judge="perfect")
    env.move("5")
    env.move("5")
    assert env.move_rewards == [1, -1]


@pytest.mark.slow
@pytest.mark.parametrize("said", [["a2a3"], ["a2", "a3"], ["a2", "I play a2a3."]])
def test_a_piece_and_its_target_may_be_given_together(said):
    env = begun("breakthrough", board=6)
    for text in said:
        env.move(text)
    assert env.board.line.startswith("a2a3 ")
    assert env.board.ply == 4
