"""Replays captured launches on the first OpenCL platform: the one host program for kiln and its peers.

Each line of input has the arguments of replay as JSON, and gets a line with its result.
"""
import base64
import ctypes
import hashlib
import json
import os
import sys
import time
import tomllib
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_size_t, c_uint, c_void_p
from pathlib import Path

import numpy as np

import corpus
import outputs
from driver import BUILD_LOG, READ_WRITE, ZERO, call, connect, create, loader, sizes

BINARY_SIZES, BINARIES = 0x1165, 0x1166
IMAGE_TYPES = {1: 0x10F4, 3: 0x10F5, 4: 0x10F1, 5: 0x10F3, 6: 0x10F2}  # by ir.ImageKind
ADDRESS_NONE, FILTER_NEAREST, FILTER_LINEAR = 0x1130, 0x1140, 0x1141
# Recent releases of Clang refuse what their older ones, and so clFFT and FFmpeg, took for a warning.
LENIENCE = b'#pragma clang diagnostic ignored "-Wincompatible-pointer-types"\n#line 1\n'
LEAST_LAUNCHES, MOST_LAUNCHES = 4, 200
MOST_MS = 400  # for all of them, even if that makes fewer than the least

device, context, queue, _ = connect()


class Memory:
    """A buffer or image, and what it held before the launch."""

    def __init__(self, folder, arg):
        self.arg, self.initial = arg, np.fromfile(folder / arg["file"], np.uint8)
        if image := arg.get("image"):
            extent = [image[side] for side in ("Width", "Height", "Depth", "Layers")]
            self.handle = create("clCreateImage", context, READ_WRITE, (c_uint * 2)(image["Order"], image["Type"]),
                                 sizes([IMAGE_TYPES[image["Kind"]], *extent, 0, 0, 0, 0]), None)
            extent[1 if image["Kind"] == 3 else 2] *= extent[3]
            self.kind, self.place = "Image", (sizes([0, 0, 0]), sizes(extent[:3]), ZERO, ZERO)
        else:
            self.handle = create("clCreateBuffer", context, READ_WRITE, c_size_t(self.initial.size), None)
            self.kind, self.place = "Buffer", (ZERO, c_size_t(self.initial.size))
        self.restore()

    def copy(self, direction, host):
        call(f"clEnqueue{direction}{self.kind}", queue, self.handle, 1, *self.place, c_void_p(host.ctypes.data), 0,
             None, None)
        return host

    def restore(self):
        self.copy("Write", self.initial)

    def read(self):
        return self.copy("Read", np.empty_like(self.initial))


def build(folder, binaries):
    """binaries is the folder in which to keep compiled programs, if any."""
    job, source = tomllib.loads((folder / "job.toml").read_text()), (folder / "program.cl").read_bytes()
    options = " ".join([job.get("options", ""), *(f"-I {path}" for path in job.get("include", []))]).encode()
    kept = binaries and Path(binaries, hashlib.sha256(source + options).hexdigest())
    if kept and kept.exists():
        binary = kept.read_bytes()
        program = create("clCreateProgramWithBinary", context, 1, byref(device), sizes([len(binary)]),
                         byref(c_char_p(binary)), None)
    else:
        program = create("clCreateProgramWithSource", context, 1, byref(c_char_p(LENIENCE + source)), None)
    os.chdir(folder)
    if loader.clBuildProgram(program, 1, byref(device), options, None, None):
        log = ctypes.create_string_buffer(1 << 22)
        call("clGetProgramBuildInfo", program, device, BUILD_LOG, c_size_t(len(log)), log, None)
        sys.exit(f"build failed: {log.value.decode(errors='replace')[:300]}")
    if kept and not kept.exists():
        size = c_size_t()
        call("clGetProgramInfo", program, BINARY_SIZES, c_size_t(8), byref(size), None)
        binary = ctypes.create_string_buffer(size.value)
        call("clGetProgramInfo", program, BINARIES, c_size_t(8), byref(c_void_p(ctypes.addressof(binary))), None)
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(binary.raw)
    return program


