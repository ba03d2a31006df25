"""The ways in for other people's positions and records, and the ways out to their libraries."""

import filecmp
import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import connectgen
from benchmarks.measure import Row, command, in_turn, ratios, seconds_of, typical
from connectgen.games.othello import records

GAMES, LANES = 1_000_000, 1024


def paths() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from _records(Path(folder))
        yield _analysis()
        yield _chat(Path(folder))
    yield _vector_environment()


def _compared(
    work: str, ours: Callable[[], object], theirs: Callable[[], object], floor: float, goal: float
) -> Row:
    """Our time over theirs, or the other way up where the goal lies above the floor."""
    timers = partial(seconds_of, ours), partial(seconds_of, theirs)
    in_turn(*timers, repeats=1)  # which compiles
    own, peer = in_turn(*timers, repeats=3)
    samples, times = ratios(own, peer) if goal < floor else ratios(peer, own), (own, peer)
    return Row(work, samples, "x", floor, goal, goal < floor, *(typical(t, "s") for t in times))


def _records(folder: Path) -> Iterator[Row]:
    outputs = [word for suffix in ("csv", "txt") for word in ("-o", folder / f"g.{suffix}")]
    command("generate", "othello", "-p", 1, "-n", GAMES, "--seed", 1, "-q", *outputs)
    cells = np.setdiff1d(np.arange(64), [27, 28, 35, 36])
    codes = np.r_[0, 10 * (cells // 8) + cells % 8 + 11]
    with (folder / "g.wtb").open("wb") as file:
        (header := np.zeros(1, records.HEADER))["games"] = GAMES
        file.write(header.tobytes())
        for rows in connectgen.tokens(folder / "g.csv", vocab="othello-gpt"):
            games = np.zeros(len(rows["result"]), records.GAME)
            games["moves"], games["discs"] = codes[rows["tokens"]], 32 + rows["result"]
            file.write(games.tobytes())
    verify = {
        end: partial(command, "verify", folder / f"g.{end}", "-j", 1)
        for end in ("csv", "txt", "wtb")
    }
    for suffix in ("txt", "wtb"):
        work = f"`verify` of a million Othello games as `.{suffix}`, against compact CSV"
        yield _compared(work, verify[suffix], verify["csv"], 5, 1.5)


def _analysis() -> Row:
    plies, table = 12, connectgen.generate("connect4", 30_000, player=3, seed=1)
    cells = np.concatenate([rows["tokens"] for rows in connectgen.tokens(table)])
    cells = cells[cells[:, plies] >= 0][:10_000, :plies]
    lines = ["".join(map(str, game)) for game in (cells % 7 + 1).tolist()]

    def by_steps() -> None:
        env = connectgen.Env("connect4", len(lines))
        for ply in range(plies):
            env.step(cells[:, ply])
        env.choose(5)

    ours = partial(connectgen.analyze, lines, game="connect4", player=5, workers=1)
    return _compared("`analyze` of 10,000 lines, against `Env.choose`", ours, by_steps, 10, 3)


def _chat(folder: Path) -> Row:
    games, ours, theirs = (folder / name for name in ("c.parquet", "ours.jsonl", "theirs.jsonl"))
    command("generate", "connect4", "-p", 3, "-n", "60k", "--seed", 1, "-q", "-o", games)
    export = partial(command, "export", games, "--as", "chat", "-j", 1, "-q", "--force", "-o", ours)
    export()
    with ours.open() as file:
        rules, empty, question = json.loads(file.readline())["prompt"][0]["content"].split("\n\n")
    heading, names = empty.splitlines()[0], connectgen.move_names("connect4")

    def plain_loop() -> None:
        moves: list[str] = []
        with theirs.open("w") as file:
            for rows in connectgen.positions(games, workers=1):
                for board, legal, move, _, game_id, ply in zip(
                    *(c.tolist() for c in rows.values()), strict=True
                ):
                    moves, marks = moves if ply else [], ".OX" if ply % 2 else ".XO"
                    drawn = "\n".join(" ".join(marks[stone] for stone in row) for row in board)
                    prompt = f"{rules}\n\n{heading}\n{drawn}\n\n{marks[1]}{question[1:]}"
                    line = {
                        "prompt": [{"role": "user", "content": prompt}],
                        "completion": [{"role": "assistant", "content": names[move]}],
                        "position": " ".join(moves),
                        "legal": sorted(
                            name for name, may in zip(names, legal, strict=True) if may
                        ),
                        "game_id": game_id,
                        "ply": ply,
                    }
                    file.write(json.dumps(line) + "\n")
                    moves.append(names[move])

    row = _compared("`export --as chat`, against a plain loop", export, plain_loop, 4, 15)
    assert filecmp.cmp(ours, theirs, shallow=False), "the two must write the same lines"
    return row


def _vector_environment(steps: int = 300) -> Row:
    import gymnasium

    chance = np.random.default_rng(1).random((steps, LANES, 7)) + 1
    games = gymnasium.make_vec("connectgen.gym:connect4-v0", LANES, opponent=3, side="X")
    env = connectgen.Env("connect4", LANES, seed=1)

    def ours() -> None:
        _, info = games.reset()
        for liking in chance:
            info = games.step((liking * info["action_mask"]).argmax(axis=1))[-1]

    def bare() -> None:
        for liking in chance:
            legal, _ = env.legal[:, :-1].reshape(LANES, 6, 7), env.planes
            columns = (liking * legal.any(axis=1)).argmax(axis=1)
            env.step(7 * legal[np.arange(LANES), :, columns].argmax(axis=1) + columns)
            env.step(env.choose(3))
            _ = env.result
            env.reset(env.done)

    return _compared("the vector environment, against a bare loop over `Env`", ours, bare, 2, 1.2)


def tasks_at_scale() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        games, tasks = Path(folder, "g.parquet"), Path(folder, "tasks.jsonl")
        playing = "generate", "connect4", "-p", 3, "--opening", 6, "--seed", 1, "-o", games
        choice = "--as", "chat", "--label", "perfect", "--min-ply", 24, "--decisive", "--unique"
        for size in (100, "400k"):  # the first compiles
            made = command(*playing, "-n", size, "-q", "--force")
            run = command("export", games, *choice, "-q", "--force", "-o", tasks)
        with tasks.open("rb") as file:
            count = sum(1 for _ in file)
    seconds = (made.seconds + run.seconds) * 1e6 / count
    work = "a million distinct, decisive Connect Four tasks from ply 24"
    yield Row(work, [seconds], " s", ours=f"{count:,} tasks")
    yield Row("the peak memory of that export", [run.megabytes], " MB", 300, 200, lower=True)
