"""The page in Chromium, against a real server: how soon it starts, and how soon it answers.

python -m benchmarks.page [--size 1] [--sections first start gestures features] [--keep FOLDER]

A start is timed from the command. A gesture is timed in the browser, from its last input event to
the end of the last frame that changed its answer, and of the last that changed anything.
"""

import argparse
import compileall
import os
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from playwright.sync_api import Browser, sync_playwright

from tests.browser.conftest import BROWSERS, QUIET
from tests.browser.running import Server, Tab

from .common import format_seconds, print_table, seconds
from .whole_jobs import ROOT, SHAPES, scaled

SMALL_ROWS = 1_000
REPEATS = 4
PATIENCE_MILLISECONDS = 40_000
REST_MILLISECONDS = 250  # between gestures

FIRST_ROWS = "#ranking .ag-row:is([row-index='0'], [row-index='1'], [row-index='2'])"
REASON = "#why-title b, #sentences, #record"
RING = "#plot .scatterlayer .trace:has(.point:only-child) .point"
VERDICTS = "#ranking .mark[aria-pressed=true]"
PARTS = "#headline, #narrowing, #marking, #why-title, #why > *, #sorted, #column-list, #incidents"
EVERYTHING = f"{PARTS}, {FIRST_ROWS}, {RING}, {VERDICTS}, #plot .xaxislayer-above, .compare"

# Each frame looks at the watched elements. A task that it posts runs once it is painted.
WATCH = """(selectors) => {
    const look = (selector) => [...document.querySelectorAll(selector)]
        .filter((each) => each.checkVisibility())
        .map((each) => `${each.textContent} ${each.getAttribute("transform")}`).join();
    const seen = selectors.map(look);
    const watch = (window.watch = {input: null, painted: selectors.map(() => null)});
    const note = (event) => (watch.input = event.timeStamp);
    for (const type of ["pointerup", "keydown", "input"]) addEventListener(type, note, true);
    function frame() {
        const changed = selectors.map((each, at) => seen[at] !== (seen[at] = look(each)));
        scheduler.postTask(() => painted(changed), {priority: "user-blocking"});
    }
    function painted(changes) {
        changes.forEach((changed, at) => changed && (watch.painted[at] = performance.now()));
        if (window.watch === watch) requestAnimationFrame(frame);
    }
    requestAnimationFrame(frame);
}"""
# By the clock that Python reads too.
FIRST_PAINTS = """(() => {
    const now = () => (performance.timeOrigin + performance.now()) / 1000;
    const shown = (selector) => document.querySelector(selector)?.checkVisibility();
    const plotted = () => shown(":is(#plot, #sorted) .point")
        && shown("#ranking [col-id=row].ag-cell") && (!shown("#plot") || shown("#plot .point"));
    const paints = (window.paints = {});
    const timer = setInterval(() => {
        if (shown("header")) requestAnimationFrame(() => (paints.page ??= now()));
        if (!plotted()) return;
        clearInterval(timer);
        requestAnimationFrame(() => setTimeout(() => (paints.plot = now())));
    }, 20);
})()"""


class Bench:
    def __init__(self, browser: Browser, folder: Path, size: float) -> None:
        self.browser, self.folder, self.size = browser, folder, size

    def table(self, shape: str, small: bool = False) -> Path:
        make, rows = SHAPES[shape]
        rows = SMALL_ROWS if small else scaled(rows, self.size)
        if not (path := self.folder / f"{shape}-{rows}.csv").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            make(rows).to_csv(path, index=False)
        return path

    @contextmanager
    def opened(self, file: Path | None, query: str = "") -> Iterator[tuple[Tab, list[float]]]:
        """With no review yet. Also the seconds to the address, the page and the first plot."""
        tab = Tab(self.browser, "")
        tab.page.set_default_timeout(PATIENCE_MILLISECONDS)
        tab.page.add_init_script(FIRST_PAINTS)
        with TemporaryDirectory() as data:
            start = time.time()
            with Server(Path(data), *[str(file)] * bool(file)) as server:
                printed, tab.url = time.time(), server.url
                tab.page.goto(f"{server.address}&{query}")
                tab.page.wait_for_function("paints.plot", polling=100)
                paints = tab.page.evaluate("paints")
                yield tab, [moment - start for moment in (printed, paints["page"], paints["plot"])]
                faults = list(tab.faults)
                tab.context.close()
        if faults:
            raise RuntimeError(faults)


