"""Kinto in memory, with three accounts. Settings are lines of its configuration."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from servers import call, free_port, home, listening

USERS, PASSWORD = ["alice", "bob", "carol"], "fixture-Pa55word"
KINTO_INI = """[app:main]
use = egg:kinto
kinto.storage_backend = kinto.core.storage.memory
kinto.cache_backend = kinto.core.cache.memory
kinto.permission_backend = kinto.core.permission.memory
kinto.includes = kinto.plugins.accounts
kinto.userid_hmac_secret = fixture
kinto.account_cache_ttl_seconds = 3600
kinto.account_create_principals = system.Everyone
kinto.bucket_create_principals = system.Authenticated
multiauth.policies = account
multiauth.policy.account.use = kinto.plugins.accounts.AccountsPolicy
{settings}
[server:main]
use = egg:waitress#main
host = 127.0.0.1
port = %(http_port)s
"""


@contextlib.contextmanager
def start(installed: Path, settings: str = "") -> Iterator[str]:
    port = free_port()
    with home() as options:
        Path(options["cwd"], "app.ini").write_text(KINTO_INI.format(settings=settings))
        with listening([installed / "venv/bin/kinto", "start", "--ini", "app.ini", "--port", port], port, **options) as base:
            for user in USERS:
                call("PUT", f"{base}/v1/accounts/{user}", {"data": {"password": PASSWORD}})
            yield base
