"""What more cores and a GPU gain. Files go to the temporary folder, which TMPDIR can move."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import connectgen
from benchmarks.commands import HEADLINE, RANDOM_CONNECT4
from benchmarks.measure import Row, command
from connectgen.parallel.limits import usable_cpus

GO = ("generate", "go", "-p", 4, "--seed", 1, "-q")
MASTER = ("generate", "othello", "-p", "master", "--opening", 6, "--targets", "--seed", 1, "-q")
SIMS, WIDTH, BLOCKS = 32, 64, 6


def many_cores() -> Iterator[Row]:
    """Each worker gets the same number of games, and the time to start is left out."""
    cases = [
        ("the headline", HEADLINE, 2_000_000, (None, "g.parquet", "g.csv", "g.json", "g/")),
        ("random `connect4`", RANDOM_CONNECT4, 8_000_000, ("g.parquet", "g/")),
        ("`go` at skill 4", GO, 20_000, ("g.parquet",)),
        ("`master` at `othello`", MASTER, 40, ("g.parquet",)),
    ]
    for work, line, games, outputs in cases:
        for output in outputs:
            yield _gains(f"{work}, to {output or 'nowhere'}", partial(_made, line, output), games)
    yield _gains("`verify`", partial(_read, "verify", HEADLINE), 2_000_000)
    yield _gains("`export`", partial(_read, "export", RANDOM_CONNECT4), 500_000)


def _gains(work: str, seconds: Callable[[int, int], float], games: int) -> Row:
    counts = sorted({min(2**power, usable_cpus()) for power in range(10)})
    start = min(seconds(1, 1) for _ in range(3))  # the first one compiles
    rates = [games * count / (seconds(games * count, count) - start) for count in counts]
    gains = ", ".join(f"{n}: {rate / rates[0]:.1f}x" for n, rate in zip(counts, rates, strict=True))
    speeds = {"ours": f"{rates[-1]:,.0f} games a second", "peer": f"{rates[0]:,.0f}"}
    return Row(f"{work} ({gains})", [rates[-1] / rates[0]], "x", **speeds)


def _made(line: tuple[object, ...], output: str | None, games: int, workers: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        where = ("-o", output) if output else ("--no-output",)
        return command(*line, "-n", games, "-j", workers, *where, cwd=folder).seconds


def _read(reader: str, line: tuple[object, ...], games: int, workers: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command(*line, "-n", games, "-o", "g.parquet", cwd=folder)
        where = ("-o", "rows.parquet") if reader == "export" else ()
        return command(reader, "g.parquet", *where, "-j", workers, "-q", cwd=folder).seconds


def on_a_gpu() -> Iterator[Row]:
    """Connect Four self-play with a residual network in PyTorch, on CUDA and on one core."""
    import torch

    if not torch.cuda.is_available():
        raise ModuleNotFoundError(name="CUDA")
    torch.set_num_threads(1)
    on_cpu = _simulations_a_second("cpu", 32, 32)
    yield Row("`net` on one core", [on_cpu / 1e3], "k simulations a second")
    for batch in (256, 1024, 4096):
        _simulations_a_second("cuda", batch, batch)
        rate = _simulations_a_second("cuda", batch, 4 * batch)
        speeds = {"ours": f"{rate / 1e3:,.0f}k a second", "peer": f"{on_cpu / 1e3:,.1f}k"}
        yield Row(f"`net:batch={batch}` on CUDA, against one core", [rate / on_cpu], "x", **speeds)


def _simulations_a_second(device: str, batch: int, games: int) -> float:
    import torch
    from torch import nn

    torch.manual_seed(0)
    stem = nn.Conv2d(8, WIDTH, 3, padding=1).to(device)
    layers = [nn.Conv2d(WIDTH, WIDTH, 3, padding=1).to(device) for _ in range(2 * BLOCKS)]
    head = nn.Linear(WIDTH * 42, 44).to(device)

    @torch.inference_mode()
    def evaluate(planes: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        hidden = stem(torch.from_numpy(planes).to(device)).relu()
        for first, second in zip(layers[::2], layers[1::2], strict=True):
            hidden = (hidden + second(first(hidden).relu())).relu()
        outputs = head(hidden.flatten(1))
        return outputs[:, :-1], outputs[:, -1].tanh()

    player = connectgen.Net(evaluate, sims=SIMS, noise=1, batch=batch)
    connectgen.generate("connect4", 1, player=player)
    began = time.perf_counter()
    plies = connectgen.generate("connect4", games, player=player, seed=1)["plies"].to_numpy()
    return SIMS * int(plies.sum(dtype=int)) / (time.perf_counter() - began)
