"""Logs of a wide API: 40 resources, random ids, many user agents, and some very long sessions."""

import gzip
import json
import random
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from measure import Case

NOUNS = [f"{a}-{b}s" for a in ("sales", "stock", "hotel", "route", "staff") for b in ("note", "plan", "task", "item", "rule", "team", "file", "card")]
STEPS = [("GET", ""), ("POST", ""), ("GET", "/{}"), ("PATCH", "/{}"), ("GET", "/{}/history"), ("DELETE", "/{}")]
NEXT = [[0, 1, 1], [2, 2, 3], [3, 4, 5, 2], [2, 4], [2, 3], [0]]
START = 1_780_000_000


class Event(NamedTuple):
    second: int
    session: str
    method: str
    path: str
    thing: str
    agent: str

    def time(self, spelling: str = "%Y-%m-%dT%H:%M:%SZ") -> str:
        return time.strftime(spelling, time.gmtime(self.second))


def events(count: int, seed: int = 1) -> list[Event]:
    rng, found = random.Random(seed), list[Event]()
    while len(found) < count:
        second, session, agent = START + len(found) // 20, f"{rng.getrandbits(96):024x}", f"Mozilla/5.0 (Linux; Android 15) Chrome/{rng.randrange(300)}.0"
        step, noun, thing = 0, "", ""
        for _ in range(min(int(4 * rng.paretovariate(1.5)), 500)):
            noun = NOUNS[int(40 * rng.random() ** 3)] if step == 0 else noun
            thing = f"{rng.getrandbits(64):016x}" if step <= 1 else thing
            second += rng.randrange(1, 9)
            found.append(Event(second, session, STEPS[step][0], f"/{noun}{STEPS[step][1].format(thing)}", thing, agent))
            step = rng.choice(NEXT[step])
    return sorted(found[:count])


def record(e: Event) -> str:
    return f'{{"@timestamp":"{e.time()}","session":{{"id":"{e.session}"}},"http":{{"method":"{e.method}","url":"{e.path}","status":200}},"user_agent":"{e.agent}"}}'


def access(e: Event) -> str:
    client = ".".join(str(byte) for byte in bytes.fromhex(e.session[:8]))
    return f'{client} - - [{e.time("%d/%b/%Y:%H:%M:%S")} +0000] "{e.method} {e.path} HTTP/1.1" 200 512 "-" "{e.agent}"'


def span(e: Event) -> str:
    pairs = [("session.id", e.session), ("http.request.method", e.method), ("url.path", e.path)]
    attributes = ",".join(f'{{"key":"{key}","value":{{"stringValue":"{value}"}}}}' for key, value in pairs)
    return f'{{"kind":2,"startTimeUnixNano":"{e.second}000000000","attributes":[{attributes}]}}'


def entry(e: Event) -> str:
    kind = {"name": "Content-Type", "value": "application/json"}
    headers = [kind, {"name": "X-Session-Id", "value": e.session}, {"name": "User-Agent", "value": e.agent}]
    sent = {"title": f"Title {e.second % 89}", "amount": e.second % 1000}
    request = {"method": e.method, "url": f"https://api.example{e.path}", "headers": headers, "postData": {"text": json.dumps(sent) if e.method[0] == "P" else ""}}
    answer = json.dumps({"id": e.thing, **sent, "state": "open", "updated": e.time()})
    return json.dumps({"startedDateTime": e.time(), "request": request, "response": {"status": 200, "headers": [kind], "content": {"text": answer}}})


def trace(e: Event) -> str:
    name = f"{e.method} {e.path.replace(e.thing, 'one')}"
    return f'<event><string key="concept:name" value="{name}"/><date key="time:timestamp" value="{e.time()}"/></event>'


def write(path: Path, log: list[Event], line: Callable[[Event], str], around: str = "{}\n", between: str = "\n") -> Path:
    path.write_text(around.replace("{}", between.join(map(line, log))))
    return path


def har(path: Path, log: list[Event]) -> Path:
    return write(path, log, entry, '{"log":{"entries":[{}]}}', ",")


