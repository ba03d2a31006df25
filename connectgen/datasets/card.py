"""A Hugging Face dataset card: what the data is, how to load it, and how to make it again.

A card is Markdown under a header of YAML, which tells the Hub where the files are. The meanings of
the columns are in `card_columns.py`, and `card_commands.py` has the commands. Text from a manifest
may be anyone's, so it is always quoted as code.
"""

import glob
import json
import re
import shlex
from collections.abc import Iterable, Sequence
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
from connectgen.datasets.card_commands import Command, export_command, game_commands
from connectgen.datasets.folders.folder import folder_manifest, hub_advice, is_part, visible_names
from connectgen.datasets.manifest import Manifest
from connectgen.datasets.paths import real_path
from connectgen.datasets.reading.batches import merged_columns, merged_manifest
from connectgen.datasets.reading.datasets import Dataset
from connectgen.players.spec import oldest_engine

Sections = dict[str, str]  # by heading, the Markdown under it

_HUB_SPLITS = {"part": "train", "valid": "validation"}  # the Hub's names, where ours differ
_SPLIT_NOTES = {
    "game": "No game is in two parts, but positions that many games pass through may be.",
    "position": "No position is in two parts, but a game's rows are, so `outcome` leaks.",
    "both": "No game and no position, nor a mirror image of either, is in two parts.",
}


def games_card(datasets: Sequence[Dataset], statistics: Statistics, card: Path) -> str:
    """Return the card of some games, to be saved as `card`.

    In a folder that holds an export of them, it describes that export's files and columns.
    """
    manifest = merged_manifest(datasets)
    tally = statistics.tally
    report = statistics.to_json() | opening_keys(manifest.runs, tally)
    opening = " ".join([opening_sentence(manifest.runs, tally), *caveats(tally)])
    sections = {"Statistics": f"{opening}\n\n{_statistics(report)}".lstrip()}
    if export := exported_rows(card.parent):
        return rows_card(export, card.parent, sections)

    columns = dict(GAME_COLUMNS)
    for name in sorted(merged_columns(datasets)):
        columns |= OPTIONAL_COLUMNS.get(name, {name: OWN_OPTION})
    sections["Columns"] = (
        _table(("Column", "Meaning"), ((f"`{name}`", text) for name, text in columns.items()))
        + "\n\nA result is how the game went between these players, and not its exact value."
    )
    if folders := [dataset.folder for dataset in datasets if dataset.folder]:
        sections["Files"] = hub_advice(folders[0].manifest.count, len(folders[0].parts))
    sections["Making it again"] = _making_it_again(manifest)
    files = [pattern for dataset in datasets if (pattern := _glob_of(dataset, card.parent))]
    return _card(manifest, report["games"], "games", {"train": files} if files else {}, sections)


def exported_rows(folder: Path) -> Manifest | None:
    """Return the manifest of the export in this folder, or None if it holds none."""
    manifest = folder_manifest(folder) if folder.is_dir() else None
    if not (manifest and manifest.export):
        return None
    if not isinstance(manifest.export.get("rows"), dict):
        raise DataError(f"{folder} is incomplete: finish it with export --resume")
    return manifest


def rows_card(manifest: Manifest, folder: Path, leading: Sections) -> str:
    """Return the card of a folder of training rows, with the `leading` sections before its own."""
    export = manifest.export or {}
    options = export.get("options", {})
    counts = {}
    files = {}
    for name, count in export["rows"].items():
        if count:
            split = _HUB_SPLITS.get(name, name)
            counts[split] = count
            files[split] = [f"{name}-*.parquet"]
    splits = _table(("Split", "Rows"), ((split, f"{count:,}") for split, count in counts.items()))
    if note := _SPLIT_NOTES.get(str(options.get("split-by"))):
        splits += f"\n\n{note}"
    sections = leading | {"Splits": splits}
    if part := next(filter(is_part, visible_names(folder)), None):
        sections["Columns"] = _row_columns(folder / part, options)
    if "template" in options:
        sections["The template"] = "    " + str(options["template"]).replace("\n", "\n    ")
        options = options | {"template": "TEMPLATE.txt"}
    sections["Making it again"] = _making_it_again(manifest, export_command(options))
    return _card(manifest, sum(counts.values()), "training rows", files, sections)


