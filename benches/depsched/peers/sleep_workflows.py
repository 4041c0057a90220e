"""Run workflows as scaled sleeps on four workers, and compare the real time with the plan.

Usage: sleep_workflows.py PATH_TO_IMPACT_RUN SET.jsonl [PLANNED_SECONDS]
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any


def ask(*argv: str) -> Any:
    return json.loads(subprocess.check_output([*argv, "--workers", "4", "--json"]))


def measure(program: str, tasks: list[dict[str, Any]], planned: float) -> tuple[float, float]:
    """Return the percent above the plan and the speed-up, by the whole program's time."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "tasks.json")
        file.write_text(json.dumps({"tasks": tasks}))
        plan = ask(program, "plan", str(file))
        scale = planned / plan["makespan"]
        sleeps = [task | {"command": f"sleep {task['duration'] * scale:.4f}"} for task in tasks]
        file.write_text(json.dumps({"tasks": sleeps}))
        start = time.perf_counter()
        ask(program, "run", str(file), "--out", f"{folder}/out")
        real = time.perf_counter() - start
    return 100 * (real / planned - 1), plan["serial"] * scale / real


def main(program: str, workflows: str, planned: str = "20") -> None:
    results = []
    for workflow in map(json.loads, Path(workflows).read_text().splitlines()):
        results.append(measure(program, workflow["tasks"], float(planned)))
        print("{:+.1f}%  {:.2f}x ".format(*results[-1]), workflow["name"], flush=True)
    above, speed_ups = zip(*results)
    print(f"mean {fmean(above):+.1f}%, worst {max(above):+.1f}%, mean speed-up {fmean(speed_ups):.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
