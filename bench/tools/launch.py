"""Runs one described kernel launch on an OpenCL driver or through the kiln command.

A launch is a dict: kernel, global, local, optional offset, and args. An argument is a scalar (value),
a buffer (count), a one-channel 2D image (image: [width, height]) or local memory (local_bytes).
A target is "pocl", "intel", "nvidia", "oclgrind", "icd:LIBRARY" or "kiln[:DEVICE[:CHECKS]]".
"""
import json
import os
import subprocess
import sys
import tempfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np

DTYPES = dict(char="i1", uchar="u1", short="i2", ushort="u2", int="i4", uint="u4", long="i8", ulong="u8",
              float="f4", double="f8")
BUILD = Path(__file__).resolve().parents[2] / "build"
PEERS = Path(os.environ.get("PEERS", BUILD / "peers"))
KILN = os.environ.get("KILN", str(BUILD / "kiln"))
NO_CACHES = dict(POCL_KERNEL_CACHE="0", CUDA_CACHE_DISABLE="1", KILN_CACHE="off")


@dataclass
class Result:
    status: int
    log: str
    device: str = ""
    build_ms: float = 0.0
    kernel_ms: list = field(default_factory=list)
    findings: list = field(default_factory=list)
    outputs: dict = field(default_factory=dict)


def contents(arg):
    """The starting contents of a buffer or image, the same on every call."""
    dtype = np.dtype(DTYPES[arg["type"]])
    shape = tuple(reversed(arg["image"])) if "image" in arg else (arg["count"],)
    count, fill = int(np.prod(shape)), arg["fill"]
    rng = np.random.default_rng(zlib.crc32(arg["name"].encode()))
    if fill == "skewed":
        values = np.minimum(rng.pareto(0.7, count), 1 << 30)
    elif fill == "random" and dtype.kind == "f":
        values = rng.random(count)
    elif fill in ("random", "sorted"):
        low, high = (0, arg["below"]) if "below" in arg else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        values = rng.integers(low, high, count)
        if fill == "sorted":
            values.sort()
    else:
        index = np.arange(count)
        values = dict(zero=index * 0, one=index * 0 + 1, iota=index, mod7=index % 7)[fill]
    return values.astype(dtype).reshape(shape)


def run(target, source, launch, repeat=1, timeout=300):
    """Runs the launch in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        folder = Path(folder)
        make = _kiln_command if target.split(":")[0] == "kiln" else _driver_command
        command, env = make(target, source, launch, repeat, folder)
        try:
            done = subprocess.run(command, env=os.environ | NO_CACHES | env, capture_output=True, text=True,
                                  errors="replace", timeout=timeout)
        except (subprocess.TimeoutExpired, FileNotFoundError) as error:
            return Result(-1, str(error)[-200:])
        result = Result(done.returncode, done.stderr)
        try:
            report = json.loads(done.stdout)
            result.outputs = {path.stem[4:]: np.load(path).ravel() for path in folder.glob("out-*.npy")}
        except ValueError as error:
            return Result(done.returncode or -1, f"{done.stderr}{done.stdout} ({error})")
        result.device = report.get("device", "")
        result.build_ms = report.get("build_ms", 0.0)
        result.kernel_ms = report.get("kernel_ms") or []
        result.findings = report.get("findings") or []
        timed = len(result.kernel_ms) == repeat and min(result.build_ms, *result.kernel_ms) > 0
        if result.status == 0 and (result.findings or not timed):
            return Result(-1, "exit 0 needs no findings, a build_ms and one kernel_ms for each launch")
        return result


def warm_ms(result):
    return median(result.kernel_ms[1:] or result.kernel_ms)


def compare(targets, source, launch, repeat):
    """Returns each target's device and times, and what went wrong. Outputs must agree with the last target's."""
    results = {target: run(target, source, launch, repeat) for target in targets}
    faults = [f"{target}: exit {r.status}: {r.log.strip()[-200:]}" for target, r in results.items() if r.status]
    faults = faults or [f"{target}: {why}" for target in targets[:-1]
                        if (why := mismatch(launch, results[target].outputs, results[targets[-1]].outputs))]
    if faults:
        return {}, faults
    return {target: dict(device=r.device, ms=warm_ms(r), ready_ms=r.build_ms + max(r.kernel_ms[0] - warm_ms(r), 0))
            for target, r in results.items()}, []


def profile(source, launch):
    """What `kiln profile` prints."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([KILN, "profile", *_kiln_arguments(source, launch, Path(folder))],
                              capture_output=True, text=True)
    return done.stdout + done.stderr


