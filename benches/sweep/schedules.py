"""The jobs of impact-run."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from measure import Case

Needs = list[list[int]]

PROJECT = """
[stages.build]
command = "make -C {{source}} PREFIX={{prefix}}"
[stages.test]
command = "{{prefix}}/bin/{{name}}"
"""


def graph(count: int, each: int, reach: int) -> Needs:
    """Each node needs a few of the `reach` nodes before it."""
    rng = random.Random(count)
    return [rng.sample(range(max(0, node - reach), node), min(node, each)) for node in range(count)]


def graph_files(needs: Needs) -> Iterator[tuple[str, str]]:
    nodes = [(f"c{node}", [f"c{other}" for other in others]) for node, others in enumerate(needs)]
    link = {"deptypes": ["build", "link"]}
    specs = {n: {"name": n, "version": "1.0", "dependencies": [{"hash": o, "parameters": link} for o in os]} for n, os in nodes}
    yield "Spack", json.dumps({"concrete_specs": specs})
    conan = {n[1:]: {"ref": f"{n}/1.0", "dependencies": {o[1:]: {"direct": True, "require": f"{o}/[^1]"} for o in os}} for n, os in nodes}
    yield "Conan", json.dumps({"graph": {"nodes": conan}})
    lines = [f'"{n}" [ label = "{n}", shape = egg ];' for n, _ in nodes] + [f'"{n}" -> "{o}"' for n, os in nodes for o in os]
    yield "CMake", "\n".join(["digraph {", *lines, "}"])
    packages = [{"id": n, "name": n, "version": "1.0.0", "dependencies": [{"name": o, "req": "^1"} for o in os]} for n, os in nodes]
    resolved = [{"id": n, "deps": [{"pkg": o, "dep_kinds": [{"kind": None}]} for o in os]} for n, os in nodes]
    yield "Cargo", json.dumps({"workspace_members": [], "packages": packages, "resolve": {"nodes": resolved}})
    components = "".join(f'<component bom-ref="{n}"><name>{n}</name></component>' for n, _ in nodes)
    edges = "".join(f'<dependency ref="{n}">' + "".join(f'<dependency ref="{o}"/>' for o in os) + "</dependency>" for n, os in nodes)
    yield "CycloneDX XML", f"<bom><components>{components}</components><dependencies>{edges}</dependencies></bom>"
    bom = {"components": [{"bom-ref": n, "name": n} for n, _ in nodes], "dependencies": [{"ref": n, "dependsOn": os} for n, os in nodes]}
    yield "CycloneDX JSON", json.dumps({"bomFormat": "CycloneDX", **bom})


def impacts(folder: Path, count: int) -> Iterator[Case]:
    size, impact = f"{count:,} nodes", ["impact-run", "impact", "graph", "--changed", "c0"]
    for name, text in graph_files(graph(count, 10, count)):
        (folder / "graph").write_text(text)
        yield Case(f"Impact, {name}", size, [*impact, "--json"])
    yield Case("Impact with its page, DOT and JSON", size, [*impact, "--out", "impact"])
    yield Case("Impact, `--depth 2`", size, [*impact, "--depth", 2, "--json"])
    yield Case("Impact, `--since`", size, [*impact, "--since", "graph", "--json"])


def tasks(folder: Path, job: str, count: int, amounts: int = 0) -> Case:
    rng = random.Random(count)
    listed = [
        {"id": f"t{task}", "needs": [f"t{other}" for other in others], "duration": rng.randint(1, 100), "command": "true"}
        | ({"uses": {"memory": rng.randint(1, amounts)}} if amounts else {})
        for task, others in enumerate(graph(count, 3, count))
    ]
    (folder / "tasks.json").write_text(json.dumps({"tasks": listed, "capacity": {"memory": 4 * amounts}}))
    return Case(job, f"{count:,} tasks", ["impact-run", "plan", "tasks.json", "--workers", 16, "--json"])


def runs(folder: Path, count: int) -> Iterator[Case]:
    size = tasks(folder, "", count).size
    run = ["impact-run", "run", "tasks.json", "--workers", "2", "--out", "runs/one"]
    yield Case("Run, with reports", size, [*run, "--fresh"])
    yield Case("Resume a finished run", size, run)
    yield Case("Reports from the journal", size, ["impact-run", "report", "runs/one"])


def projects(folder: Path, count: int) -> Iterator[Case]:
    """A deep project. Only its last tenth refuses version 2 of `c0`."""
    for node, others in enumerate(graph(count, 3, 6)):
        wanted = {other: "*" for other in others} | ({0: "1"} if node == count * 9 // 10 else {})
        needs = "".join(f'dependencies.c{other} = "{versions}"\n' for other, versions in wanted.items())
        (folder / f"project/c{node}").mkdir(parents=True, exist_ok=True)
        (folder / f"project/c{node}/component.toml").write_text(f'name = "c{node}"\nversion = "1"\n{needs}')
    (folder / "project/c0/2.component.toml").write_text('name = "c0"\nversion = "2"')
    (folder / "project/project.toml").write_text(PROJECT)
    size = f"{count:,} components"
    yield Case("Gather and save an index", size, ["impact-run", "index", "project", "--out", "index.json"])
    yield Case("Load it and resolve", size, ["impact-run", "resolve", "index.json", f"c{count - 1}"])
    yield Case("A version that a tenth refuse", size, ["impact-run", "impact", "project", "--changed", "c0@2"])
    yield Case("A project's plan", size, ["impact-run", "plan", "project", "--workers", 16])


def baselines(folder: Path, count: int) -> Iterator[Case]:
    rng = random.Random(count)
    rows = [[rng.random() for _ in range(5)] for _ in range(1000)]
    for name, factor in [("expected", 1.0), ("found", 1 + 1e-9)]:
        block = "".join(" ".join(f"{value * factor:.12e}" for value in row) + "\n" for row in rows)
        (folder / name).write_text(block * (count // 1000))
    size = f"{count:,} lines"
    yield Case("Compare exactly", size, ["impact-run", "compare", "expected", "expected"])
    yield Case("Compare with a tolerance", size, ["impact-run", "compare", "found", "expected", "--relative", "1e-6"])


def cases(folder: Path, scale: float) -> Iterator[Case]:
    count = round(10_000 * scale)
    yield from impacts(folder, count)
    yield tasks(folder, "Plan, every amount different", count, amounts=1_000_000)
    yield tasks(folder, "Plan", count)
    yield Case("GitLab pipeline", f"{count:,} tasks", ["impact-run", "gitlab", "tasks.json"])
    yield from runs(folder, count // 10)
    yield from projects(folder, max(10, count // 50))
    yield from baselines(folder, count * 10)