def bind(kernel, folder, args, cleanup):
    """Sets the kernel's arguments, and returns the memories that it may write, by name."""
    memories, written = {}, {}
    for index, arg in enumerate(args):
        size, value = 8, None
        if "value" in arg:
            value = base64.b64decode(arg["value"])
            size = len(value)
        elif "local_bytes" in arg:
            size = arg["local_bytes"]
        elif "sampler" in arg:
            bits = base64.b64decode(arg["sampler"])[0]
            sampler = create("clCreateSampler", context, bits & 1, ADDRESS_NONE + (bits >> 1 & 7),
                             FILTER_LINEAR if bits & 0x20 else FILTER_NEAREST)
            cleanup.callback(call, "clReleaseSampler", sampler)
            value = byref(sampler)
        elif name := arg.get("memory"):
            if name not in memories:
                memories[name] = Memory(folder, arg)
                cleanup.callback(call, "clReleaseMemObject", memories[name].handle)
            if not arg.get("is_input"):
                written[name] = memories[name]
            value = byref(memories[name].handle)
        call("clSetKernelArg", kernel, index, c_size_t(size), value)
    return written


def check(folder, written):
    """Returns the worst verdict on what the memories hold, and whose it is."""
    verdicts = [("same", "")]
    for name, memory in written.items():
        files = {path.stat().st_ino: path for path in sorted(folder.glob(f"{name}.peer-*.bin"))}
        wants = [np.memmap(path, np.uint8, "r") for path in files.values()]
        verdicts.append((outputs.verdict(memory.arg, memory.read(), wants) if wants else "unchecked", name))
    return max(verdicts, key=lambda pair: outputs.VERDICTS.index(pair[0]))


def replay(folder, seconds, binaries=None, save_as=None, is_checked=False):
    """Repeats a launch for some time. The outputs of the first and the last are saved or checked, if that is asked."""
    folder = Path(folder)
    launch, result, verdicts = corpus.read(folder, "launch"), {}, []
    shape = len(launch["global"]), *(sizes(launch.get(part)) for part in ("offset", "global", "local"))

    def timed():
        start = time.perf_counter()
        call("clEnqueueNDRangeKernel", queue, kernel, *shape, 0, None, None)
        call("clFinish", queue)
        return (time.perf_counter() - start) * 1e3

    def inspect(which):
        if is_checked:
            verdicts.append(("undefined", "") if launch["kernel"] in outputs.UNDEFINED else check(folder, written))
        for name, memory in written.items() if save_as else ():
            memory.read().tofile(folder / f"{name}.peer-{save_as}-{which}.bin")

    with ExitStack() as cleanup:
        start = time.perf_counter()
        program = build(folder, binaries)
        cleanup.callback(call, "clReleaseProgram", program)
        kernel = create("clCreateKernel", program, launch["kernel"].encode())
        cleanup.callback(call, "clReleaseKernel", kernel)
        build_ms = (time.perf_counter() - start) * 1e3
        written = bind(kernel, folder, launch["args"], cleanup)
        first_ms = timed()
        inspect("first")
        changed = [memory for memory in written.values() if not np.array_equal(memory.read(), memory.initial)]
        times, start = [], time.perf_counter()
        while len(times) < LEAST_LAUNCHES or len(times) < MOST_LAUNCHES and time.perf_counter() - start < seconds:
            for memory in changed:
                memory.restore()
            times.append(timed())
            if sum(times) > MOST_MS:
                break
        inspect("last")
    if verdicts:
        result["verdict"], result["buffer"] = max(verdicts, key=lambda pair: outputs.VERDICTS.index(pair[0]))
    return result | dict(ms=min(times), ready_ms=build_ms + max(first_ms - min(times), 0))


answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # Kernels may print.
for line in sys.stdin:
    print(json.dumps(replay(**json.loads(line))), file=answers, flush=True)
