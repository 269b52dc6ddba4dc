"""Runs each side of the benchmark in a process of its own, and prints times and ratios."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import targets

# For each work and side: microseconds, and CPU microseconds.
Results = dict[str, dict[str, tuple[float, float]]]


@dataclass(frozen=True)
class Side:
    name: str
    program: str
    suite: str
    only: str = ""  # The groups of work in which it differs from another side.


TRACED = "Gantry traced"
SUITES = {
    "gpu": [
        Side("Gantry", "bench-gantry", "gpu"),
        Side("Gantry C++", "bench-gantry", "gpu++", "launch|chain|copy|host-function|step"),
        Side("CUDA", "bench-cuda", "gpu"),
        Side("CUDA pool", "bench-cuda", "gpu-pool", "allocate|step|stencil|pipeline"),
        Side("liboffload", "bench-offload", "gpu"),
    ],
    "list": [
        Side("Gantry", "bench-gantry", "list"),
        Side("CUDA", "bench-cuda", "list"),
        Side("liboffload", "bench-offload", "list"),
    ],
    "null": [
        Side("Gantry", "bench-gantry", "null"),
        Side("Gantry C++", "bench-gantry", "null++"),
        Side("liboffload", "bench-offload", "null"),
    ],
    "cpu": [
        Side("Gantry", "bench-gantry", "cpu"),
        Side("Gantry C++", "bench-gantry", "cpu++", "launch"),
        Side("PoCL", "bench-opencl", "cpu"),
    ],
    "opencl": [
        Side("Gantry", "bench-gantry", "opencl"),
        Side("Gantry C++", "bench-gantry", "opencl++", "launch"),
        Side("OpenCL", "bench-opencl", "opencl"),
    ],
    "images": [
        Side("Gantry", "bench-gantry", "images"),
        Side("CUDA", "bench-cuda", "images"),
        Side("liboffload", "bench-offload", "images"),
    ],
    "null-images": [
        Side("Gantry", "bench-gantry", "images"),
        Side("liboffload", "bench-offload", "images"),
    ],
    "host-images": [
        Side("Gantry", "bench-gantry", "host-images"),
        Side("dlopen", "bench-dlopen", "images"),
    ],
    "services": [
        Side("Gantry", "bench-gantry", "services"),
        Side("CUDA", "bench-cuda", "services"),
    ],
    "host-services": [Side("Gantry", "bench-gantry", "host-services")],
    "trace": [
        Side("Gantry", "bench-gantry", "calls"),
        Side(TRACED, "bench-gantry", "calls-traced"),
    ],
    "host-trace": [
        Side("Gantry", "bench-gantry", "host-calls"),
        Side(TRACED, "bench-gantry", "host-calls-traced"),
    ],
    "start-up": [Side("Gantry", "load-library", "")],  # Only for Windows.
}
GPU_SUITES = {"gpu", "list", "images", "services", "trace"}
LISTINGS_PER_ROUND = 7


def command_of(build: Path, side: Side, only: str) -> list[str]:
    """Nothing if the side was not built. A build for Windows runs under Wine."""
    program = build / "bin" / side.program
    arguments = [side.suite, f"^(?=.*(?:{only}))(?:{side.only})"]
    if not side.suite:
        arguments = ["gantry.dll", str(build / "kernels/saxpy.bin")]
    if program.with_suffix(".exe").exists():
        return ["wine", str(build / "bin/as-user.exe"), f"{program}.exe", *arguments]
    return [str(program), *arguments] if program.exists() else []


def run_suite(build: Path, suite: str, rounds: int, only: str) -> Results:
    """The median of each figure over the rounds, in which the sides take turns."""
    environment = dict(os.environ)
    if suite.startswith("null"):
        folders = [str(build / "drivers/null"), os.environ.get("LD_LIBRARY_PATH", "")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    samples: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(
        lambda: defaultdict(list)
    )
    sides = [side for side in SUITES[suite] if command_of(build, side, only)]
    for side in SUITES[suite]:
        if side not in sides:
            print(f"{side.name} is left out: {side.program} was not built.")
    for _ in range(rounds):
        for side in sides:
            command = command_of(build, side, only)
            with tempfile.TemporaryDirectory() as cache:
                environment |= {"GANTRY_CACHE_DIR": cache, "CUDA_CACHE_PATH": cache}
                output = subprocess.run(
                    command, env=environment, stdout=subprocess.PIPE, text=True, check=True
                )
            for line in output.stdout.splitlines():
                work, wall, cpu = line.split("\t")
                samples[work][side.name].append((float(wall), float(cpu)))
    return {
        work: {
            side: (
                statistics.median(wall for wall, _ in runs),
                statistics.median(cpu for _, cpu in runs),
            )
            for side, runs in by_side.items()
        }
        for work, by_side in samples.items()
    }


def verdict(holds: bool) -> str:
    return "ok" if holds else "MISSED"


def ratio_to(results: Results, work: str, target: targets.Target) -> tuple[float, str] | None:
    """Gantry's speed over that of the best of the target's peers, and what that is."""
    against = target.match(work)
    peers = [
        (figures[0], side)
        for side, figures in results.get(against or "", {}).items()
        if side in target.peers
    ]
    if not peers or "Gantry" not in results[work]:
        return None
    best, name = min(peers)
    return best / results[work]["Gantry"][0], name if against == work else f"{name} {against}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"


def print_suite(suite: str, results: Results) -> None:
    sides = [side.name for side in SUITES[suite]]
    own_targets = [target for target in targets.TARGETS if target.suite == suite]
    print(f"\n| {suite}: microseconds (CPU) | {' | '.join(sides)} | Ratio (target) |")
    print("|---" * (len(sides) + 2) + "|")
    for work, by_side in results.items():
        cells = [
            number(by_side[side][0])
            + (f" ({number(by_side[side][1])})" if by_side[side][1] else "")
            if side in by_side
            else ""
            for side in sides
        ]
        ratios = [
            f"{found[0]:.2f}x {found[1]} ({target.ratio:.3g} {verdict(found[0] >= target.ratio)})"
            for target in own_targets
            if not target.as_geometric_mean and (found := ratio_to(results, work, target))
        ]
        peers = tuple(side for side in sides if not side.startswith("Gantry"))
        untargeted = targets.Target(suite, ".*", peers, 0)
        if not ratios and (found := ratio_to(results, work, untargeted)):
            ratios = [f"{found[0]:.2f}x {found[1]}"]
        if TRACED in by_side:
            added = 1000 * (by_side[TRACED][0] - by_side["Gantry"][0])
            limit = targets.TRACE_NANOSECONDS
            ratios = [f"{added:,.0f} ns more ({limit} {verdict(added <= limit)})"]
        print(f"| {work} | {' | '.join(cells)} | {'; '.join(ratios)} |")
    for target in own_targets:
        parts = [found[0] for work in results if (found := ratio_to(results, work, target))]
        if target.as_geometric_mean and parts:
            mean = statistics.geometric_mean(parts)
            outcome = f"{target.ratio} {verdict(mean >= target.ratio)}"
            print(f"\nGeometric mean of {target.work}: {mean:.2f}x ({outcome})")


def print_footprint(build: Path) -> None:
    programs = [build / "bin/bench-startup-empty", build / "bin/bench-startup-gantry"]
    times: list[list[float]] = [[], []]
    for _ in range(500):
        for program, samples in zip(programs, times):
            start = time.perf_counter()
            subprocess.run([program], check=True)
            samples.append((time.perf_counter() - start) * 1e6)
    extra = statistics.median(times[1]) - statistics.median(times[0])
    resident = int(subprocess.check_output([programs[1], "resident"]))

    with tempfile.NamedTemporaryFile() as stripped:
        subprocess.run(["strip", "-o", stripped.name, build / "lib/libgantry.so.1"], check=True)
        size = Path(stripped.name).stat().st_size
        needed = re.findall(
            r"NEEDED\s+(\S+)", subprocess.check_output(["objdump", "-p", stripped.name], text=True)
        )
    is_lean = all(targets.LOADER_MAY_NEED.fullmatch(name) for name in needed)
    print("\n| Footprint | Measured | Limit |\n|---|---|---|")
    for name, value, limit in [
        (
            "Start-up over an empty C++ program, microseconds",
            extra,
            targets.STARTUP_EXTRA_MICROSECONDS,
        ),
        ("Resident with the host plugin, KiB", resident, targets.STARTUP_RESIDENT_KIB),
        ("Stripped loader, bytes", size, targets.LOADER_BYTES),
    ]:
        print(f"| {name} | {value:,.0f} | {limit:,} {verdict(value <= limit)} |")
    print(f"| The loader needs | {', '.join(needed)} | C and C++ runtimes {verdict(is_lean)} |")


def print_steady_state(build: Path) -> None:
    """The tests know how to put each plugin on a driver, so this shows what they count."""
    command = ["ctest", "--test-dir", str(build), "--verbose", "-R", "^steady_state"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    print("\n| Steady state | Launches | Allocations | Driver objects |\n|---|---|---|---|")
    print("\n".join(re.findall(r"^\d+: (\| .*)", output, re.MULTILINE)))


COUNTS = {"footprint": print_footprint, "steady": print_steady_state}


def has_gpu(build: Path) -> bool:
    listing = json.loads(subprocess.check_output([build / "bin/gantry", "info", "--json"]))
    return any(device.get("plugin") == "cuda" for device in listing["devices"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument(
        "--suites",
        default=",".join([*SUITES, *COUNTS]).replace("start-up,", ""),
        help="default: %(default)s",
    )
    parser.add_argument(
        "--only", default="", help="a regular expression for groups of work, such as 'copy|step'"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also save the figures here")
    options = parser.parse_args()
    build = options.build.resolve()
    suites = options.suites.split(",")
    if unknown := set(suites) - {*SUITES, *COUNTS}:
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")

    if GPU_SUITES & set(suites) and not has_gpu(build):
        print("The GPU's suites are left out: there is no CUDA device.")
        suites = [suite for suite in suites if suite not in GPU_SUITES]
    saved: dict[str, Results] = {}
    for suite in suites:
        if suite in COUNTS:
            COUNTS[suite](build)
            continue
        rounds = options.rounds * (LISTINGS_PER_ROUND if suite == "list" else 1)
        try:
            saved[suite] = run_suite(build, suite, rounds, options.only)
        except subprocess.CalledProcessError as error:
            print(f"The benchmark failed: {error}", file=sys.stderr)
            return 1
        print_suite(suite, saved[suite])
    if options.json:
        options.json.write_text(json.dumps(saved, indent=1), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
