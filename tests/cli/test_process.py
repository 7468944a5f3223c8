"""The installed command, with real pipes, signals and a terminal."""

import os
import pty
import re
import signal
import subprocess
import sys
import sysconfig
import termios
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

import pandas as pd
import pytest

from outlier_app.batch.stream import Stream
from outlier_app.cli.console import long_work

COMMAND = Path(sysconfig.get_path("scripts")) / "outlier-app"


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 120))
    environment = {**os.environ, "COLUMNS": "120"}
    with subprocess.Popen([COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux reports that the other end has closed
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    return shown.decode()


def test_help_imports_nothing_slow():
    code = "import sys, outlier_app.cli as c; c.run(['score', '-h']); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "--fit-rows" in words
    assert not {"numpy", "pandas", "dash"} & set(words)


def test_a_terminal_gets_progress_and_the_top_rows_without_the_files_control_codes(claims):
    claims.loc[17, "claim_id"] = "a\x1b[2J\x9b1m\u202eb"
    claims.rename(columns={"amount": "sum\x1b]0;x\x07"}).to_csv("claims.csv", index=False)
    shown = on_a_terminal("score", "claims.csv", "-d", "iforest", "--top", "1", "--ignore", "fraud")
    lines = [line.rpartition("\r")[2] for line in shown.split("\r\n")]
    table = lines[next(at for at, line in enumerate(lines) if line.startswith("rank")) :]
    assert table[1].split()[:2] == ["1", "18"]
    assert r"sum\x1b]0;x\x07" in table[0]
    assert [" * " in line for line in table if re.match(r"\d+ +\d", line)] == [True] + [False] * 9
    assert "Fitting" in shown
    assert not set("\x1b\x9b\x07\u202e") & set(shown)


def test_standard_input_and_a_reader_that_stops_early(claims):
    rows = pd.concat([claims] * 100).to_csv(index=False).encode()
    command = [COMMAND, "score", "-", "-d", "iforest", "--top", "0"]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        process.stdin.write(rows)
        process.stdin.close()
        assert process.stdout.readline().startswith(b"claim_id,amount,days,fraud,outlier_score")
        process.stdout.close()
        messages = process.stderr.read().decode()
    assert process.returncode == 0
    assert "Error" not in messages


@pytest.mark.parametrize("output", ["old.csv", "new.parquet", "folder/"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interruption_leaves_no_partial_file(cli, monkeypatch, output, stop):
    def yield_and_stop(*given, exports=Stream._exports, **named):
        yield next(exports(*given, **named))
        signal.raise_signal(stop)

    Path("old.csv").write_text("as it was")
    monkeypatch.setattr(Stream, "_exports", yield_and_stop)
    assert cli(f"score claims.csv -d iforest --fit-rows 50 -o {output}").status == 130
    assert {path.name for path in Path().rglob("*") if path.is_file()} == {"claims.csv", "old.csv"}
    assert Path("old.csv").read_text() == "as it was"


def test_a_second_hangup_does_not_cut_the_clearing_up_short_and_nohup_holds():
    with long_work(), pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGHUP)
    with long_work():
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGHUP)
        assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    earlier = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with long_work():
            assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    finally:
        signal.signal(signal.SIGHUP, earlier)


@pytest.mark.parametrize("flags", [["-E"], ["-u"]], ids=["buffered", "unbuffered"])
def test_a_full_disk_gives_one_line_and_leaves_no_file(claims, flags):
    """One process for all formats: what a writer prints as it is collected shows only there."""
    pd.concat([claims] * 50).assign(days=range(5000)).to_csv("claims.csv", index=False)
    outputs = ["out.csv", "out.csv.gz", "out.parquet", "out.xlsx", "-"]
    code = f"""
import resource, sys
from outlier_app.cli import run
score = ["score", "claims.csv", "-d", "mahalanobis", "-o"]
run([*score, "whole.csv"])
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
print("Full", file=sys.stderr)
sys.exit(min([run([*score, output]) for output in {outputs}]))
"""
    with Path("piped").open("wb") as piped:
        done = subprocess.run(
            [sys.executable, *flags, "-c", code], stdout=piped, stderr=PIPE, text=True
        )
    before, after = (part.splitlines() for part in done.stderr.split("Full\n"))
    assert [line for line in after if line not in before] == [
        f"Error: Cannot write {name}: file too large." for name in [*outputs[:-1], "the output"]
    ]
    assert done.returncode == 2
    assert {path.name for path in Path().iterdir()} == {"claims.csv", "whole.csv", "piped"}
