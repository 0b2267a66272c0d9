"""Kill a busy workstation again and again, and count what it lost."""

import argparse
import sys
import tempfile
from pathlib import Path

from workstation.crashes import survive_kills


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.crashes", description=__doc__)
    parser.add_argument("kills", type=int)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        uploads, received, signatures, lost = survive_kills(Path(folder), kills)
    print(
        f"{kills} kills. Acknowledged: {uploads} uploads, {received} DICOM images, "
        f"{signatures} signatures. Lost or not assessed: {len(lost)}",
        *lost,
        sep="\n",
    )
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
