"""Gathering what the learners learn from, and saving what they learn."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from connectgen.core.errors import Progress, UsageError
from connectgen.games.spec import Rules
from connectgen.learning.classic.qlearning import QLearner, Stage
from connectgen.players.model_file import Model
from connectgen.storage.reading.batches import read_batches
from connectgen.storage.reading.datasets import Dataset
from connectgen.storage.reading.stated import rules_words
from connectgen.storage.writing.staging import Staged


def claim_model(path: Path, force: bool) -> Staged:
    if path.suffix.lower() != ".npz":
        raise UsageError(f"cannot write {path}: a model file's name ends in .npz")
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
    return as_model(rules, *learn(rules, course, seed, workers, progress), command)


def lessons(
    learner: QLearner, datasets: Sequence[Dataset], schedule: Sequence[tuple[int, float]], seed: int
) -> Iterator[Stage]:
    """Study the datasets, then practise so many games at each epsilon."""
    for stored in read_batches(datasets, workers=1):
        stored.require_valid()
        yield learner.study(stored.batch)
    for games, epsilon in schedule:
        yield from learner.practise(games, epsilon, seed)
