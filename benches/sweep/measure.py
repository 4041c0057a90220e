"""Times one command and reads its peak memory."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    """One job of one program, on an input that is already written."""

    job: str
    size: str
    """The input in the job's own unit, such as `20,000 events`."""
    command: Sequence[str | int | Path]
    """The program's name, then its arguments. It runs in the case's folder."""
    statuses: Sequence[int] = (0,)


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def measure(case: Case, programs: Path, folder: Path) -> Cost:
    program, *arguments = map(str, case.command)
    with tempfile.NamedTemporaryFile("r") as peak:
        # A child of this process would start from its peak memory; one of GNU time does not.
        command = ["time", "--quiet", "--format=%M", f"--output={peak.name}", str(programs / program), *arguments]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        if done.returncode not in case.statuses:
            raise SystemExit(f"{case.job} ({case.size}) ended with {done.returncode}: {done.stderr}")
        return Cost(seconds, int(peak.read()) / 1024)
