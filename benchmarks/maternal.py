"""Time `gravida risk maternal --json` on 100,000 simulated rows, and `gravida growth` starting."""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = 100_000


def timed(title: str, *arguments: str) -> None:
    command = [str(Path(sys.executable).with_name("gravida")), *arguments]
    start, before = time.perf_counter(), os.times()
    done = subprocess.run(command, capture_output=True, check=True)
    seconds, after = time.perf_counter() - start, os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    lines = len(done.stdout.splitlines())
    print(f"{title}: {seconds:.2f} s ({cpu:.2f} s of CPU), {lines:,} lines")


def patient(rng: random.Random) -> str:
    systolic = rng.randint(85, 165)
    pressure = f"{systolic},{systolic - rng.randint(30, 55)}"
    rest = f"{rng.uniform(4, 13):.1f},{rng.uniform(36, 38.5):.1f},{rng.randint(60, 110)}"
    return f"{rng.randint(15, 48)},{pressure},{rest}\n"


def main() -> None:
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "mothers.csv")
        rows = "".join(patient(rng) for _ in range(ROWS))
        table.write_text(f"age,systolic,diastolic,glucose,temperature,pulse\n{rows}")
        timed("Maternal rows with SHAP (target 10 s)", "risk", "maternal", str(table), "--json")
    timed("Growth", "growth", "--ga=32+0", "--hc=295", "--ac=275", "--fl=60", "--json")


if __name__ == "__main__":
    main()
