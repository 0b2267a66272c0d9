"""Damage valid files of every format, and count what Gravida makes of them. Needs Linux.

python benchmarks/mutation.py DATA [--trials 10000] [--seed 0] [--only PATTERN]

tests/mutation holds the files, the damage, and the rules by which each reading is judged.
"""

import argparse
import math
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from mutation.sample import DISTORTED
from mutation.trials import FORMATS, SOUND, run


def counts(outcomes):
    return ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=10_000, help="shared among the formats")
    parser.add_argument("--seed", type=int, default=0, help="of each format's first trial")
    parser.add_argument("--only", default="", help="the formats whose names match this")
    options = parser.parse_args()
    names = [name for name in FORMATS if re.search(options.only, name)]
    seeds = range(options.seed, options.seed + math.ceil(options.trials / len(names)))
    outcomes = defaultdict(Counter)
    cases = [(name, seed) for name in names for seed in seeds]
    for trial in run(cases, options.data.resolve(), measure=True):
        outcomes[trial.format][trial.outcome] += 1
        if trial.outcome not in SOUND:
            print(*trial, sep=" | ", flush=True)
    for name in names:
        print(f"{name}: {counts(outcomes[name])}")
    total = sum(outcomes.values(), Counter())
    print(f"{total.total()} trials on {len(names)} files: {counts(total)}")
    sys.exit(bool(total.keys() - {*SOUND, DISTORTED}))


if __name__ == "__main__":
    main()
