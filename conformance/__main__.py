"""`python3 -m conformance`: runs the matrix, or the part of it that the options choose."""

import argparse
import os
import signal
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import install, report
from .comparison import Comparison, compare
from .drivers import TARGET
from .matrix import FULL, QUICK, Run
from .runner import Runner

AXES = ("client", "driver", "mode")


def parse_arguments() -> tuple[list[Run], Path, int]:
    parser = argparse.ArgumentParser(prog="conformance", description=sys.modules[__package__].__doc__)
    parser.add_argument("--quick", action="store_true", help="only the part that CI runs")
    for axis in AXES:
        names = list(dict.fromkeys(getattr(run, axis).name for run in FULL))
        parser.add_argument(
            f"--{axis}", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names)
        )
    parser.add_argument("--library", type=Path, default=TARGET / "release/libclshim.so")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="clients to run at once")
    options = parser.parse_args()

    if options.jobs < 1:
        parser.error("--jobs must be 1 or more")
    runs = [
        run
        for run in (QUICK if options.quick else FULL)
        if all(getattr(run, axis).name in getattr(options, axis) for axis in AXES)
    ]
    if not runs:
        parser.error("the matrix has no run with that client, driver and mode")
    for library in [options.library, *(run.driver.library for run in runs if run.driver.beneath)]:
        if not Path(library).is_file():
            parser.error(f"{library} is missing; `make conformance` builds it")
    clshim = options.library.resolve()
    movable = {"CARGO_TARGET_DIR": TARGET, "XDG_CACHE_HOME": install.DOWNLOADS, "--library": clshim}
    for choice, path in movable.items():
        if set(str(path)) & set(" :;"):
            parser.error(f"LD_PRELOAD would split the path '{path}'; choose another with {choice}")
    return runs, clshim, options.jobs


def install_for(runs: list[Run]) -> None:
    packages: set[str | None] = {"ocl-icd-opencl-dev"}
    downloads: set[str | None] = set()
    for run in runs:
        packages |= {run.client.package, run.driver.real.package}
        downloads |= {*run.client.downloads, run.driver.real.download, run.mode.loader}
    install.debian(*sorted(filter(None, packages)))
    for name in sorted(filter(None, downloads)):
        install.provide(name)


def compare_in_turn(runs: list[Run], clshim: Path) -> list[Comparison]:
    runner, comparisons = Runner(clshim), []
    for run in runs:
        comparisons.append(compare(run, runner))
        print(report.describe(comparisons[-1]) + "\n", end="", flush=True)
    return comparisons


def main() -> int:
    runs, clshim, jobs = parse_arguments()
    install_for(runs)
    # Python would let each thread go on after Ctrl-C, and take the client that it ended for a failed test.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    # Runs that share a reference stay on one thread.
    families = defaultdict(list)
    for run in runs:
        families[run.client, run.driver.real].append(run)
    with ThreadPoolExecutor(jobs) as pool:
        finished = pool.map(lambda family: compare_in_turn(family, clshim), families.values())
        comparisons = [comparison for family in finished for comparison in family]

    failures = sum(comparison.failed for comparison in comparisons)
    print(f"\n{report.table(comparisons)}\n\n{failures} of {len(comparisons)} comparisons failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
