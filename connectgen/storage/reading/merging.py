"""What several datasets have in common, when they are read as one."""

from collections import Counter
from collections.abc import Sequence

from connectgen.core.errors import DataError
from connectgen.games.spec import Rules
from connectgen.storage.manifest import Manifest
from connectgen.storage.reading.datasets import Dataset


def shared_rules(datasets: Sequence[Dataset]) -> Rules | None:
    """They may differ in the options that vary by game, and beside imported games in strictness."""
    imported = any(dataset.imported for dataset in datasets)
    first = min(datasets, key=lambda dataset: dataset.imported)
    rules = first.rules
    for other in datasets:
        if other.rules != rules:
            ours, theirs = rules or first.known_rules(), other.known_rules()
            rules = ours.covering(theirs)
            if not rules or not (imported or rules == ours == theirs.with_options_of(ours)):
                raise DataError(
                    f"the inputs have different rules: {first.name} is {first.rules}, "
                    f"but {other.name} is {theirs}"
                )
    return rules


def required_rules(datasets: Sequence[Dataset]) -> Rules:
    """Like `shared_rules`, for the jobs that cannot do without them."""
    return shared_rules(datasets) or datasets[0].known_rules()


def merged_columns(datasets: Sequence[Dataset]) -> frozenset[str]:
    """An option gets a column where the datasets' rules give it different values."""
    return frozenset().union(*(dataset.columns for dataset in datasets), _differing(datasets))


def _differing(datasets: Sequence[Dataset]) -> set[str]:
    pairs = {
        pair for dataset in datasets if dataset.rules for pair in dataset.rules.varying.items()
    }
    return {name for name, count in Counter(name for name, _ in pairs).items() if count > 1}


def total_games(datasets: Sequence[Dataset], roughly: bool = False) -> int | None:
    counts = [
        (dataset.source.at_most if roughly and dataset.source else None) or dataset.games
        for dataset in datasets
    ]
    return None if None in counts else sum(filter(None, counts))


def merged_manifest(datasets: Sequence[Dataset]) -> Manifest:
    """Its count is -1 until the games are counted, unless every input's is known."""
    known = [dataset.manifest for dataset in datasets if dataset.manifest]
    flagged = "".join(manifest.ai_sides for manifest in known)
    flagged += "".join(dataset.source.ai_sides for dataset in datasets if dataset.source)
    count = None if any(dataset.skip_invalid for dataset in datasets) else total_games(datasets)
    imported = any(dataset.imported for dataset in datasets)
    mixed = bool(_differing(datasets)) or any(manifest.mixed for manifest in known)
    return Manifest(
        count or -1,
        shared_rules(datasets),
        tuple(run for manifest in known for run in manifest.runs),
        any(manifest.resignations for manifest in known),
        imported=imported,
        mixed=mixed and not imported,
        reordered=any(manifest.reordered for manifest in known),
        ai_sides="".join(side for side in "xo" if side in flagged),
    )
