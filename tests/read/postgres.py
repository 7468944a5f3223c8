"""A PostgreSQL server for the tests. As a script, it fails if none is installed."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

USER, PASSWORD = "analyst", "s3cr@t/pa:ss"


def programs():
    found = [
        *Path(__file__).parents[2].glob(".venv/postgres/bin/initdb"),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True),
        *filter(None, [shutil.which("initdb")]),
    ]
    return Path(found[0]).parent if found else None


@contextmanager
def running():
    """Yields its port. It listens on loopback only, and asks for the password."""
    folder = programs()
    assert folder, "No PostgreSQL is installed: run `make postgres`."
    account = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with TemporaryDirectory() as home, socket.socket() as probe:

        def run(program, *arguments):
            words = [folder / program, "-D", "data", *arguments]
            subprocess.run(words, cwd=home, user=account, check=True, stdout=subprocess.DEVNULL)

        Path(home, "password").write_text(PASSWORD)
        for path in (home, Path(home, "password")) if account else ():
            shutil.chown(path, account)
        options = "--auth=scram-sha-256 --pwfile=password --no-sync --locale=C --encoding=UTF8"
        run("initdb", "-U", USER, *options.split())
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "-w", "start")
        try:
            yield port
        finally:
            run("pg_ctl", "-m", "immediate", "-w", "stop")


if __name__ == "__main__":
    sys.exit(programs() is None)
