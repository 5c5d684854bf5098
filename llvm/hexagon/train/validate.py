#!/usr/bin/env python3
"""Counts the cycles of whole programs under several sets of flags for `slotwise compile`.

Usage: validate.py HEXREF FOLDER SEEDS 'FLAGS'...    HEXREF is the referee, and FOLDER holds the programs as IR.
Prints a row for each set: its cycles over llc's as a geometric mean, then the same for each seed. The last column is
the change from the first set, with its standard error over the programs.
"""
import json
import math
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

LLC = ["llc-22", "-O2", "-hexagon-small-data-threshold=0"]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(referee: str, command: list[str], program: Path) -> dict:
    with tempfile.NamedTemporaryFile(suffix=".s") as assembly:
        before = children_seconds()
        report = subprocess.check_output([*command, program, "-o", assembly.name], text=True)
        seconds = children_seconds() - before
        run = json.loads(subprocess.check_output([referee, assembly.name]))
    return run | {"seconds": seconds, "report": [json.loads(line) for line in report.splitlines()]}


def main(referee: str, folder: str, seeds: str, *flag_sets: str) -> None:
    programs = sorted(Path(folder).glob("*.ll"))
    own = [measure(referee, LLC, program) for program in programs]
    # LLVM's pipeliner miscompiles three of the programs.
    outputs = [measure(referee, [*LLC, "-enable-pipeliner=false"], program)["output_sha256"] for program in programs]
    print(f"llc takes {sum(run['seconds'] for run in own):.1f} s\nflags | cycles | by seed | instructions | CPU seconds | change")
    first: list[float] = []
    for flags in flag_sets:
        runs, ratios = [], []
        for seed in range(int(seeds)):
            command = ["slotwise", "compile", "--json", "--jobs=1", f"--seed={seed}", *flags.split()]
            ratios.append([])
            for program, base, output in zip(programs, own, outputs):
                runs.append(run := measure(referee, command, program))
                if (run["exit"], run["output_sha256"]) != (0, output):
                    raise SystemExit(f"{program} fails or prints something else with {command}")
                ratios[-1].append(run["cycles"] / base["cycles"])
        by_program = [statistics.geometric_mean(column) for column in zip(*ratios)]
        first = first or by_program
        changes = [100 * math.log(ratio / other) for ratio, other in zip(by_program, first)]
        rows = [row for run in runs for row in run["report"]]
        print(flags, f"{statistics.geometric_mean(by_program):.4f}", " ".join(f"{statistics.geometric_mean(row):.4f}" for row in ratios),
              f"{sum(row['instructions'] for row in rows) / sum(row['llvm_instructions'] for row in rows):.2f}",
              f"{sum(run['seconds'] for run in runs) / len(ratios):.1f}",
              f"{statistics.mean(changes):+.2f}% ± {statistics.stdev(changes) / math.sqrt(len(changes)):.2f}", sep=" | ", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 5:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
