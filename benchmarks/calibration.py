"""Count the leak-free databases that get a warning from the rows.

Usage: python -m benchmarks.calibration [--first SEED] [--databases N]

Exits 1 if more than 5% do.
"""

import argparse
import sys
from collections import Counter

from benchmarks.synthetic import leak_free

GOAL = 0.05


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=10_000)
    parser.add_argument("--databases", type=int, default=200)
    options = parser.parse_args()
    warned, by_rule = 0, Counter[str]()
    for seed in range(options.first, options.first + options.databases):
        name, database = leak_free(seed)
        alarms = [f for f in database.audit() if f.is_leak and not f.is_guess]
        warned += bool(alarms)
        by_rule.update({alarm.rule for alarm in alarms})
        for alarm in alarms:
            print(f"{seed} ({name}) {alarm.rule}: {alarm.evidence[0].summary}", flush=True)
    print(f"{warned} of {options.databases} databases got a warning: {dict(by_rule)}")
    return int(warned > GOAL * options.databases)


if __name__ == "__main__":
    sys.exit(main())
