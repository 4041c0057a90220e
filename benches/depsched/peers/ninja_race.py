"""Race impact-run against ninja on 5,000 short commands and two workers.

Usage: ninja_race.py PATH_TO_IMPACT_RUN
"""

import json
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

COUNT, ROUNDS = 5000, 5


def seconds(*argv: str) -> float:
    start = time.perf_counter()
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def race(program: str, folder: str, needs: dict[str, list[str]]) -> tuple[float, float]:
    done = f"{folder}/done"
    tasks = [{"id": task, "needs": n, "command": f"echo {task} >>{done}"} for task, n in needs.items()]
    Path(folder, "tasks.json").write_text(json.dumps({"tasks": tasks}))
    builds = "".join(f"build {task}: run {' '.join(n)}\n" for task, n in needs.items())
    Path(folder, "build.ninja").write_text(f"rule run\n  command = echo $out >>{done}\n{builds}")
    ours = seconds(program, "run", f"{folder}/tasks.json", "--workers", "2", "--out", f"{folder}/out")
    return ours, seconds("ninja", "-C", folder, "-j2")


def main(program: str) -> None:
    rng = random.Random(1)
    earlier = [rng.sample(range(max(0, n - 200), n), min(n, 3)) for n in range(COUNT)]
    needs = {f"t{n}": [f"t{need}" for need in drawn] for n, drawn in enumerate(earlier)}
    times = []
    for _ in range(ROUNDS):
        with TemporaryDirectory() as folder:
            times.append(race(program, folder, needs))
    ours, ninja = map(min, zip(*times))
    print(f"impact-run {ours:.2f} s, ninja {ninja:.2f} s, ratio {ours / ninja:.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
