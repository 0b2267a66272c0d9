"""Time the workstation on simulated scans: python benchmarks/workstation.py [--kills 50]

It needs Debian's Chromium, and drives a real `gravida serve` with the tests' own rig.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from playwright.sync_api import Error, sync_playwright
from sqlalchemy import insert

from gravida.workstation.store import tables
from gravida.workstation.store.database import Store, new_id
from gravida.workstation.store.patients import fold

# In place of this folder, where this file would hide the tests of the same name.
sys.path.remove(sys.path[0])
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from workstation.crashes import survive_kills
from workstation.rig import (
    Server,
    chromium,
    eventually,
    fake_camera,
    free_port,
    hold_caliper,
    study,
    sweep,
    write_video,
)

EXAMINATIONS, LIVE_SECONDS, DRAGS = 50_000, 20, 30

GUIDED = """(seconds) => void (window.measured = new Promise((done) => setTimeout(() => {
  const camera = () => feed.getVideoPlaybackQuality().totalVideoFrames;
  const [delays, first] = [[], camera()];
  // From the frame's arrival on the screen to the animation frame that paints its overlay.
  live.addEventListener("guided", ({ detail }) => {
    const shown = performance.now() - detail;
    requestAnimationFrame(() => delays.push(performance.now() - shown));
  });
  setTimeout(() => done([[...delays], camera() - first]), 1000 * seconds);
}, 2000)))"""
AWAIT_CENTILE = """() => {
  const before = centile.textContent;
  window.answered = new Promise((done) => addEventListener("pointerup", ({ timeStamp }) => {
    document.addEventListener("refreshed", () => requestAnimationFrame(
      () => done([performance.now() - timeStamp, centile.textContent !== before])
    ), { once: true });
  }, { once: true }));
}"""


def spread(ms):
    return (
        f"median {np.median(ms):.0f} ms, 95% under {np.percentile(ms, 95):.0f} ms (n = {len(ms)})"
    )


def fill(folder):
    """The rows that a list reads: two visits for each patient, one in twenty not signed."""
    rng, rows = random.Random(0), {"patients": [], "pregnancies": [], "examinations": []}
    for number in range(EXAMINATIONS // 2):
        patient, pregnancy = new_id(), new_id()
        name = "^".join("".join(rng.choices("aeioubdklmnrst", k=7)) for _ in "ab")
        day = date(2015, 1, 1) + timedelta(rng.randrange(3650))
        latest = {"day": day, "urgency": rng.choices(range(4), (70, 10, 18, 2))[0]}
        known = {
            "name": name,
            "identifier": f"H{number:06}",
            "search": fold(f"{name} H{number:06}"),
        }
        rows["patients"].append({"id": patient, **known})
        rows["pregnancies"].append({"id": pregnancy, "patient_id": patient, **latest})
        for _ in range(2):
            row = {"id": new_id(), "pregnancy_id": pregnancy, "created_at": str(day), "fetus": ""}
            row |= {"state": "ready", "attempts": 0, "revision": 1, "corrected": False, **latest}
            rows["examinations"].append(row | {"signed_revision": rng.random() > 0.05 or None})
    with closing(Store(folder)) as store, store.writing() as db:
        for name, added in rows.items():
            db.execute(insert(getattr(tables, name)), added)


def lists(desk):
    queries = ("", "show=all", "show=all&page=900", "search=a", "search=H012345", "search=nobody")
    more = ("search=ka+mi", "show=pregnancies", "show=pregnancies&search=a")
    desk.call("GET", "/")  # compiles the page
    print(f"List and search, the whole page, {EXAMINATIONS:,} examinations (target 200 ms):")
    for query in (*queries, *more):
        ms = []
        for _ in range(6):
            start = time.perf_counter()
            desk.call("GET", f"/?{query}")
            ms.append(1000 * (time.perf_counter() - start))
        print(f"  /?{query}: median {np.median(ms):.0f} ms, slowest {max(ms):.0f} ms")


def drags(desk, page):
    """On the last of a pregnancy's four scans."""
    for visit in range(4):
        day = date(2024, 3, 1) + timedelta(7 * visit)
        (examination,) = desk.upload(study(StudyDate=f"{day:%Y%m%d}"))
    desk.edit(examination, "dates", ga="28+0")
    desk.accept_all(examination)
    page.goto(f"/examinations/{examination}?plane=femur")
    ms = []
    for drag in range(DRAGS):
        hold_caliper(page, 1, 15 if drag % 2 else -15)
        page.evaluate(AWAIT_CENTILE)
        page.mouse.up()
        took, changed = page.evaluate("answered")
        assert changed, "the centile did not change"
        ms.append(took)
    print(f"Caliper let go to new centile (target 100 ms): {spread(ms)}")


def live(playwright, url, folder):
    """Playwright copies every WebSocket message to itself, so it lets go during the measurement."""
    port, camera = free_port(), write_video(folder / "sweep.y4m", sweep(40))
    switches = [f"--remote-debugging-port={port}", f"--user-data-dir={folder / 'browser'}"]
    switches += ["--headless", "--no-sandbox", "--window-size=1366,768", "--no-first-run"]
    switches += ["--disable-background-networking", "--disable-component-update"]

    def attach():
        with suppress(Error):
            return playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")

    command = ["chromium", *switches, *fake_camera(camera), "about:blank"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            browser = eventually(attach)
            page = browser.contexts[0].pages[0]
            page.goto(f"{url}/live")
            page.click("#camera")
            page.wait_for_selector("[data-plane]:not([hidden])")
            page.evaluate(GUIDED, LIVE_SECONDS)
            browser.close()
            time.sleep(LIVE_SECONDS + 3)
            ms, offered = attach().contexts[0].pages[0].evaluate("measured")
        finally:
            process.terminate()
    print(
        f"Live, 800 × 600 (target 25 frames/s, 95% under 80 ms): {len(ms) / LIVE_SECONDS:.1f} of "
        f"the camera's {offered / LIVE_SECONDS:.1f} frames/s; frame to overlay {spread(ms)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, help="kill the server this often, and time nothing")
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        if kills:
            uploads, received, signatures, lost = survive_kills(folder, kills)
            print(
                f"{kills} kills. Acknowledged: {uploads} uploads, {received} DICOM images, "
                f"{signatures} signatures. Lost or not assessed: {len(lost)}",
                *lost,
                sep="\n",
            )
            sys.exit(bool(lost))
        fill(folder)
        with Server(folder) as server, sync_playwright() as playwright:
            lists(server.desk)
            window = {"width": 1366, "height": 768}
            with chromium(playwright) as browser:
                drags(server.desk, browser.new_page(base_url=server.url, viewport=window))
            live(playwright, server.url, folder)


if __name__ == "__main__":
    main()
