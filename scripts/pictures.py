"""Take the README's pictures from the real pages: `python -m scripts.pictures`."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser.running import PATIENCE, Server, Tab
from tests.ui.faulty_orders import faulty_orders

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
ANIMATION_SIZE = (1024, 576)


def photograph(tab: Tab, name: str) -> None:
    tab.page.mouse.move(0, 0)
    tab.settle().page.wait_for_timeout(1000)
    tab.page.screenshot(path=PICTURES / name)


def animate(tab: Tab) -> None:
    frames: list[Image.Image] = []
    durations: list[int] = []

    def capture(milliseconds: int) -> None:
        tab.page.mouse.move(0, 0)
        tab.settle().page.wait_for_timeout(700)
        shot = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
        shot = shot.resize(ANIMATION_SIZE, Image.Resampling.LANCZOS)
        # The default palette goes by area, and would grey out the small, bright stars.
        frames.append(shot.quantize(method=Image.Quantize.MAXCOVERAGE))
        durations.append(milliseconds)

    tab.go("/?dataset=blank&detector=lof&top=3").press("Spray")
    for stroke in (
        [(2.5, 3), (2.8, 3.2), (2.6, 2.7)] * 2,
        [(5, 6.5), (6, 7.3), (7, 7.6), (8, 7.3), (8.7, 6.3)],
    ):
        tab.page.mouse.move(*tab.pixel(*stroke[0]))
        tab.page.mouse.down()
        for place in stroke:
            tab.page.mouse.move(*tab.pixel(*place), steps=6)
            tab.page.wait_for_timeout(150)
        tab.page.mouse.up()
        capture(1000)
    tab.press("Draw")
    for place in ((7.5, 2), (1.5, 8), (4.6, 4.4)):
        tab.page.mouse.click(*tab.pixel(*place))
        capture(800)
    tab.drag((7.5, 2), (7, 4.6))
    capture(1400)
    tab.page.get_by_role("link", name="Compare").click()
    tab.page.wait_for_selector("body[data-page=compare]")
    capture(3500)
    frames[0].save(
        PICTURES / "draw-and-compare.gif",
        save_all=True,
        append_images=frames[1:],
        duration=durations,
        loop=0,
    )


def main() -> None:
    PICTURES.mkdir(exist_ok=True)
    expect.set_options(timeout=PATIENCE)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab, orders = Tab(browser, server.address), Path(folder) / "orders.csv"
        faulty_orders().drop(columns="comment").to_csv(orders, index=False)
        tab.go("/").upload(orders).says("#narrowing", "zero in weight")
        tab.page.locator("#ranking .reason", has_text="total is 1250").click()
        photograph(tab.says("#proof", "expected 125"), "desk.png")
        photograph(tab.go("/?dataset=shuttle&tab=map"), "explore.png")
        animate(tab)


if __name__ == "__main__":
    main()
