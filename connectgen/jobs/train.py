"""Gathering what the learners learn from, and saving what they learn."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from connectgen.core.errors import Argument, DataError, Progress, UsageError, require_extra
from connectgen.core.numbers import choose_seed
from connectgen.datasets.reading.batches import required_rules
from connectgen.datasets.reading.datasets import open_datasets
from connectgen.datasets.reading.stated import Stated, rules_words
from connectgen.games.patterns import Course
from connectgen.games.registry import make_rules
from connectgen.games.spec import Rules
from connectgen.learning.calibration import calibrate
from connectgen.learning.classic.qlearning import QLearner, Stage
from connectgen.learning.output import ModelOutput
from connectgen.learning.recorded import RecordedGames
from connectgen.players.evaluators import NET, header_of
from connectgen.players.model_file import Header
from connectgen.players.onnx_file import open_session

if TYPE_CHECKING:  # PyTorch is an extra
    from connectgen.learning.net.trainer import Plan, Trainer

MOST_CALIBRATING_GAMES = 1200
MOST_MINUTES = 10**6


def patterns(
    rules: Rules, course: Course, seed: int, workers: int, output: ModelOutput, progress: Progress
) -> None:
    """Learn `master`'s weights by self-play, calibrate its values to results, and save both."""
    from connectgen.learning.patterns import learn
    from connectgen.players.master.player import as_model

    game = " ".join(rules_words(rules))
    command = (
        f"connectgen train patterns {game} -n {course.games} --nodes {course.nodes} --seed {seed}"
    )
    for games_learned, weights, ties in learn(rules, course, seed, workers):
        model = as_model(rules, weights, ties, command)
        if games_learned:
            output.offer_checkpoint(model)
        progress(games_learned, course.games)

    output.save_checkpoint(model.to_bytes())  # for the games that calibrate it
    trial_games = min(max(course.games // 100, 8), MOST_CALIBRATING_GAMES)
    calibration = calibrate(rules, output.checkpoint, trial_games, seed, workers)
    model = replace(model, header=model.header._replace(calibration=calibration))
    output.finish(model.to_bytes())


class NetRequest(NamedTuple):
    """The options of `train net`."""

    stated: Stated  # the game and options that the user named; recorded games may give them instead
    recorded: Sequence[str]  # games to learn from first
    self_play: bool
    minutes: float
    init: Path | None  # a network to go on from
    device: str | None
    seed: int | None


@contextmanager
def net_trainer(request: NetRequest, path: Path, force: bool, workers: int) -> Iterator["Trainer"]:
    """Check every input, claim the output, and yield a trainer whose `run` writes the network."""
    stated, inputs, self_play, minutes, init, device, seed = request
    if not 0 < minutes < MOST_MINUTES:
        raise UsageError(
            Argument("minutes"), f" must be above 0 and below a million, not {minutes:g}"
        )
    if not inputs and not (stated.game and self_play):
        raise UsageError(
            "give one GAME to learn by self-play, or games to learn ", Argument("recorded")
        )
    for module in ("torch", "onnx"):
        require_extra(module, "torch", "train net")
    from connectgen.learning.net.trainer import Plan, Trainer

    seed = choose_seed(seed)
    with ModelOutput(path, force, ".onnx") as output, open_datasets(inputs, stated) as datasets:
        rules = (
            required_rules(datasets)
            if datasets
            else make_rules(stated.game or "", **stated.options)
        )
        recorded = RecordedGames(datasets, workers)
        earlier = _commands_of(init, rules) if init else ""
        age = _core_minutes(earlier)
        plan = Plan(rules, minutes, seed, workers, init, age, recorded, self_play, device)
        header = Header(NET, rules, _net_command(plan, earlier))
        if not (self_play or recorded.chosen_moves):
            raise DataError(
                "there is nothing to learn from: no game of ",
                Argument("recorded"),
                " has both a result and a move after its opening",
            )
        yield Trainer(plan, header, output)


def _commands_of(init: Path, rules: Rules) -> str:
    """Return the commands that made a network, or refuse to go on from it."""
    header = header_of(open_session(init), str(init), rules)
    if not header:
        raise UsageError(
            Argument("init"), f" takes a file from connectgen train net, and {init} is not one"
        )
    return header.command


def _core_minutes(commands: str) -> float:
    """Return how long these commands trained, as minutes of one core."""
    runs = re.findall(r"--minutes=(\d+\.?\d*) --seed=\d+ -j(\d+)", commands)
    return sum(float(minutes) * float(workers) for minutes, workers in runs)


def _net_command(plan: "Plan", earlier: str) -> str:
    """Return the commands that make this network, after the `earlier` ones of its `init` file."""
    words = ["connectgen", "train", "net", *rules_words(plan.rules)]
    words += [f"--minutes={plan.minutes:g}", f"--seed={plan.seed}", f"-j{plan.workers}"]
    words += [f"--from={Path(dataset.name).name}" for dataset in plan.recorded.datasets]
    if not plan.self_play:
        words.append("--no-self-play")
    command = shlex.join(words)
    return f"{earlier} -o net.onnx; {command} --init=net.onnx --force" if plan.init else command


def qtable(
    learner: QLearner,
    recorded: RecordedGames,
    schedule: Sequence[tuple[int, float]],
    seed: int,
    output: ModelOutput,
) -> Iterator[Stage]:
    """Train a Q-table on the recorded games and then by self-play, yield each stage, and save it.

    Each step of the `schedule` is a number of games, and the chance of a random move in them.
    """
    for stage in chain(map(learner.study, recorded), learner.practise(schedule, seed)):
        output.offer_checkpoint(learner.model)
        yield stage
    output.finish(learner.model.to_bytes())
