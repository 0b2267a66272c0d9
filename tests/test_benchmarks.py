import subprocess
import sys
from pathlib import Path


def test_a_section_gives_a_row_for_each_interface_with_its_own_memory(data):
    command = [sys.executable, "-m", "benchmarks", "growth", "--small", "--data", data]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = [line.strip("| ").split(" | ") for line in done.stdout.strip().splitlines()[2:]]
    peaks = {row[2]: int(row[-1].removesuffix(" MB")) for row in rows}
    assert list(peaks) == ["Command", "Python", "HTTP"]
    # The benchmark's own process holds OpenCV and PyAV, and must not be counted.
    assert max(peaks["Command"], peaks["Python"]) < 60 < peaks["HTTP"]
