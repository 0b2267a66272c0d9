"""Time every feature through each of its interfaces, and print Markdown tables. Linux only."""

import argparse
import compileall
import os
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import gravida
from benchmarks import ROOT
from benchmarks.inputs import Inputs
from benchmarks.timing import Bench

# Each section is the function of its name in this module.
SECTIONS = {
    **dict.fromkeys(("start", "growth", "maternal", "ctg_table", "ctg_trace"), "features"),
    **dict.fromkeys(("inspect", "stills", "video", "reports"), "features"),
    **dict.fromkeys(("screen", "library", "audit"), "features"),
    "workstation": "workstation",
    "steps": "steps",
    "peers": "peers",
}


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; else all")
    data = os.environ.get("GRAVIDA_DATA", ROOT.parent / "shared" / "data")
    parser.add_argument("--data", type=Path, default=data, help="the public data; or GRAVIDA_DATA")
    parser.add_argument(
        "--sononet", type=Path, help="SonoNet16.npz; else in the folder peers, beside the data"
    )
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--small", action="store_true", help="only the small inputs")
    size.add_argument("--long", action="store_true", help="also inputs that take minutes")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"a section is one of {', '.join(SECTIONS)}; got {', '.join(unknown)}")
    options.sections, options.data = options.sections or list(SECTIONS), options.data.resolve()
    options.sononet = options.sononet or options.data.parent / "peers" / "SonoNet16.npz"
    if not options.data.is_dir():
        parser.error(f"--data must be the folder of public data; got {options.data}")
    if "peers" in options.sections and not options.sononet.is_file():
        parser.error(f"the section peers needs --sononet FILE; {options.sononet} is missing")
    return options


def main():
    options = parse()
    # As pip does. Without bytecode, most of a start is compiling.
    compileall.compile_dir(Path(gravida.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        bench = Bench(sizes=1 if options.small else 2 + options.long)
        inputs = Inputs(options.data, options.sononet, Path(folder))
        for name in options.sections:
            start = time.perf_counter()
            getattr(import_module(f"benchmarks.{SECTIONS[name]}"), name)(bench, inputs)
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
