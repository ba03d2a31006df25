"""Whether `master`'s values are chances, and its balanced openings level.

`python -m benchmarks.chances docs/calibration.png` draws the manual's plot.
"""

import sys
from collections.abc import Iterator

import numpy as np

import connectgen
from benchmarks.measure import Row

GAMES = {
    "connect4": 600,
    "nineboard": 500,
    "ultimate": 400,
    "othello": 400,
    "gomoku": 300,
    "go": 500,
    "hex": 1500,
}


def fifths(game: str) -> np.ndarray:
    """For each fifth of the unproven rows, the score that is promised, and that which follows."""
    games = connectgen.generate(
        game, GAMES[game], player="master", balance=False, targets=True, seed=77
    )
    (rows,) = connectgen.positions(games, label="recorded", batch_size=10**9)
    pairs = np.stack([rows["value"], rows["outcome"]], axis=1)[abs(rows["value"]) < 1]
    return np.array(
        [50 + 50 * some.mean(axis=0) for some in np.array_split(pairs[pairs[:, 0].argsort()], 5)]
    )


def calibration() -> Iterator[Row]:
    for game in GAMES:
        promised, followed = fifths(game).T
        found = ", ".join(f"{a:.0f} gave {b:.0f}" for a, b in zip(promised, followed, strict=True))
        gap = abs(promised - followed).mean()
        yield Row(f"`{game}`: the mean gap", [gap], " points", 4, 2, True, found)


def balance() -> Iterator[Row]:
    games = connectgen.generate("gomoku", 400, player="master", opening=4, balance=True, seed=1)
    score = 50 + 50 * games["result"].to_numpy().mean()
    yield Row("X's score in `gomoku`, with `--opening 4 --balance`: at least", [score], "%", 40, 47)
    yield Row("and at most", [score], "%", 62, 53, True)


def plot(found: dict[str, np.ndarray], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="silver")
    for (game, pairs), marker in zip(found.items(), "os^vDP*", strict=True):
        axes.plot(*pairs.T, marker, label=game, alpha=0.8)
    axes.set(xlabel="The score that value promises (%)", ylabel="The score that follows (%)")
    axes.legend(frameon=False)
    figure.savefig(path)


if __name__ == "__main__":
    plot({game: fifths(game) for game in GAMES}, sys.argv[1])
