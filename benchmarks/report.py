"""How long the table of trials and the quality page take to make, and the page to open: python -m benchmarks.report"""

import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import veracity as vr
from benchmarks.common import print_table, simulated
from veracity.report.conditions import Conditions
from veracity.report.quality_page import quality_page

STUDIES = {  # trials run from half of `frames` up, and are cut to the shortest: here 4 s
    "400 trials": {"frames": 480},
    "8,000 trials": {"frames": 480, "observers": 40, "videos": 200},
    "20,000 trials": {"frames": 480, "observers": 100, "videos": 200},
}


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        path = Path(folder) / "quality.html"
        for name, size in STUDIES.items():
            study = simulated(**size)
            cleaned = vr.clean(study)
            page = browser.new_page(offline=True)
            start = time.perf_counter()
            vr.trial_table(cleaned)
            tabulated = time.perf_counter()
            path.write_bytes(quality_page(study, cleaned, Conditions.of(study.trials, ["label"]), "mm").encode())
            written = time.perf_counter()
            page.goto(path.as_uri())
            opened = time.perf_counter()
            seconds = [tabulated - start, written - tabulated, opened - written]
            rows.append([name, *(f"{each:.2f}" for each in seconds), f"{path.stat().st_size / 1e6:.0f}"])
    print_table(["Study", "The table, s", "Making the page, s", "Opening it, s", "Its size, MB"], rows)


if __name__ == "__main__":
    main()
