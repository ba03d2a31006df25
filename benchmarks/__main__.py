"""Measure every target, each beside its peer in the same run, and print Markdown tables."""

import argparse
import sys

from benchmarks import commands, search, selfplay, strength
from connectgen.jobs.bench import machine

SECTIONS = {
    "selfplay": selfplay.against_openspiel,
    "pgx": selfplay.against_pgx,
    "commands": commands.whole_commands,
    "search": search.searches,
    "solver": search.solver,
    "skills": strength.skills,
}
LONG_SECTIONS = {
    "openspiel": strength.against_openspiel,
    "gnugo": strength.against_gnu_go,
    "scale": commands.at_scale,
}


def main() -> int:
    known = SECTIONS | LONG_SECTIONS
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(known)}")
    parser.add_argument("--long", action="store_true", help=f"add {', '.join(LONG_SECTIONS)}")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(known):
        parser.error(f"there is no section {unknown.pop()}")
    print(machine())
    missed = False
    for name in given.sections or (known if given.long else SECTIONS):
        print(f"\n## {name}\n\n| Work | Ours | Peer | Result | Spread | Floor | Goal | Reached |")
        print("|---" * 8 + "|")
        for row in known[name]():
            print(row, flush=True)
            missed |= row.reached == "MISSED"
    return missed


if __name__ == "__main__":
    sys.exit(main())
