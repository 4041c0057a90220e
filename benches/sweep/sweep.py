"""Times every job of an area's programs on a small input, a usual one and one ten times larger.

An area is a module beside this file with `cases(folder, scale)`, which writes seeded inputs and
yields the jobs. Each job runs before the next is asked for, so it may use what an earlier one wrote.
"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from measure import measure

SCALES = {"Small": 0.01, "Usual": 1.0, "Ten times": 10.0}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("area")
    parser.add_argument("--programs", type=Path, default=Path("target/release"))
    parser.add_argument("--only", default="", help="run only the jobs with this in their names")
    parser.add_argument("--keep", type=Path, help="write the inputs to this folder, and leave them")
    arguments = parser.parse_args()
    area = importlib.import_module(arguments.area)

    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for scale in SCALES.values():
            folder = (arguments.keep or Path(scratch)).resolve() / f"{arguments.area}-{scale:g}"
            folder.mkdir(parents=True, exist_ok=True)
            for case in area.cases(folder, scale):
                if arguments.only in case.job:
                    cost = measure(case, arguments.programs.resolve(), folder)
                    cell = f"{case.size}: {cost.seconds:.2f} s, {cost.mebibytes:,.0f} MiB"
                    print(case.job, cell, sep=", ", file=sys.stderr)
                    rows.setdefault(case.job, []).append(cell)

    print("| Job |", " | ".join(SCALES), "|")
    print("|---" * (1 + len(SCALES)) + "|")
    for job, cells in rows.items():
        print(f"| {job} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
