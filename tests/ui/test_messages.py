"""No page message names a terminal option."""

import ast
import re
from pathlib import Path

import pytest

import outlier_app as oa
from outlier_app.errors import InputError
from outlier_app.read.limits import MAX_ROWS, check_rows
from outlier_app.ui.messages import for_page
from tests.ui.asking import new_update

OPTION = re.compile(r"\s--[a-z]")


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("day,n\n03/01/2024,1\n01/02/2024,5\n07/03/2024,2", "with “Day first” or “Month first”."),
        ("a;b\n1,500;x\n2,250;y\n1,125;z", "with “Comma: 1,5” or “Point: 1.5”."),
    ],
)
def test_an_ambiguous_file_names_the_buttons_that_settle_it(app, tmp_path, text, ending):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=OPTION.pattern) as raised:
        oa.analyze(tmp_path / "a.csv")
    (update := new_update(app)).report(raised.value)
    assert update.reply.error.endswith(ending)
    assert all(f"“{label}”" in update.reply.error for label, _ in update.reply.remedies)


def test_what_only_the_terminal_can_do_is_said_without_its_option():
    with pytest.raises(InputError) as raised:
        check_rows(MAX_ROWS + 1, "a.csv")
    assert "fit on a sample in the terminal, which streams" in for_page(str(raised.value))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Choose one with --sheet NAME.", "Choose one with the “Sheet” setting."),
        (
            "Fix --separator or --header-row.",
            "Fix the “Separator” setting or the “Header row” setting.",
        ),
        ("No column ' --sheet' in a --seed.csv", "No column ' --sheet' in a --seed.csv"),
    ],
)
def test_an_option_becomes_its_control_and_the_users_text_stays(message, expected):
    assert for_page(message) == expected


def test_every_option_that_the_reader_names_is_reworded():
    files = (Path(oa.__file__).parent / "read").rglob("*.py")
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8"))))
    texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
    naming = list(filter(OPTION.search, texts))
    assert len(naming) > 5
    assert not list(filter(OPTION.search, map(for_page, naming)))
