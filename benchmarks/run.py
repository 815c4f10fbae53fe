"""Print each job beside its peers: python benchmarks/run.py [SUITE ...] [-k TEXT]

A suite is a file bench_SUITE.py in this folder whose ``jobs()`` yields ``Job`` objects.
"""

import argparse
import importlib
import warnings
from pathlib import Path

from harness import HEADER, measure


def main() -> None:
    suites = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description="Time lindisc beside its peers.")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}; all by default")
    parser.add_argument("-k", default="", metavar="TEXT", help="only jobs whose name has this text")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for suite in arguments.suites or suites:
        print(f"\n### {suite}\n\n{HEADER}", flush=True)
        for job in importlib.import_module(f"bench_{suite}").jobs():
            if arguments.k in job.name:
                print(measure(job), flush=True)


if __name__ == "__main__":
    main()
