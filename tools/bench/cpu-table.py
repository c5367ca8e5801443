#!/usr/bin/env python3
"""Prints the tables of docs/cpu.md: cpu-table.py PLANS.tsv ROUNDS SUITE...

PLANS.tsv is the database that `convir tune` wrote for the suites. The sides take turns for so many rounds, and each
layer keeps its least time, since a shared processor has slow spells that last seconds. CONVIR names the binary.
"""
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

convir = os.environ.get("CONVIR", "convir")
plans, rounds, *suites = sys.argv[1:]


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def least_times(commands: dict[str, list[str | Path]]) -> dict[str, dict[str, float]]:
    least: dict[str, dict[str, float]] = {side: {} for side in commands}
    for _ in range(int(rounds)):
        for side, command in commands.items():
            for name, time, *_ in (line.split("\t") for line in output(*command).splitlines() if line[0] != "#"):
                least[side][name] = min(float(time), least[side].get(name, float(time)))
    return least


def scratch_share(suite: str, name: str, database: str) -> float:
    """The workspace and the scratch memory of all threads, over the bytes of the tensors."""
    launch = output(convir, "compile", suite, "--only", f"^{re.escape(name)}$", "--arch", "host", "--constant", "0",
                    "--tuning-db", database, "--emit", "launch")
    function = json.loads(launch)["functions"][0]
    threads = len(os.sched_getaffinity(0))
    scratch = function["workspace_bytes"] + threads * max(kernel["shared_bytes"] for kernel in function["launches"])
    return scratch / sum(tensor["bytes"] for tensor in function["arguments"] + function["results"])


def report(suite: str) -> None:
    bench = [convir, "bench", suite, "--device", "cpu", "--format", "tsv", "--tuning-db"]
    times = least_times({
        "peer": [Path(__file__).with_name("onednn.py"), suite],
        "untuned": [*bench, "none"],
        "tuned": [*bench, plans],
        "alone": [*bench, "none", "--threads", "1", "--only", "^dense/"],
    })
    peer = times["peer"]
    untuned, tuned = ({name: peer[name] / times[side][name] for name in peer} for side in ("untuned", "tuned"))
    scaling = {name: time / times["untuned"][name] for name, time in times["alone"].items()}
    scratch = {name: max(scratch_share(suite, name, database) for database in ("none", plans)) for name in peer}

    print(f"### `{Path(suite).name}`\n")
    print("| layer | oneDNN µs | untuned µs | tuned µs | untuned | tuned | over one thread | scratch |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in peer:
        threads = f"{scaling[name]:.2f}x" if name in scaling else ""
        print(f"| {name} | {peer[name]:.1f} | {times['untuned'][name]:.1f} | {times['tuned'][name]:.1f} "
              f"| {untuned[name]:.2f}x | {tuned[name]:.2f}x | {threads} | {scratch[name]:.1%} |")
    columns = (untuned, tuned, scaling)
    print("| **geometric mean** | | | |", *(f"**{geometric_mean(c.values()):.2f}x** |" for c in columns), "|")
    print("| **worst** | | | |", *(f"{min(c.values()):.2f}x |" for c in columns), f"{max(scratch.values()):.1%} |\n", flush=True)


for path in suites:
    report(path)
