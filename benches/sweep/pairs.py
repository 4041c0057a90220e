"""idau-cases and idau-code. It needs javac."""

import json
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import Case

VERBS = {"post": "C", "get": "R", "put": "U", "delete": "D"}


def cases(folder: Path, scale: float) -> Iterator[Case]:
    yield from matrices(folder, max(8, int(400 * scale)))
    yield from bytecode(folder, int(300 * scale))


def matrices(folder: Path, count: int) -> Iterator[Case]:
    """Each task does one thing to its own store, and reads two others."""
    draw, stores = random.Random(1), [f"item{number}s" for number in range(count // 4)]
    tasks = [(f"{verb}_{store}", verb, store, draw.sample(stores, 2)) for store in stores for verb in VERBS]
    cells = {name: dict.fromkeys(read, "R") | {store: VERBS[verb]} for name, verb, store, read in tasks}
    statements = {"post": "INSERT INTO {} SELECT *", "get": "SELECT * FROM {} UNION SELECT *", "put": "UPDATE {} SET a = 1", "delete": "DELETE {}"}
    sql = {name: f"{statements[verb].format(store)} FROM {a} JOIN {b} USING (id)" for name, verb, store, (a, b) in tasks}
    paths = {f"/{store}{item}": dict.fromkeys(verbs, {"summary": store}) for store in stores for item, verbs in (("", ["post"]), ("/{id}", list(VERBS)[1:]))}
    resources: dict[str, object] = {}
    routes = tasks[: max(4, count // 10)]  # A stack holds at most 500 resources.
    for name, verb, store, read in routes:
        resources[store] = {"Type": "AWS::Serverless::SimpleTable"}
        policies = [{"DynamoDBCrudPolicy": {"TableName": {"Ref": table}}} for table in (store, *read)]
        events = {"Call": {"Type": "Api", "Properties": {"Method": verb, "Path": f"/{store}"}}}
        resources[name] = {"Type": "AWS::Serverless::Function", "Properties": {"Policies": policies, "Events": events}}
    grid = [",".join([name, *(row.get(store, "") for store in stores)]) for name, row in cells.items()]
    for job, file, lines in [
        ("A list", "list.csv", ["task,store,operations", *(f"{t},{s},{op}" for t, row in cells.items() for s, op in row.items())]),
        ("A grid", "grid.csv", [",".join(["task", *stores]), *grid]),
        ("OpenAPI in YAML", "api.yaml", ["openapi: 3.0.0", "paths:", *(f"  {path}: {json.dumps(item)}" for path, item in paths.items())]),
        ("A SAM template", "sam.json", [json.dumps({"Resources": resources})]),
        ("sqlc queries", "queries.sql", [f"-- name: {name}\n{text};" for name, text in sql.items()]),
        ("A MyBatis mapper", "mapper.xml", ["<mapper>", *(f'<select id="{name}">{text}</select>' for name, text in sql.items()), "</mapper>"]),
    ]:
        (folder / file).write_text("\n".join(lines))
        yield Case(job, f"{len(routes if 'SAM' in job else tasks):,} tasks", ["idau-cases", file])
    (folder / "tests.csv").write_text("\n".join(",".join(draw.sample(list(cells), 8)) for _ in tasks))
    for job, arguments in {
        "Against an earlier matrix and tests": "--before queries.sql --tests tests.csv",
        "Every case and sequence, as JSON": "--json",
        "Every case as a page, a workbook and CSV": "--out out",
    }.items():
        yield Case(job, f"{count:,} tasks", ["idau-cases", "list.csv", *arguments.split()])


def bytecode(folder: Path, count: int) -> Iterator[Case]:
    draw = random.Random(2)

    def method(number: int) -> str:
        loop = "for (int i = 0; i < n; i++) if (i % 3 > sum) sum += a; else b = sum;" * draw.randrange(4)
        call = f"new C{draw.randrange(count)}().m{draw.randrange(10)}(sum)"
        return f"int m{number}(int n) {{ int sum = b; {loop} try {{ a = {call}; }} catch (Error e) {{ a = n; }} return a; }}\n"

    source = "".join(f"class C{number} {{ int a, b;\n{''.join(map(method, range(10)))}}}\n" for number in range(count))
    (folder / "All.java").write_text(source)
    subprocess.run("javac -g -d classes All.java && jar cf a.jar -C classes .", shell=True, cwd=folder, check=True)
    for job, arguments in {
        "Count a jar": "a.jar",
        "Count a folder of classes": "classes",
        "Draw a method": "a.jar --method C0.m0 --html method.html",
        "Compare two jars, and write the matrix": "a.jar --old a.jar --matrix matrix.csv",
        "A tenth of the methods changed, as JSON": "a.jar --changed m0 --depth 0 --json",
        "Graph metrics": "a.jar --features features.csv",
    }.items():
        yield Case(job, f"{10 * count:,} methods", ["idau-code", *arguments.split()])
