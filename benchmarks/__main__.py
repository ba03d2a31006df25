"""Measure every target, each beside its peer in the same run, and print Markdown tables."""

import argparse
import compileall
import pkgutil
import sys

import connectgen
from benchmarks.measure import Row
from connectgen.jobs.bench import machine

# Each is imported only when it runs, so that a missing peer leaves out only its own sections.
SECTIONS = {
    "selfplay": "selfplay:against_openspiel",
    "narrow": "selfplay:without_avx2",
    "pgx": "selfplay:against_pgx",
    "commands": "commands:whole_commands",
    "first": "commands:first_use",
    "defaults": "commands:default_commands",
    "variants": "variants:against_openspiel",
    "sweep": "sweep:against_a_loop",
    "bringing": "bringing:paths",
    "outputs": "outputs:shares_and_scaling",
    "folder": "outputs:folder_share",
    "formats": "survey:slow_formats",
    "split": "outputs:splitting",
    "stepping": "guided:stepping",
    "single": "single:steps",
    "guided": "guided:searching",
    "search": "search:searches",
    "solver": "labels:solver",
    "sgf": "labels:reading_sgf",
    "rows": "quality:training_rows",
    "variety": "quality:default_variety",
    "go": "quality:finished_go",
    "skills": "strength:skills",
    "master": "teachers:against_our_others",
    "engines": "teachers:against_engines",
    "endgames": "teachers:endgames",
    "networks": "networks:against_mcts_and_skills",
    "costs": "networks:costs",
    "lone": "networks:alone",
    "labels": "soundness:go_labels",
    "ladders": "soundness:dead_ladders",
    "signs": "soundness:empty_boards",
    "calibration": "chances:calibration",
    "balance": "chances:balance",
}
PEERS = {
    "bitbully",
    "bitbully_databases",
    "gymnasium",
    "jax",
    "mctx",
    "pettingzoo",
    "pgx",
    "pygame",
    "pyspiel",
    "torch",
    "CONNECTGEN_TEST_DATA",
    "CUDA",
    "RELEASE",
}
LONG_SECTIONS = {
    "openspiel": "strength:against_openspiel",
    "gnugo": "strength:against_gnu_go",
    "rivals": "rivals:against_engines",
    "gnugo-master": "rivals:against_gnu_go",
    "release": "rivals:against_the_release",
    "course": "networks:ten_minutes",
    "survey": "survey:every_command",
    "functions": "survey:every_function",
    "memory": "survey:peak_memory",
    "scale": "commands:at_scale",
    "tasks": "bringing:tasks_at_scale",
    "cores": "hardware:many_cores",
    "gpu": "hardware:on_a_gpu",
    "pons": "labels:every_pons_set",
    "mctx": "guided:agreement_with_mctx",
    "taught": "quality:taught_connect4",
}


def main() -> int:
    known = SECTIONS | LONG_SECTIONS
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(known)}")
    parser.add_argument("--long", action="store_true", help=f"add {', '.join(LONG_SECTIONS)}")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(known):
        parser.error(f"there is no section {unknown.pop()}")
    # As pip does on install. In a clone under PYTHONDONTWRITEBYTECODE, every start would do it.
    compileall.compile_dir(connectgen.__path__[0], quiet=1)
    print(machine())
    missed = False
    for name in given.sections or (known if given.long else SECTIONS):
        print(f"\n## {name}\n\n| Work | Ours | Peer | Result | Spread | Floor | Goal | Reached |")
        print("|---" * 8 + "|")
        try:
            for row in pkgutil.resolve_name(f"benchmarks.{known[name]}")():
                print(row, flush=True)
                missed |= row.reached == "MISSED"
        except ModuleNotFoundError as lack:
            if lack.name not in PEERS:  # or a module that was moved would drop its benchmarks
                raise
            print(Row(f"needs {lack.name}", [], ""))
    return missed


if __name__ == "__main__":
    sys.exit(main())
