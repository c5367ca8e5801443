#!/usr/bin/env python3
"""Prints the tables of docs/performance.md: gpu-table.py PLANS.tsv ROUNDS FOLDER

PLANS.tsv is the database that `convir tune` wrote for the suites. The sides take turns for so many rounds, and each
layer keeps its median time, since a GPU's clock follows its load. FOLDER gets every side's times. CONVIR names the binary.
"""
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean, median

Times = dict[str, float]
Command = list[str | Path]

here = Path(__file__).parent
plans, rounds, folder = sys.argv[1:]


def ours(suite: str, database: str, *flags: str) -> Command:
    return [os.environ.get("CONVIR", "convir"), "bench", here / f"gpu-{suite}.txt", "--device", "cuda", "--format", "tsv",
            "--tuning-db", database, *flags]


def peer(suite: str, *flags: str) -> Command:
    return [sys.executable, here / "cudnn.py", here / f"gpu-{suite}.txt", *flags]


def measure(title: str, commands: dict[str, Command]) -> dict[str, Times]:
    seen: dict[str, dict[str, list[float]]] = {side: {} for side in commands}
    for _ in range(int(rounds)):
        for side, command in commands.items():
            lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
            for name, time, *_ in (line.split("\t") for line in lines if line[0] != "#"):
                seen[side].setdefault(name, []).append(float(time))
    medians = {side: {name: median(times) for name, times in layers.items()} for side, layers in seen.items()}
    for side, times in medians.items():
        Path(folder, f"{title}-{side}.tsv").write_text("".join(f"{name}\t{time}\n" for name, time in times.items()))
    return medians


def print_table(title: str, times: dict[str, Times], ratios: dict[str, tuple[str, str]]) -> None:
    """Each ratio is the times of one side over those of another."""
    def row(*cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

    def means(names: list[str]) -> list[str]:
        return [f"{geometric_mean(times[a][n] / times[b][n] for n in names):.2f}x" for a, b in ratios.values()]

    names = list(next(iter(times.values())))
    families = {name.split("/")[0]: None for name in names}
    print(f"### {title}\n")
    row("layer", *(f"{side} µs" for side in times), *ratios)
    print("|---" + "|--:" * (len(times) + len(ratios)) + "|")
    for name in names:
        row(name, *(f"{side[name]:.1f}" for side in times.values()), *means([name]))
    for family in families if len(families) > 1 else ():
        row(f"**{family}**", *[""] * len(times), *means([n for n in names if n.startswith(family + "/")]))
    row("**geometric mean**", *[""] * len(times), *(f"**{mean}**" for mean in means(names)))
    print(flush=True)


def beside_cudnn(suite: str, **more: Command) -> None:
    sides = {"untuned": ours(suite, "none"), "tuned": ours(suite, plans), **more}
    print_table(suite, measure(suite, {"cuDNN": peer(suite), **sides}), {side: ("cuDNN", side) for side in sides})


Path(folder).mkdir(exist_ok=True)
beside_cudnn("forward", serial=["env", "CONVIR_NO_OVERLAP=1", *ours("forward", plans)])
dense = ("--only", "^dense/")
print_table("bias and ReLU", measure("fused", {
    "PyTorch": peer("forward", "--bias-relu", *dense),
    "bare": ours("forward", plans, *dense),
    "fused": ours("forward", plans, "--epilogue", "bias-relu", *dense),
}), {"fused over bare": ("fused", "bare"), "PyTorch over fused": ("PyTorch", "fused")})
beside_cudnn("backward")
beside_cudnn("others")