def _name(file: Path | None) -> str:
    shape, _, rows = file.stem.partition("-") if file else ("", "", "")
    return f"{shape}, {int(rows):,} rows" if file else "No file"


def _starts(bench: Bench, title: str, fresh: bool) -> None:
    def lines() -> Iterator[list[str]]:
        for file in None, bench.table("orders", small=True), bench.table("orders"):
            with TemporaryDirectory() as kernels:
                empty_cache = {"NUMBA_CACHE_DIR": kernels} if fresh else {}
                with patch.dict(os.environ, empty_cache), bench.opened(file) as (_, times):
                    yield [_name(file), *map(format_seconds, times)]

    print_table(title, ["Opened on", "Address", "Page", "First plot"], lines())


def first(bench: Bench) -> None:
    _starts(bench, "The first start after an install, which compiles", fresh=True)


def start(bench: Bench) -> None:
    with bench.opened(bench.table("orders", small=True)) as (tab, _):
        tab.settle()
    _starts(bench, "A later start", fresh=False)


def _rest(tab: Tab) -> None:
    """Until nothing has been on its way for a while."""
    number = None
    while number != (number := tab.settle().page.evaluate("oa.reply.number")):
        tab.page.wait_for_timeout(REST_MILLISECONDS)


def _timed(tab: Tab, gesture: Callable[[], object], answer: str) -> list[float]:
    """The seconds until the answer is painted, and until everything is."""
    tab.page.evaluate(WATCH, [answer, EVERYTHING])
    gesture()
    tab.page.wait_for_timeout(3 * REST_MILLISECONDS)
    _rest(tab)
    watch = tab.page.evaluate("[window.watch, (window.watch = null)][0]")
    if watch["painted"][0] is None:
        raise RuntimeError(f"Nothing changed in {answer}.")
    return [((moment or 0) - watch["input"]) / 1000 for moment in watch["painted"]]


def _line(tab: Tab, name: str, answer: str, *gestures: Callable[[], object]) -> list[str]:
    once, *again = (_timed(tab, gesture, answer) for gesture in gestures)
    later = [statistics.median(times) for times in zip(*again, strict=True)]
    return [name, *map(format_seconds, once), *(map(format_seconds, later) if later else ["", ""])]


def _print_gestures(title: str, lines: Iterator[list[str]]) -> None:
    heads = [
        "Gesture",
        "First: the answer",
        "All of the page",
        "Later: the answer",
        "All of the page",
    ]
    print_table(title, heads, lines)


def _filter_by(tab: Tab, name: str) -> Callable[[str], None]:
    """Opens the column's filter, and gives a function that types into it."""
    header = tab.page.get_by_role("columnheader", name=name, exact=True)
    header.hover()
    header.locator(".ag-header-cell-filter-button").click()
    return tab.page.locator(".ag-filter-body input:visible").first.fill


def _lasso(tab: Tab, share: float) -> None:
    """An octagon over so much of the plot's width and height."""
    box = tab.page.locator("#plot .nsewdrag").bounding_box()
    corners = [(1, 0.4), (0.4, 1), (-0.4, 1), (-1, 0.4)]
    for at, (x, y) in enumerate([*corners, *((-x, -y) for x, y in corners)]):
        across, down = (1 + share * x) / 2, (1 + share * y) / 2
        tab.page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
        if not at:
            tab.page.mouse.down()
    tab.page.mouse.up()


