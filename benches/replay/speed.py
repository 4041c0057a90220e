"""Times 5,000 checked requests to nginx on one connection: suite-run, k6, newman, and wrk as the limit.

Usage: speed.py PROGRAMS. Needs nginx, k6, newman and wrk on PATH.
"""

import json
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from servers import free_port, listening, run

REQUESTS = 5000
NGINX = """daemon off; pid nginx.pid; error_log stderr; events {}
http { access_log off; keepalive_requests 1000000; default_type application/json; client_body_temp_path .; server { listen 127.0.0.1:%d;
  location = /orders { return 201 '{"id":"$request_id","item":"tea","count":2,"tags":["a","b"]}'; }
  location ~ ^/orders/(.+) { return 200 '{"id":"$1","item":"tea","count":2,"tags":["a","b"]}'; } } }"""


def recording() -> str:
    """Sessions that each create and read ten orders, as JSON lines."""
    rng, lines, kind = random.Random(1), [], {"Content-Type": "application/json"}
    for number in range(REQUESTS // 2):
        order = {"id": f"{rng.getrandbits(128):032x}", "item": "tea", "count": 2, "tags": ["a", "b"]}
        both = {"session": f"s{number // 10}", "request_headers": kind, "response_headers": kind, "response_body": order}
        lines.append(json.dumps({**both, "method": "POST", "url": "/orders", "body": {"item": "tea", "count": 2}, "status": 201}))
        lines.append(json.dumps({**both, "method": "GET", "url": f"/orders/{order['id']}", "status": 200}))
    return "\n".join(lines)


def seconds(argv: list[object], rounds: int) -> float:
    """The quickest of some runs, from the program's start to its end."""
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        run(argv)
        times.append(time.perf_counter() - started)
    return min(times)


def main() -> None:
    programs, port = Path(sys.argv[1]).resolve(), free_port()
    with TemporaryDirectory() as folder:
        out = Path(folder, "out")
        Path(folder, "log.jsonl").write_text(recording())
        Path(folder, "nginx.conf").write_text(NGINX % port)
        run([programs / "postman-suite", Path(folder, "log.jsonl"), "--out", out])
        with listening(["nginx", "-p", folder, "-c", "nginx.conf"], port) as base:
            script = Path(__file__).with_name("orders.k6.mjs")
            wire = subprocess.check_output(["wrk", "-t1", "-c1", "-d2", f"{base}/orders/1"], text=True)
            times = {
                "suite-run": seconds([programs / "suite-run", out / "suite", "--base-url", base], 5),
                "k6": seconds(["k6", "run", "-q", "--no-usage-report", "--address", f"127.0.0.1:{free_port()}", "-e", f"BASE={base}", script], 5),
                "newman": seconds(["newman", "run", out / "collection.json", "--env-var", f"baseUrl={base}", "--silent"], 1),
                "wrk, without checks": REQUESTS / float(re.findall(r"Requests/sec: +([\d.]+)", wire)[0]),
            }
    for name, taken in times.items():
        print(f"{name}: {taken:.2f} s, {taken / times['suite-run']:.1f} times suite-run's")


if __name__ == "__main__":
    main()
