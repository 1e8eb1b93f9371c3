"""The review page on Fashion-MNIST's 70,000 images, with the browser on the same cores."""

import compileall
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page, sync_playwright

import tugofwar as tow
from tugofwar._base.arguments import Integers

from .data import load
from .harness import header, row

PRESSES, PACE, OPENINGS = 40, 1.0, 3  # the pace is in seconds a label
REOPEN = "import sys, tugofwar as tow; assert len(tow.Session(sys.argv[1]).table()) == 70000"
# From the key's own time stamp to the frames with the next row and with the map of the next fit.
WATCH = """() => {
  const [row, map] = ["row", "map"].map((id) => document.getElementById(id).dataset);
  const [shown, steps] = [row.row, Number(map.steps)];
  const when = (isDone, began) => new Promise((resolve) => {
    const look = () => isDone() ? resolve(performance.now() - began) : setTimeout(look, 4);
    look();
  });
  const framed = (began) => new Promise((resolve) =>
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began))));
  window.times = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) =>
    resolve(Promise.all([
      when(() => row.row && row.row !== shown, timeStamp).then(() => framed(timeStamp)),
      when(() => Number(map.steps) > steps, timeStamp),
    ])), { once: true }));
}"""


@contextmanager
def serving(path: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "tugofwar", "review", "--project", str(path), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)


def wait_for_map(page: Page) -> None:
    page.wait_for_selector("#map[data-steps]:not([data-steps=''])", timeout=120_000)


def press(page: Page, truth: Integers) -> list[float]:
    """Gives the right label by its key, or through the box if it is on none."""
    name = str(truth[int(page.get_attribute("#row", "data-row") or "")])
    if name in (keys := page.locator(".choice .name").all_inner_texts()):
        key = str(keys.index(name) + 1)
    else:
        key = "Enter"
        page.keyboard.type(f"/{name}")
    page.evaluate(WATCH)
    page.keyboard.press(key)
    return [own / 1000 for own in page.evaluate("window.times")]


def run() -> None:
    data, times = load("fashion-mnist"), dict[str, list[float]]()

    compileall.compile_dir(Path(tow.__file__).parent, quiet=1)  # as pip does for a wheel

    def note(title: str, began: float) -> None:
        times.setdefault(title, []).append(time.perf_counter() - began)

    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        path, began = Path(folder, "work.tow"), time.perf_counter()
        session = tow.Session.create(path, np.asarray(data.features, np.float32))
        note("`Session.create`", began)
        y = data.few_labels(2)
        session.label({int(own): int(y[own]) for own in np.flatnonzero(y >= 0)})
        del session
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        with serving(path) as address:
            page.goto(address)
            wait_for_map(page)
            pressed: list[list[float]] = []
            for _ in range(PRESSES):
                time.sleep(max(PACE - (pressed[-1][1] if pressed else 0), 0))
                pressed.append(press(page, data.labels))
            times["A key to the next row"], times["A key to all labels and the map"] = map(
                list, zip(*pressed, strict=True)
            )
        for _ in range(OPENINGS):
            page.goto("about:blank")
            began = time.perf_counter()
            with serving(path) as address:
                page.goto(address)
                page.wait_for_selector("#row[data-row]:not([data-row=''])")
                note("Reopening: the command to its row on the page", began)
                wait_for_map(page)
                note("Reopening: the command to all labels and the map", began)
            page.goto("about:blank")
            began = time.perf_counter()
            subprocess.run([sys.executable, "-c", REOPEN, path], check=True)
            note("Reopening: a new Python to `Session(path).table()`", began)
            began = time.perf_counter()
            table = tow.Session(path).table()
            note("Reopening: `Session(path).table()` after the imports", began)
    given = table.status == "given"
    assert given.sum() == 20 + PRESSES
    assert np.array_equal(table.label[given], data.labels[given])
    header("Work", "Median", "Slowest")
    for title, own in times.items():
        row(title, f"{np.median(own):.2f} s", f"{max(own):.2f} s")
    print(
        f"\nAll labels are on their rows, and {np.mean(table.label == data.labels):.1%} are right."
    )
