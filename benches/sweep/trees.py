"""stream-learn and test-order."""

import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

from measure import Case

COLORS = [f"c{number}" for number in range(8)]
RUNS = 20


def write(path: Path, *parts: Iterable[str]) -> None:
    with path.open("w") as file:
        for part in parts:
            file.writelines(f"{line}\n" for line in part)


def cases(folder: Path, scale: float) -> Iterator[Case]:
    yield from learning(folder, int(50_000 * scale))
    yield from ordering(folder, int(5_000 * scale))


def learning(folder: Path, count: int) -> Iterator[Case]:
    draw = random.Random(1)

    def row() -> str:
        x, color = [draw.random() for _ in range(8)], draw.choice(COLORS)
        is_high = x[0] + x[1] * x[2] + 0.3 * (color < "c3") + draw.gauss(0, 0.1) > 0.9
        return ",".join([*(f"{value:.4f}" for value in x), color, "high" if is_high else "low"])

    rows, names = [row() for _ in range(count)], [f"x{column}" for column in range(8)]
    write(folder / "a.csv", [",".join([*names, "color", "class"])], rows)
    declared = [f"@attribute {name} real" for name in names]
    declared += [f"@attribute color {{{','.join(COLORS)}}}", "@attribute class {low,high}", "@data"]
    write(folder / "a.arff", declared, rows)
    write(folder / "short.csv", [",".join([*names, "color", "class"])], rows[: count // 10])
    for job, arguments in {
        "Tree from CSV, with rules and DOT": "a.csv --rules rules.txt --dot tree.dot",
        "Adaptive tree from ARFF": "a.arff --learner adaptive-tree",
        "Forest, saved": "a.csv --learner forest --save model.json",
        "Network": "a.csv --learner network",
    }.items():
        yield Case(job, f"{count:,} rows", ["stream-learn", *arguments.split()])
    for job, arguments in {"Forest, loaded": "--load model.json", "SVM": "--learner svm", "kNN": "--learner knn"}.items():
        yield Case(job, f"{count // 10:,} rows", ["stream-learn", "short.csv", *arguments.split()])


def ordering(folder: Path, count: int) -> Iterator[Case]:
    draw = random.Random(2)
    tests = [(f"shop.m{test // 500}.test_part{test // 20}", f"test_case{test}") for test in range(count)]
    rates = [draw.choice([0.001] * 30 + [0.2]) for _ in tests]

    def run() -> Iterator[tuple[str, str, bool]]:
        return ((module, name, draw.random() < rate) for (module, name), rate in zip(tests, rates))

    past = (f"{n},{m}#{t},{'failed' if bad else 'passed'},{draw.random():.3f}" for n in range(RUNS) for m, t, bad in run())
    write(folder / "past.csv", ["run,test,result,seconds"], past)
    junit = (f'<testcase classname="{m}" name="{t}" time="0.2">{"<failure/>" * bad}</testcase>' for m, t, bad in run())
    write(folder / "junit.xml", ["<testsuite>"], junit, ["</testsuite>"])
    testng = (f'<class name="{m}"><test-method name="{t}" status="{"FAIL" if bad else "PASS"}"/></class>' for m, t, bad in run())
    write(folder / "testng.xml", ["<testng-results>"], testng, ["</testng-results>"])
    trx = (f'<UnitTestResult testName="{m}#{t}" outcome="{"Failed" if bad else "Passed"}"/>' for m, t, bad in run())
    write(folder / "run.trx", ["<TestRun>"], trx, ["</TestRun>"])
    write(folder / "pytest.txt", (f"{module.replace('.', '/')}.py::{name}" for module, name in tests))
    (folder / "ctest.json").write_text(json.dumps({"tests": [{"name": "#".join(test)} for test in tests]}))
    sources = [f"src/part{number}/index.py" for number in range(count // 5)]
    covered = (f"TN:{t}\n" + "".join(f"SF:{s}\nDA:1,1\nDA:2,0\nend_of_record\n" for s in draw.sample(sources, 5)) for _, t in tests)
    write(folder / "cover.info", covered)
    write(folder / "log.txt", (f"3\t1\t{draw.choice(sources)}" for _ in tests))
    write(folder / "changed.txt", draw.sample(sources, 5))

    for stale in "h.db", "list.xlsx":
        (folder / stale).unlink(missing_ok=True)
    for job, arguments in {
        f"Import {RUNS} runs": "import past.csv",
        "Record JUnit": "record junit.xml",
        "Record TestNG": "record testng.xml",
        "Record TRX": "record run.trx",
        "Rank for pytest": "rank --tests pytest.txt --budget 5m --pytest order.txt",
        "Rank for the other runners, as JSON": "rank --tests ctest.json --nextest a.toml --testng b.txt --ctest build --json",
        "Rank with coverage and changes": "rank --coverage cover.info --git-log log.txt --changed changed.txt --plan plan.csv",
        "Record with a plan": "record junit.xml --tests plan.csv --run planned",
        "Write a checklist": "rank --checklist list.xlsx",
        "Record a checklist": "record list.xlsx",
    }.items():
        yield Case(job, f"{count:,} tests", ["test-order", *arguments.split(), "--history", "h.db"])
    yield Case("Replay, with the page", f"{count:,} tests", ["test-order", "replay", "h.db", "--plot", "replay.html"])
