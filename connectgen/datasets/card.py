"""A Hugging Face dataset card: what the data is, how to load it, and how to make it again."""

import glob
import json
import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from connectgen.analysis.captions import (
    caveats,
    opening_keys,
    opening_sentence,
    share_text,
    variety_text,
)
from connectgen.analysis.statistics import Statistics, Tally
from connectgen.core.errors import DataError
from connectgen.core.version import VERSION
from connectgen.datasets.card_columns import (
    CELLS,
    GAME_COLUMNS,
    OPTIONAL_COLUMNS,
    OWN_OPTION,
    describe_row_column,
)
from connectgen.datasets.folders.folder import folder_manifest, hub_advice, is_part, visible_names
from connectgen.datasets.manifest import Manifest, Run
from connectgen.datasets.paths import real_path
from connectgen.datasets.reading.batches import merged_columns, merged_manifest
from connectgen.datasets.reading.datasets import Dataset
from connectgen.datasets.reading.stated import rules_words
from connectgen.games.spec import Rules
from connectgen.players.spec import oldest_engine
from connectgen.rows.recipe import TEXTS

_SPLIT_NOTES = {
    "game": "No game is in two parts, but positions that many games pass through may be.",
    "position": "No position is in two parts, but a game's rows are, so `outcome` leaks.",
    "both": "No game and no position, nor a mirror image of either, is in two parts.",
}


def games_card(datasets: Sequence[Dataset], statistics: Statistics, card: Path) -> str:
    """Beside an export of these games, it describes that export's files and columns."""
    manifest = merged_manifest(datasets)
    beside = exported_rows(card.parent)
    tally = statistics.tally
    report = statistics.to_json() | opening_keys(manifest.runs, tally)
    opening = " ".join([opening_sentence(manifest.runs, tally), *caveats(tally)])
    sections = {"Statistics": f"{opening}\n\n{_statistics(report)}".lstrip()}
    if beside:
        return rows_card(beside, card.parent, sections)
    columns = dict(GAME_COLUMNS)
    for name in sorted(merged_columns(datasets)):
        columns |= OPTIONAL_COLUMNS.get(name, {name: OWN_OPTION})
    files = [pattern for dataset in datasets if (pattern := _pattern(dataset, card.parent))]
    sections["Columns"] = (
        _table(("Column", "Meaning"), ((f"`{name}`", text) for name, text in columns.items()))
        + "\n\nA result is how the game went between these players, and not its exact value."
    )
    if folders := [dataset.folder for dataset in datasets if dataset.folder]:
        sections["Files"] = hub_advice(folders[0].manifest.count, len(folders[0].parts))
    return _card(
        manifest, report["games"], "games", {"train": files} if files else {}, sections, []
    )


def exported_rows(folder: Path) -> Manifest | None:
    """The manifest of the export in this folder, if it holds one."""
    manifest = folder_manifest(folder) if folder.is_dir() else None
    if not (manifest and manifest.export):
        return None
    if not isinstance(manifest.export.get("rows"), dict):
        raise DataError(f"{folder} is incomplete: finish it with export --resume")
    return manifest


def rows_card(manifest: Manifest, folder: Path, sections: dict[str, str]) -> str:
    from connectgen.datasets.formats.parquet import files as parquet

    export = manifest.export or {}
    counts = {name: count for name, count in export["rows"].items() if count}
    splits = {{"part": "train", "valid": "validation"}.get(name, name): name for name in counts}
    sections = sections | {
        "Splits": _table(("Split", "Rows"), ((s, f"{counts[n]:,}") for s, n in splits.items()))
    }
    options = export.get("options", {})
    if note := _SPLIT_NOTES.get(str(options.get("split-by"))):
        sections["Splits"] += f"\n\n{note}"
    for first in islice(filter(is_part, visible_names(folder)), 1):
        with parquet.opened(folder / first, first) as file:
            columns = [
                (_code(each.name), _code(str(each.type)), *describe_row_column(each.name, options))
                for each in file.schema_arrow
            ]
        table = _table(("Column", "Type", "Meaning", "Exact?"), columns)
        sections["Columns"] = table if options.get("as") in TEXTS else f"{table}\n\n{CELLS}"
    if "template" in options:
        sections["The template"] = "    " + str(options["template"]).replace("\n", "\n    ")
        options = options | {"template": "TEMPLATE.txt"}
    words = ["export", "games/"]
    for option, value in options.items():
        words += [f"--{option}"] if value is True else [f"--{option}", _runnable(str(value))]
    files = {split: [f"{name}-*.parquet"] for split, name in splits.items()}
    commands = [[*words, "-o", "rows/"]]
    return _card(manifest, sum(counts.values()), "training rows", files, sections, commands)


