"""Puts real bugs back into a pytest project, and finds where each order meets the first failure.

A bug is the source part of a commit that says "fix" and also changes tests, undone on today's code.
The newest ones that apply and make a test fail are taken. The history is one run of today's code.
OUT keeps pytest's results, so a second call only ranks again, and two folders of histories for
fit-priors. It needs pytest, pytest-cov, pytest-testmon and the project's own test dependencies.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from xml.etree import ElementTree

SECONDS_FOR_A_RUN = 300


@dataclass
class Project:
    out: Path
    source: str
    program: str

    @property
    def clone(self) -> Path:
        return self.out / "clone"

    def call(self, *command: str | Path, given: str | None = None, check: bool = True) -> str:
        # A stale .pyc would hide a bug that is put back within the same second.
        paths = os.pathsep.join([str(self.clone / self.source / ".."), str(self.clone)])
        env = os.environ | {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run(
            command, cwd=self.clone, env=env, input=given, check=check, text=True, capture_output=True, timeout=SECONDS_FOR_A_RUN
        ).stdout

    def pytest(self, *options: str) -> str:
        return self.call(sys.executable, "-m", "pytest", "-q", *options, check=False)

    def measure(self) -> None:
        """Runs today's code for its results, its coverage and testmon's data."""
        self.pytest(f"--junitxml={self.out}/today.xml")
        self.pytest(f"--cov={self.source}", "--cov-branch", "--cov-context=test", "--cov-report=")
        shutil.move(self.clone / ".coverage", self.out / "today.coverage")
        self.pytest("--testmon", "--testmon-forceselect")
        shutil.copy(self.clone / ".testmondata", self.out / "today.testmon")
        self.reset()
        (self.out / "list.txt").write_text(self.pytest("--collect-only"))

    def reset(self) -> None:
        self.call("git", "reset", "--hard")
        self.call("git", "clean", "-fdx")

    def bugs(self) -> Iterator[str]:
        """Puts each bug back in turn, and yields its commit."""
        for commit in self.call("git", "log", "--no-merges", "-i", "--grep=fix", "--format=%h", "--", self.source).split():
            self.reset()
            if self.call("git", "show", "--format=", "--name-only", commit, "--", "tests"):
                patch = self.call("git", "show", "--format=", commit, "--", self.source)
                self.call("git", "apply", "--reverse", given=patch, check=False)
                if self.call("git", "diff", "--name-only"):
                    yield commit

    def testmon_order(self, commit: str) -> list[str]:
        kept = self.out / f"{commit}.testmon.txt"
        if not kept.exists():
            shutil.copy(self.out / "today.testmon", self.clone / ".testmondata")
            kept.write_text(self.pytest("--testmon", "--testmon-forceselect", "--collect-only"))
        self.call("git", "clean", "-fdx")
        return node_ids(kept)

    def rank(self, history: Path, *options: str | Path) -> list[dict[str, str]]:
        inputs: list[str | Path] = ["--history", history, "--tests", self.out / "list.txt", "--base", "HEAD"]
        plan = json.loads(self.call(self.program, "rank", "--json", *inputs, *options))
        return [ranked["test"] for ranked in plan["selected"]]

    def new_history(self, kind: str, commit: str) -> Path:
        history = self.out / f"{kind}-{self.out.name}" / f"{commit}.db"
        history.unlink(missing_ok=True)
        self.call(self.program, "record", self.out / "today.xml", "--history", history)
        return history


def node_ids(path: Path) -> list[str]:
    return [line for line in path.read_text().splitlines() if "::" in line]


def failures(report: Path) -> set[str]:
    cases = ElementTree.parse(report).iter("testcase")
    return {f"{case.get('classname')}#{case.get('name')}" for case in cases if {"failure", "error"} & {it.tag for it in case}}


def compare(project: Project, commit: str) -> list[int] | None:
    """The figures of one bug, or None if no test shows it or the suite does not load with it."""
    report = project.out / f"{commit}.xml"
    if not report.exists():
        project.pytest(f"--junitxml={report}")
    failed = failures(report) - failures(project.out / "today.xml")
    if not failed or any(test.startswith("#") for test in failed):
        return None
    testmon = project.testmon_order(commit)
    covered, plain = project.new_history("covered", commit), project.new_history("plain", commit)
    coverage = ["--coverage", str(project.out / "today.coverage")]
    kept = [test["selector"] for test in project.rank(covered, *coverage, "--changed-only")]
    order, without_coverage = project.rank(covered, *coverage), project.rank(plain)
    nodes = {test["selector"] for test in order if test["id"] in failed}
    for history in covered, plain:
        project.call(project.program, "record", report, "--history", history)

    def first(tests: list[str]) -> int:
        """An order that misses the bug counts as the whole suite."""
        return next((place for place, test in enumerate(tests, 1) if test in nodes), len(order))

    ours = [first([test["selector"] for test in tests]) for tests in (order, without_coverage)]
    firsts = [*ours, first(testmon), first(node_ids(project.out / "list.txt"))]
    return [len(nodes), *firsts, len(kept), len(nodes - set(kept)), len(testmon), len(nodes - set(testmon))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("source", help="the package's folder, such as src/click")
    parser.add_argument("out", type=Path)
    parser.add_argument("--bugs", type=int, default=10)
    parser.add_argument("--program", default="test-order")
    arguments = parser.parse_args()
    program = shutil.which(arguments.program) or sys.exit(f"there is no {arguments.program}")
    project = Project(arguments.out.resolve(), arguments.source, os.path.abspath(program))
    if not project.clone.exists():
        subprocess.run(["git", "clone", "--quiet", arguments.repository, project.clone], check=True)
    if not (project.out / "list.txt").exists():
        project.measure()

    print("| Fix undone | Failures | First: ours | Without coverage | testmon | pytest | Kept: ours | Missed | Kept: testmon | Missed |")
    rows: list[list[int]] = []
    for commit in project.bugs():
        if row := compare(project, commit):
            rows.append(row)
            print("|", " | ".join(map(str, [commit, *row])), "|", flush=True)
        if len(rows) == arguments.bugs:
            break
    print("| Median |", " | ".join(f"{median(column):g}" for column in zip(*rows, strict=True)), "|")


if __name__ == "__main__":
    main()