def _explore(tab: Tab) -> Iterator[list[str]]:
    page, line = tab.page, partial(_line, tab)

    def keys(text: str) -> list[Callable[[], object]]:
        return [partial(page.keyboard.press, key) for key in text]

    def view(name: str) -> Callable[[], object]:
        return page.get_by_role("tab", name=name).click

    def clicks(*selectors: str) -> list[Callable[[], object]]:
        return [page.locator(each).last.click for each in selectors]

    yield line("Select: click a row", REASON, *(tab.cell(x, "row").click for x in (2, 1, 4, 3)))
    yield line("Select: next row by key", REASON, *keys("j" * REPEATS))
    chip = "#narrowing .chip"
    yield line("Filter: a pattern's chip", f"{FIRST_ROWS}, .all-listed", *clicks(*[chip] * REPEATS))
    for kind, name in ("numbers", "total"), ("texts", "product"):
        header = page.get_by_role("columnheader", name=name, exact=True).locator(
            ".ag-header-cell-text"
        )
        yield line(f"Sort by {kind}", FIRST_ROWS, *[header.click] * 3)
    for kind, name, texts in (
        ("numbers", "units", ["17", "18"]),
        ("texts", "product", ["p17", "p2"]),
    ):
        fill = _filter_by(tab, name)
        typed = (partial(fill, text) for text in (*texts, ""))
        yield line(f"Filter by {kind}", FIRST_ROWS, *typed)
        page.keyboard.press("Escape")
    page.evaluate("oa.grid().ensureColumnVisible('row')")
    yield line("Tab: Columns", "#column-list", view("Columns"))
    yield line("Tab: Table", FIRST_ROWS, view("Table"))
    page.evaluate("oa.set({tab: 'table', view: 'pca'})")
    _rest(tab)
    yield line("Tab: Map", RING, view("Map"))
    yield line("Map: next row by key", f"{REASON}, {RING}", *keys("j" * REPEATS))
    points = page.locator("#plot .scatterlayer .trace:has(.point:nth-child(9)) .point")
    pressed = (partial(points.nth(at).click, force=True) for at in range(REPEATS))
    yield line("Map: click a point", f"#why-title b, #record, {RING}", *pressed)
    tab.press("Select")
    lassos = (partial(_lasso, tab, share) for share in (0.5, 0.2, 0.3, 0.9))
    yield line("Map: lasso", f"#narrowing, {FIRST_ROWS}", *lassos)
    page.locator(chip).click()
    view("Table")()
    _rest(tab)
    yield line("Mark: a verdict", f"{REASON}, #marking", *keys("of" * (REPEATS // 2)))
    yield line("Mark: undo", f"{REASON}, #marking", *keys("z" * REPEATS))
    top = page.get_by_role("textbox", name="Flag the top")

    def flag(count: int) -> None:
        top.fill(str(count))
        top.press("Enter")

    yield line("Flag the top N", "#headline", *(partial(flag, x) for x in (50, 100, 200)))


def gestures(bench: Bench) -> None:
    for file in bench.table("orders", small=True), bench.table("orders"):
        with bench.opened(file) as (tab, _):
            _rest(tab)
            tab.page.wait_for_timeout(5_000)  # a look at the first screen
            _print_gestures(f"Gestures on {_name(file)}", _explore(tab))


def features(bench: Bench) -> None:
    def lines() -> Iterator[list[str]]:
        for small in True, False:
            with bench.opened(file := bench.table("measurements", small)) as (tab, _):
                _rest(tab)
                for name in "CSV, all rows", "HTML report", "Save model":
                    tab.press("Export").settle()
                    tab.page.get_by_role("button", name=name).hover()  # once the dialog is still
                    taken = seconds(lambda name=name: tab.download(name).path())
                    tab.page.get_by_role("dialog").wait_for(state="hidden")
                    yield [f"Export: {name}", _name(file), format_seconds(taken)]
                compare = tab.page.get_by_role("link", name="Compare").click
                yield ["Compare", _name(file), format_seconds(_timed(tab, compare, ".compare")[0])]
                taken = _timed(tab, tab.cell(1, "row").click, ".compare")[0]
                yield ["Compare: select a row", _name(file), format_seconds(taken)]
            with bench.opened(file := bench.table("series", small)) as (tab, times):
                yield ["A series: first plot", _name(file), format_seconds(times[-1])]
                _rest(tab)
                taken = _timed(tab, tab.cell(1, "row").click, f"{REASON}, {RING}")[0]
                yield ["A series: select a row", _name(file), format_seconds(taken)]

    print_table("Other features", ["Work", "Table", "Time"], lines())


SECTIONS = {each.__name__: each for each in (first, start, gestures, features)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1.0, help="a factor on the rows")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--keep", type=Path, help="a folder that keeps the tables for the next run")
    arguments = parser.parse_args()
    compileall.compile_dir(ROOT / "outlier_app", quiet=1)  # as installing does
    chromium = next(filter(None, map(shutil.which, BROWSERS)))
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        for name in arguments.sections:
            SECTIONS[name](Bench(browser, arguments.keep or Path(folder), arguments.size))


if __name__ == "__main__":
    main()
