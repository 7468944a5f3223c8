from types import SimpleNamespace

import pytest

from outlier_app import shells
from outlier_app.reproduce import command_line
from outlier_app.result import run
from outlier_app.settings import Settings


@pytest.fixture
def started_by(monkeypatch):
    def on_windows(*programs):
        parents = [SimpleNamespace(name=lambda name=name: name) for name in programs]
        monkeypatch.setattr(shells, "sys", SimpleNamespace(platform="win32"))
        monkeypatch.setattr(shells.psutil.Process, "parents", lambda _: parents)

    return on_windows


@pytest.mark.parametrize(
    ("word", "cmd", "powershell", "pwsh"),
    [
        (r"C:\data\a.csv", *[r"C:\data\a.csv"] * 3),
        (r"C:\my data\a.csv", r'"C:\my data\a.csv"', *[r"'C:\my data\a.csv'"] * 2),
        ("a>0&b|$c", '"a>0&b|$c"', *["'a>0&b|$c'"] * 2),
        (",", '","', "','", "','"),
        ("%PATH%", '^%"PATH"^%', *["'%PATH%'"] * 2),
        ("d'or d\u2019or", '"d\'or d\u2019or"', *["'d''or d\u2019\u2019or'"] * 2),
        ('k == "a&b"', '"k == ""a&b"""', '\'"k == ""a&b"""\'', "'k == \"a&b\"'"),
        ("a b\\", r'"a b\\"', r"""'"a b\\"'""", r"'a b\'"),
        ("", '""', "'\"\"'", "''"),
    ],
)
def test_a_word_is_quoted_for_each_shell_of_windows(started_by, word, cmd, powershell, pwsh):
    for shell, expected in {"cmd": cmd, "powershell": powershell, "pwsh": pwsh}.items():
        started_by("outlier-app.exe", f"{shell}.exe", "cmd.exe")
        assert shells.script(["run", word]) == f"run {expected}"


def test_the_shown_command_is_for_the_shell_that_started_the_app(started_by):
    result = run("stars", Settings(detector="knn", top="10%")).refine({3: True})
    started_by("CMD.EXE")
    comment, command = command_line(result).splitlines()
    assert comment.startswith("rem This")
    assert '--top "10"^% ' in command
    assert shells.script(["run", "a\ndel b"]).startswith("rem A name holds a line break")
    started_by("explorer.exe")
    assert "--top '10%' " in command_line(result)
