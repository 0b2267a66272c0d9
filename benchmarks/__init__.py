"""Gravida's benchmarks. They write scans and drive the workstation with the tests' own helpers."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
