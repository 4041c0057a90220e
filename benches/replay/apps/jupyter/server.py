"""Jupyter Server on an empty folder, with a password and no terminals. Settings are its flags."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from servers import free_port, home, listening

PASSWORD = "fixture-Pa55word"


@contextlib.contextmanager
def start(installed: Path, settings: str = "") -> Iterator[str]:
    port = free_port()
    with home() as options:
        Path(options["cwd"], "files").mkdir()
        argv = [
            installed / "venv/bin/jupyter-server", "--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0",
            "--ServerApp.root_dir=files", f"--IdentityProvider.token={PASSWORD}",
            "--FileContentsManager.delete_to_trash=False", "--ServerApp.terminals_enabled=False",
            *(["--allow-root"] if os.geteuid() == 0 else []), *settings.split(),
        ]  # fmt: skip
        with listening(argv, port, **options) as base:
            yield base
