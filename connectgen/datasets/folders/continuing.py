"""Whether a run may continue a folder that another began, and under which manifest."""

from dataclasses import replace
from typing import Any

from connectgen.core.errors import Argument, Message, UsageError
from connectgen.core.version import ENGINE_VERSION
from connectgen.datasets.folders.folder import Folder
from connectgen.datasets.manifest import Manifest
from connectgen.players.spec import oldest_engine

_START_AGAIN = (", or start again with ", Argument("force", True))
_DIGEST_DIGITS = 8  # of an openings file's digest, as an error shows it


def continued(begun: Folder, wanted: Manifest) -> Manifest:
    """Return the manifest to go on with, or raise a UsageError that says what differs.

    `begun` is the folder as it is, and `wanted` is the manifest that this run would write anew.
    A folder of games keeps the versions that began it, and may change its number of games.
    """
    _require_same(begun.manifest, wanted)
    if wanted.export:
        return wanted

    (run,) = begun.manifest.runs
    assert wanted.rules
    oldest = oldest_engine(wanted.rules, run.players_x + run.players_o)
    if not oldest <= run.engine_version <= ENGINE_VERSION:
        raise UsageError(
            f"its engine version, {run.engine_version}, plays other games. Finish it with "
            f"connectgen {run.version}",
            *_START_AGAIN,
        )
    least = begun.least_count()
    if wanted.count < least:
        raise UsageError(
            f"-n {wanted.count} would lose finished parts, so -n must be at least {least}"
        )
    return replace(wanted, runs=(replace(run, count=wanted.count),))


def _require_same(begun: Manifest, wanted: Manifest) -> None:
    """Refuse a run whose parts would not belong with those that the folder has."""
    had = _terms(begun)
    wants = _terms(wanted)
    names = wants if had["content"] == wants["content"] else ["content"]
    changes: list[object] = []
    for name in names:
        if had[name] != wants[name]:
            changes += ["; ", *_pieces(name), " ", *_pieces(had[name])]
            changes += [", not ", *_pieces(wants[name])]
    if changes:
        raise UsageError("it has ", *changes[1:])
    if begun.code and begun.code != wanted.code:
        raise UsageError(
            "a file that the player's cmd or fn names has changed since it was begun. Put that "
            "file back",
            *_START_AGAIN,
        )


def _pieces(term: Any) -> Message:
    """Return a term's name or value as the pieces of a message."""
    if isinstance(term, tuple):
        return term
    return (term if isinstance(term, Argument) else str(term),)


def _terms(manifest: Manifest) -> dict[Any, Any]:
    """Return all that two runs must agree on, by the words that an error has for each."""
    terms = {"rules": manifest.rules, Argument("part_size"): manifest.part_size}
    if manifest.export:
        return terms | {
            "content": "training rows",
            "options": manifest.export.get("options"),
            "the runs (seed, start, games)": [
                (run.seed, run.start, run.count) for run in manifest.runs
            ],
        }
    if len(manifest.runs) != 1 or not manifest.intact:
        return {"content": "games that are not those of one run"}
    run = manifest.runs[0]
    opening = Argument("opening")
    return terms | {
        "content": "games",
        "seed": run.seed,
        Argument("start"): run.start,
        Argument("player_x"): list(run.players_x),
        Argument("player_o"): list(run.players_o),
        opening: run.opening,
        "an opening that is": "the default" if run.redrawn else ("given with ", opening),
        Argument("openings"): run.openings[:_DIGEST_DIGITS] or None,
        (Argument("balance"), " by"): run.balancer or None,
        Argument("targets"): run.targets,
        "swapped colours": run.paired,
    }
