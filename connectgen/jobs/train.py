"""Gathering what the learners learn from, and saving what they learn."""

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from connectgen.core.batch import Batch
from connectgen.core.errors import Progress, UsageError
from connectgen.games.spec import Rules
from connectgen.learning.calibration import calibrate
from connectgen.learning.classic.qlearning import QLearner, Stage
from connectgen.players.evaluators import NET, header_of, open_session
from connectgen.players.model_file import Header, Model
from connectgen.storage.reading.batches import (
    merged_batches,
    read_batches,
    required_rules,
    total_games,
)
from connectgen.storage.reading.datasets import Dataset
from connectgen.storage.reading.stated import rules_words
from connectgen.storage.writing.staging import Staged, write_whole

if TYPE_CHECKING:
    from connectgen.learning.net.course import Report

CALIBRATING_GAMES = 1200  # or a hundredth of those that the patterns learned from, if that is fewer


def claim_model(path: Path, force: bool, suffix: str = ".npz") -> Staged:
    if path.suffix.lower() != suffix:
        raise UsageError(f"cannot write {path}: a model file's name ends in {suffix}")
    return Staged(path, force)


def patterns(
    rules: Rules, games: int | None, nodes: int | None, seed: int, workers: int, progress: Progress
) -> Model:
    from connectgen.learning.patterns import learn
    from connectgen.players.master.player import as_model, expertise_for

    usual = expertise_for(rules).course
    course = usual._replace(games=games or usual.games, nodes=nodes or usual.nodes)
    sizes = f"-n {course.games} --nodes {course.nodes} --seed {seed}"
    command = " ".join(["connectgen train patterns", *rules_words(rules), sizes])
    model = as_model(rules, *learn(rules, course, seed, workers, progress), command)
    return calibrated(model, min(max(course.games // 100, 8), CALIBRATING_GAMES), seed, workers)


def calibrated(model: Model, games: int, seed: int, workers: int) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "plain.npz")).write_bytes(model.to_bytes())
        found = calibrate(model.header.rules, path, games, seed, workers)
    return replace(model, header=model.header._replace(calibration=found))


def net(
    rules: Rules, output: Path, force: bool, minutes: float, seed: int, workers: int,
    init: Path | None, datasets: Sequence[Dataset], plays: bool, progress: Progress,
) -> Iterator["Report"]:  # fmt: skip
    """The output is replaced after every round, so it is whole at any moment."""
    from connectgen.learning.net.course import Course

    words = [
        "connectgen",
        "train",
        "net",
        *rules_words(rules),
        f"--minutes={minutes:g}",
        f"--seed={seed}",
    ]
    words += [f"-j{workers}", *(f"--from={Path(each.name).name}" for each in datasets)]
    command = shlex.join(words + ["--no-self-play"] * (not plays))
    if init:
        if not (earlier := header_of(open_session(init), str(init), rules)):
            raise UsageError(
                f"--init takes a file from connectgen train net, and {init} is not one"
            )
        command = f"{earlier.command} -o net.onnx; {command} --init=net.onnx --force"
    if datasets and not rules.covering(theirs := required_rules(datasets)):
        raise UsageError(f"--from has games of {theirs}, not of {rules}")
    claim_model(output, force, ".onnx").discard()

    def recorded() -> Iterator[Batch]:
        for stored in merged_batches(datasets, 1):
            stored.require_valid()
            yield stored.batch

    with tempfile.TemporaryDirectory() as folder:
        course = Course(
            Header(NET, rules, command), minutes, seed, workers, Path(folder, "latest.onnx"), init
        )
        for report in course.rounds(recorded(), total_games(datasets, roughly=True), plays):
            write_whole(output, course.path.read_bytes())
            progress(min(int(100 * course.progress), 100), 100)
            yield from filter(None, [report])
        course.calibrate()
        write_whole(output, course.file())


def lessons(
    learner: QLearner, datasets: Sequence[Dataset], schedule: Sequence[tuple[int, float]], seed: int
) -> Iterator[Stage]:
    """Study the datasets, then practise so many games at each epsilon."""
    for stored in read_batches(datasets, workers=1):
        stored.require_valid()
        yield learner.study(stored.batch)
    for games, epsilon in schedule:
        yield from learner.practise(games, epsilon, seed)
