"""Runs an outside suite's tests on one OpenCL driver, and compares their results with a file of expected ones.

Each line of that file has a result and a test's name, which may have the shell's wildcards. The first line that fits
counts, and a test without one must pass.
"""
import argparse
import os
import re
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

# Gives the result of a test that has exited, from its status and its output.
Judge = Callable[[int, str], str]


@dataclass(frozen=True)
class Test:
    name: str  # begins with its suite and a slash
    command: list[str | Path]
    folder: Path
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    test: Test
    result: str
    output: str
    seconds: float


def add_options(parser: argparse.ArgumentParser, seconds: int) -> None:
    parser.add_argument("library", help="the driver, by its path or its name")
    parser.add_argument("--only", default="", help="a regular expression over test names")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many tests run at once")
    parser.add_argument("--limit", type=int, default=seconds, help="the seconds that a test may take (%(default)s)")
    parser.add_argument("--verbose", action="store_true", help="show the output of tests with an unexpected result")
    parser.add_argument("--logs", type=Path, help="a folder for each test's output, and for results.txt")


def read_expected(path: Path) -> Callable[[str], str]:
    rules = [line.split() for line in path.read_text().splitlines() if line and not line.startswith("#")]
    return lambda name: next((result for result, pattern in rules if fnmatchcase(name, pattern)), "pass")


def run_one(test: Test, env: dict[str, str], limit: int, judge: Judge) -> Outcome:
    start = time.monotonic()
    try:
        done = subprocess.run(test.command, env=env | test.env, cwd=test.folder, timeout=limit,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output = done.stdout.decode(errors="replace")
        result = judge(done.returncode, output) if done.returncode >= 0 else "crash"
    except subprocess.TimeoutExpired as late:
        result, output = "timeout", (late.stdout or b"").decode(errors="replace")
    return Outcome(test, result, output, time.monotonic() - start)


def run_all(tests: list[Test], options: argparse.Namespace, judge: Judge) -> Iterator[Outcome]:
    """Gives each outcome as soon as it is known. The tests see no platform but the library's."""
    with tempfile.TemporaryDirectory() as vendors:
        library = os.path.abspath(options.library) if os.path.exists(options.library) else options.library
        Path(vendors, "only.icd").write_text(f"{library}\n")
        env = os.environ | {"OCL_ICD_VENDORS": vendors}
        pool = ThreadPoolExecutor(options.jobs)
        try:
            for future in as_completed([pool.submit(run_one, test, env, options.limit, judge) for test in tests]):
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def log(outcome: Outcome, folder: Path) -> None:
    path = folder / f"{outcome.test.name}.log"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(outcome.output)
    with open(folder / "results.txt", "a") as results:
        print(outcome.result, outcome.test.name, f"{outcome.seconds:.1f}", file=results)


def print_counts(counts: dict[str, Counter[str]]) -> None:
    print(f"{'suite':32} passed skipped  failed")
    for suite, count in [*sorted(counts.items()), ("in all", sum(counts.values(), Counter[str]()))]:
        passed, skipped = count["pass"] + count["finding"], count["skip"]
        print(f"{suite:32} {passed:6} {skipped:7} {count.total() - passed - skipped:7}")


def check(tests: Iterable[Test], options: argparse.Namespace, judge: Judge, expected_file: Path) -> bool:
    """Runs the tests that the options choose, and reports whether there were some and all came out as expected."""
    chosen = [test for test in tests if re.search(options.only, test.name)]
    expected = read_expected(expected_file)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    surprises = 0
    if options.logs:
        (options.logs / "results.txt").unlink(missing_ok=True)
    for outcome in run_all(chosen, options, judge):
        name = outcome.test.name
        counts[name.split("/")[0]][outcome.result] += 1
        if options.logs:
            log(outcome, options.logs)
        if outcome.result != expected(name):
            surprises += 1
            detail = outcome.output[-3000:] if options.verbose else ""
            print(f"{name}: {outcome.result}, expected {expected(name)}", detail, flush=True)
    print_counts(counts)
    print(f"{surprises} unexpected")
    return bool(chosen) and surprises == 0