def reading(folder: Path, scale: float) -> Iterator[Case]:
    log = events(int(100_000 * scale))
    fewer = log[: len(log) // 5]

    def read(name: str, path: Path, events: list[Event]) -> Case:
        return Case(f"Read {name}", f"{len(events):,} events", ["log-traces", path])

    lines = write(folder / "log.jsonl", log, record)
    yield read("JSON lines", lines, log)
    with lines.open("rb") as plain, gzip.open(folder / "log.gz", "wb", compresslevel=1) as packed:
        shutil.copyfileobj(plain, packed)
    yield read("gzipped JSON lines", folder / "log.gz", log)
    yield read("an access log", write(folder / "access.log", log, access), log)
    pattern = r'(?<client>\S+) - - \[(?<time>[^]]+)\] "(?<method>\S+) (?<path>\S+)'
    yield Case("Read by `--pattern`", f"{len(log):,} events", ["log-traces", "access.log", "--pattern", pattern])
    yield read("CSV", write(folder / "log.csv", log, lambda e: f"{e.time()};{e.session};{e.method};{e.path}", "time;session;method;path\n{}\n"), log)
    yield read("an Elasticsearch export", write(folder / "hits.json", fewer, lambda e: f'{{"_source":{record(e)}}}', '{"hits":{"hits":[{}]}}', ","), fewer)
    yield read("OTLP", write(folder / "spans.json", fewer, span, '{"resourceSpans":[{"scopeSpans":[{"spans":[{}]}]}]}', ","), fewer)
    yield read("HAR", har(folder / "log.har", fewer), fewer)
    cases = sorted(fewer, key=lambda e: e.session)
    firsts = {e.session: e for e in reversed(cases)}
    yield read("XES", write(folder / "log.xes", cases, lambda e: "</trace><trace>" * (firsts[e.session] is e) + trace(e), "<log><trace>{}</trace></log>"), cases)
    (folder / "hours").mkdir(exist_ok=True)
    for start in range(0, len(log), 1000):
        write(folder / f"hours/{start:09}.jsonl", log[start : start + 1000], record)
    yield Case("Read a folder", f"{len(log) // 1000:,} files", ["log-traces", "hours"])


def cases(folder: Path, scale: float) -> Iterator[Case]:
    yield from reading(folder, scale)
    size = f"{int(100_000 * scale):,} events"
    yield Case("Save variants and workflow", size, ["log-traces", "log.jsonl", "--out", "set"])
    count = len(json.loads((folder / "set/variants.json").read_text())["variants"])
    yield Case("Load and merge two sets", f"{count:,} variants", ["log-traces", "--merge", "set/variants.json", "set/variants.json"])
    yield Case("Cluster", f"{count:,} variants", ["log-traces", "--merge", "set/variants.json", "--clusters", "auto"])

    har(folder / "tests.har", events(max(100, int(1000 * scale)), seed=2))
    measure = ["usage-coverage", "--usage", "log.jsonl", "--tests", "tests.har", "--out", "coverage"]
    yield Case("Coverage, report and tests", size, measure)
    yield Case("The same, `--since` and `--target`", size, [*measure, "--since", "coverage/coverage.json", "--target", "similar_sessions=0.8"])

    requests = int(5000 * scale)
    yield Case("Postman suite", f"{requests:,} requests", ["postman-suite", har(folder / "suite.har", events(requests)), "--out", "suite"])
    ids = [f"{random.Random(number).getrandbits(64):016x}" for number in range(requests)]
    bulk = [{"session": "a", "method": "POST", "url": "/imports", "body": {}, "status": 201, "response": {"ids": ids, "names": dict.fromkeys(ids, "new")}}]
    bulk.append({"session": "a", "method": "POST", "url": "/archive", "body": {"ids": ids}, "status": 200, "response": {"ids": ids}})
    (folder / "bulk.jsonl").write_text("".join(json.dumps(line) + "\n" for line in bulk))
    yield Case("Postman suite, one large body", f"{requests:,} ids", ["postman-suite", "bulk.jsonl", "--session", "session", "--out", "bulk"])
