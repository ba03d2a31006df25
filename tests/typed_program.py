"""A user's program with every public name. test_types.py has mypy check it, and never runs it.

Each `type: ignore` marks a mistake that mypy must find, since `--strict` refuses an unused one.
"""

from pathlib import Path
from typing import Any, assert_type

import connectgen
import connectgen.gym
import connectgen.pettingzoo

assert_type(connectgen.__version__, str)
small: connectgen.GameOptions = {"board": (5, 4), "connect": 3, "gravity": True}

games = connectgen.generate("connect", "10k", player=[3, "mcts:sims=50"], progress=True, **small)
connectgen.write(games, Path("games.parquet"), unique=True)
for batch in connectgen.generate_batches("go", 1e3, board=9, komi=7.5, ko="simple"):
    connectgen.lines(batch)
for batch in connectgen.read_batches([Path("games.parquet"), "more.csv"]):
    connectgen.verify(batch)
try:
    assert_type(connectgen.lines(connectgen.read("games.parquet")), list[str])
except (connectgen.UsageError, connectgen.DataError, connectgen.RunError) as error:
    cause: connectgen.ConnectgenError = error

assert_type(connectgen.stats(games, after="3"), dict[str, Any])
connectgen.review(games, player="perfect", index=0)
connectgen.sweep("connect", 100, board=range(7, 10), connect=[4, 5], vary=["gravity"])

assert_type(connectgen.export(games, "rows.npz", split=(90, 10), depth=(3, None)), dict[str, int])
print(next(connectgen.positions(games, extra=["planes"], shard=(1, 2)))["planes"].shape)
connectgen.replay(next(connectgen.tokens(game="othello"))["tokens"], game="othello")

path = assert_type(connectgen.train_net("hex", "net.onnx", minutes=0.5, board=7), Path)
connectgen.match("hex", [connectgen.Net(path, sims=8), "master", 5], sprt=(0, 20), board=7)

moves = connectgen.analyze(["", "f5"], game="othello", player=5)["move"]
assert_type(connectgen.move_names("othello")[int(moves[0])], str)
connectgen.draw("f5", game="othello").savefig("position.png")

board = connectgen.Board("tictactoe", "5")
board.play(board.choose(5))
board.copy().undo()
assert_type(connectgen.Board.of(games, 3).legal, list[str])
env = connectgen.Env("othello", 16, seed=1)
env.step(env.choose(3))
connectgen.pettingzoo.env("connect", **small)

assert_type(connectgen.prompt(board.line, game="tictactoe"), list[str])
assert_type(connectgen.answer(["4"], legal=[["3", "4"]]), list[str | None])
assert_type(connectgen.reward(["4"], legal=[["3", "4"]], best=[["4"]]), list[float])
connectgen.graded_reward(["4"], legal=[["3", "4"]], values=[[0.0, 1.0]])
connectgen.grade(["4"], legal=[["3", "4"]], best=[["4"]])
text = connectgen.TextEnv("connect4", opponent=[1, 3])
assert_type(text.reset(seed=1) + text.move("4"), str)
assert_type(text.get_reward(), float)

connectgen.genrate("connect4")  # type: ignore[attr-defined]
connectgen.generate("connect4", plyer=3)  # type: ignore[call-arg]
connectgen.generate("connect", gravty=True)  # type: ignore[call-arg]
connectgen.generate("go", komi="high")  # type: ignore[arg-type]
connectgen.export(games, "rows.npz", kind="position")  # type: ignore[arg-type]
connectgen.sweep("connect", bord=[7, 8])  # type: ignore[call-arg]
connectgen.sweep("go", komi=["high"])  # type: ignore[list-item]
connectgen.Board("go", kome=7.5)  # type: ignore[call-arg]