def mismatch(launch, got, want):
    """Says how two sets of outputs differ, or returns None when they agree."""
    for arg in launch["args"]:
        if not arg.get("out"):
            continue
        name, dtype = arg["name"], DTYPES[arg["type"]]
        if name not in got:
            return f"no output {name}"
        a, b = np.ascontiguousarray(got[name]).view(dtype), np.asarray(want[name], dtype)
        if a.shape != b.shape:
            return f"{name} has {a.size} values, want {b.size}"
        tolerance = launch.get("tolerance", 1e-4)
        if a.dtype.kind == "f":
            same = np.isclose(a, b, rtol=tolerance, atol=tolerance * np.abs(b).mean())
        else:
            same = np.abs(a.astype(int) - b) <= launch["off_by"] if "off_by" in launch else a == b
        if 1 - same.mean() > launch.get("may_differ", 0) or np.isnan(a).any():
            first = int(np.argmin(same))
            return f"{name}[{first}] is {a[first]}, want {b[first]} ({int((~same).sum())} differ)"
    return None


def only_driver(target, folder):
    """The environment in which the OpenCL loader sees this target alone. It may write into folder."""
    if target in ("pocl", "intel"):
        home = PEERS / dict(pocl="pocl7", intel="intel")[target]
        # These builds need a newer C++ library than the one that Debian's programs have already loaded.
        return dict(OCL_ICD_VENDORS=f"{home}/etc/OpenCL/vendors", LD_PRELOAD=f"{home}/lib/libstdc++.so.6")
    library = "libnvidia-opencl.so.1" if target == "nvidia" else target.removeprefix("icd:")
    Path(folder, "only.icd").write_text(f"{os.path.abspath(library) if '/' in library else library}\n")
    return dict(OCL_ICD_VENDORS=str(folder))


def _kiln_arguments(source, launch, folder):
    arguments = [str(source), "--kernel", launch["kernel"]]
    for size in ("global", "local", "offset"):
        if launch.get(size):
            arguments += [f"--{size}", ",".join(map(str, launch[size]))]
    for arg in launch["args"]:
        name = arg["name"]
        if "value" in arg:
            arguments.append(f"{name}={arg['value']}")
        elif "local_bytes" in arg:
            arguments.append(f"{name}=local:{arg['local_bytes']}")
        else:
            np.save(folder / f"in-{name}.npy", contents(arg))
            arguments.append(f"{name}=@{folder}/in-{name}.npy")
    return arguments


def _kiln_command(target, source, launch, repeat, folder):
    command = [KILN, "run", *_kiln_arguments(source, launch, folder), "--json", "--repeat", str(repeat)]
    for flag, value in zip(("--device", "--checks"), target.split(":")[1:]):
        command += [flag, value]
    for arg in launch["args"]:
        if arg.get("out"):
            command += ["--out", f"{arg['name']}={folder}/out-{arg['name']}.npy"]
    return command, {}


def _driver_command(target, source, launch, repeat, folder):
    command = [sys.executable, "-B", str(Path(__file__).with_name("driver.py")), str(source), json.dumps(launch),
               str(repeat), str(folder)]
    if target == "oclgrind":
        return ["oclgrind", "--data-races", "--uninitialized", "--global-mem-size", str(1 << 30), *command], {}
    return command, only_driver(target, folder)
