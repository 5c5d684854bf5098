#!/usr/bin/env python3
"""Counts the cycles of whole programs under several sets of flags for `slotwise compile`.

Usage: validate.py HEXREF FOLDER 'FLAGS'...    HEXREF is the referee, and FOLDER holds the programs as IR.
Prints a row for each set. The last two columns compare it with the first set, as a geometric mean and its standard
error: over the programs, and over the functions on which llc's code spends 1,000 cycles or more.
"""
import json
import math
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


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


def change(ratios: list[float]) -> str:
    logs = [100 * math.log(ratio) for ratio in ratios]
    return f"{statistics.mean(logs):+.2f}% ± {statistics.stdev(logs) / math.sqrt(len(logs)):.2f} of {len(logs)}"


def main(referee: str, folder: str, *flag_sets: str) -> None:
    programs = sorted(Path(folder).glob("*.ll"))
    own = [measure(referee, ["llc-22", "-O2", "-hexagon-small-data-threshold=0"], program) for program in programs]
    hot = [(i, name) for i, run in enumerate(own) for name, cycles in run["functions"].items() if cycles >= 1000]
    print(f"llc takes {sum(run['seconds'] for run in own):.1f} s\nflags | cycles | instructions | CPU seconds | programs | functions")
    first: list[dict] = []
    for flags in flag_sets:
        runs = [measure(referee, ["slotwise", "compile", "--json", "--jobs=1", *flags.split()], program) for program in programs]
        for program, run, base in zip(programs, runs, own):
            if (run["exit"], run["output_sha256"]) != (0, base["output_sha256"]):
                raise SystemExit(f"{program} fails or prints something else with {flags!r}")
        first = first or runs
        compiled = [(i, name) for i, name in hot if any(row["function"] == name for row in runs[i]["report"])]
        rows = [row for run in runs for row in run["report"]]
        print(flags, f"{statistics.geometric_mean(run['cycles'] / base['cycles'] for run, base in zip(runs, own)):.4f}",
              f"{sum(row['instructions'] for row in rows) / sum(row['llvm_instructions'] for row in rows):.2f}",
              f"{sum(run['seconds'] for run in runs):.1f}",
              change([run["cycles"] / other["cycles"] for run, other in zip(runs, first)]),
              change([runs[i]["functions"][name] / first[i]["functions"][name] for i, name in compiled]), sep=" | ", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