def _card(
    manifest: Manifest,
    count: int,
    what: str,
    files: dict[str, list[str]],
    sections: dict[str, str],
    later: list[list[str]],
) -> str:
    rules = manifest.rules
    title = f"{count:,} {what}" + (f" of {rules}" if rules else "")
    header: dict[str, Any] = {
        "pretty_name": title,
        "tags": ["board-games", "connectgen", *([rules.game] if rules else [])],
        "size_categories": [_size_category(count)],
    }
    if files:
        data_files = [{"split": split, "path": paths} for split, paths in files.items()]
        header["configs"] = [{"config_name": "default", "data_files": data_files}]
    players = {player: None for run in manifest.runs for player in (*run.players_x, *run.players_o)}
    listed = "\n".join(f"- {_code(name)}" for name in players) or "Not recorded by connectgen."
    opening = opening_sentence(manifest.runs, Tally())
    body = {
        "Rules": _table(("Rule", "Value"), ((k, _code(str(v))) for k, v in rules.to_json().items()))
        if rules
        else "Not recorded.",
        "Players": f"{listed}\n\n{opening}".rstrip(),
        **sections,
        "Making it again": _commands(manifest, later),
    }
    yaml = "".join(f"{key}: {json.dumps(value)}\n" for key, value in header.items())  # JSON is YAML
    text = "".join(f"\n## {heading}\n\n{content}\n" for heading, content in body.items())
    return f"---\n{yaml}---\n\n# {title}\n\nWritten by connectgen {VERSION}.\n{text}"


def _commands(manifest: Manifest, later: list[list[str]]) -> str:
    runs = manifest.runs
    rules = manifest.rules
    if (
        not (rules and runs and manifest.intact)
        or manifest.mixed
        or any(run.paired for run in runs)
    ):
        lines = later
        note = "The games were imported, mixed, filtered or from a match: no command makes them."
    else:
        names = ["games/"] if len(runs) == 1 else [f"run-{n}.parquet" for n in range(len(runs))]
        lines = [
            [*_generate(rules, run), "-o", name] for run, name in zip(runs, names, strict=True)
        ]
        lines += [["convert", *names, "-o", "games/"], *later] if runs[1:] else later
        note = "A seed gives the same games on any number of workers."
        for run in runs:
            if run.engine_version < oldest_engine(rules, (*run.players_x, *run.players_o)):
                note += (
                    f" These need connectgen {_code(run.version)}, whose engine has since changed."
                )
                break
    code = "".join(f"\n    {shlex.join(['connectgen', *map(_one_line, line)])}" for line in lines)
    return f"{note}\n{code}".rstrip()


def _generate(rules: Rules, run: Run) -> list[str]:
    words = ["generate", *rules_words(rules)]
    for flag, players in (("--player-x", run.players_x), ("--player-o", run.players_o)):
        for player in players:
            words += [flag, _runnable(player)]
    if run.openings:
        words += ["--openings", f"FILE-{run.openings[:8]}"]
    elif run.redrawn:  # only the default opening is, so it must go unnamed
        words.append("--balance" if run.balancer else "--no-balance")
    else:
        words += ["--opening", str(run.opening)]
        if run.balancer:
            words.append("--balance")
    words += ["--targets"] if run.targets else []
    return [*words, "--seed", str(run.seed), "--start", str(run.start), "-n", str(run.count)]


def _statistics(report: dict[str, Any]) -> str:
    decided = max(report["games"] - report["no_result"], 1)
    names = {"x_wins": "X wins", "o_wins": "O wins", "draws": "Draws"}
    rows = {"Games": f"{report['games']:,}"}
    for key, name in names.items():
        rows[name] = f"{report[key]:,} ({share_text(report[key] / decided)})"
    rows["Plies"] = "{mean_plies:.1f} on average, from {min_plies} to {max_plies}".format(**report)
    rows["Distinct games"] = f"{report['distinct']:,}"
    if report["variety"] is not None:
        rows["Variety"] = variety_text(report)
    return _table(("Measure", "Value"), rows.items())


def _pattern(dataset: Dataset, folder: Path) -> str | None:
    """Of a dataset's Parquet files, if they lie under the card's folder."""
    path = real_path(dataset.name)
    if not path.is_relative_to(real_path(folder)) or not (
        dataset.folder or path.suffix == ".parquet"
    ):
        return None
    inside = PurePosixPath(glob.escape(path.relative_to(real_path(folder)).as_posix()))
    return str(inside / "part-*.parquet" if dataset.folder else inside)


def _size_category(count: int) -> str:
    steps = ["1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B", "100B", "1T"]
    place = min(len(str(count)) - 4, len(steps) - 2)
    return "n<1K" if place < 0 else f"{steps[place]}<n<{steps[place + 1]}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _runnable(player: str) -> str:
    return re.sub(r"sha256=(\w{8})\w+", r"path=MODEL-\1", player)


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]", " ", text)


def _code(text: str) -> str:
    """A code span, whose fence is longer than any run of backticks inside."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if "`" in text else ""
    return f"{fence}{pad}{_one_line(text)}{pad}{fence}"