def _row_columns(part: Path, options: dict[str, Any]) -> str:
    """Describe the columns that one part of an export has."""
    from connectgen.datasets.formats.parquet import files as parquet

    with parquet.opened(part, part.name) as file:
        columns = [
            (_code(each.name), _code(each.type), *describe_row_column(each.name, options))
            for each in file.schema_arrow
        ]
    table = _table(("Column", "Type", "Meaning", "Exact?"), columns)
    names_its_moves = options.get("as") in ("text", "chat")
    return table if names_its_moves else f"{table}\n\n{CELLS}"


def _card(
    manifest: Manifest, count: int, unit: str, files: dict[str, list[str]], sections: Sections
) -> str:
    """Lay out a card: the header, the rules and the players, and then `sections`.

    The data is `count` of `unit`, such as games. `files` has the glob patterns of each split.
    """
    title = f"{count:,} {unit}"
    tags = ["board-games", "connectgen"]
    rules_text = "Not recorded."
    if rules := manifest.rules:
        title += f" of {rules}"
        tags.append(rules.game)
        rows = ((name, _code(value)) for name, value in rules.to_json().items())
        rules_text = _table(("Rule", "Value"), rows)
    header: dict[str, Any] = {
        "pretty_name": title,
        "tags": tags,
        "size_categories": [_size_category(count)],
    }
    if files:
        data_files = [{"split": split, "path": paths} for split, paths in files.items()]
        header["configs"] = [{"config_name": "default", "data_files": data_files}]
    body = {"Rules": rules_text, "Players": _players(manifest), **sections}
    yaml = "".join(f"{key}: {json.dumps(value)}\n" for key, value in header.items())  # JSON is YAML
    text = "".join(f"\n## {heading}\n\n{content}\n" for heading, content in body.items())
    return f"---\n{yaml}---\n\n# {title}\n\nWritten by connectgen {VERSION}.\n{text}"


def _players(manifest: Manifest) -> str:
    """List each player once, and say how the games were opened."""
    names = dict.fromkeys(name for run in manifest.runs for name in run.players_x + run.players_o)
    listed = "\n".join(f"- {_code(name)}" for name in names) or "Not recorded by connectgen."
    no_games = Tally(alternates=not manifest.rules or manifest.rules.alternates)
    return f"{listed}\n\n{opening_sentence(manifest.runs, no_games)}".rstrip()


def _making_it_again(manifest: Manifest, *later: Command) -> str:
    """Give the commands that make the games, where any do, followed by the `later` ones."""
    commands = game_commands(manifest)
    if commands and manifest.rules:
        text = "A seed gives the same games on any number of workers."
        for run in manifest.runs:
            if run.engine_version < oldest_engine(manifest.rules, run.players_x + run.players_o):
                version = _code(run.version)
                text += f" These need connectgen {version}, whose engine has since changed."
                break
    else:
        text = "The games were imported, mixed, filtered or from a match: no command makes them."
    text += "\n"
    for command in (*commands, *later):
        text += "\n    connectgen " + shlex.join(map(_one_line, command))
    return text.rstrip()


def _statistics(report: dict[str, Any]) -> str:
    """Make a table of the results, the lengths and the variety in the report of `stats`."""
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


def _glob_of(dataset: Dataset, folder: Path) -> str | None:
    """Return the pattern of a dataset's Parquet files, or None unless they lie under `folder`."""
    path = real_path(dataset.name)
    root = real_path(folder)
    is_parquet = dataset.folder or path.suffix == ".parquet"
    if not (is_parquet and path.is_relative_to(root)):
        return None
    inside = PurePosixPath(glob.escape(path.relative_to(root).as_posix()))
    return str(inside / "part-*.parquet" if dataset.folder else inside)


def _size_category(count: int) -> str:
    """Return the Hub's name for a number of rows, such as `1K<n<10K`."""
    steps = ["1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B", "100B", "1T"]
    step = min(len(str(count)) - len("1000"), len(steps) - 2)
    return "n<1K" if step < 0 else f"{steps[step]}<n<{steps[step + 1]}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Make a Markdown table."""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _one_line(text: str) -> str:
    """Replace line breaks and other control characters by spaces."""
    return re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]", " ", text)


def _code(value: object) -> str:
    """Quote a value as a code span, whose fence is longer than any run of backticks inside."""
    text = str(value)
    longest_run = max(re.findall("`+", text), default="")
    fence = longest_run + "`"
    pad = " " if longest_run else ""
    return f"{fence}{pad}{_one_line(text)}{pad}{fence}"
