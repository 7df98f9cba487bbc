"""Times the work of main.go in NumPy, or with --gpu in PyTorch and CuPy. Each figure is the best of many runs, in
microseconds, from the call until the device has finished."""

import argparse
import re
import time

import numpy


def best(run, seconds):
    run()
    times, began = [], time.perf_counter()
    while time.perf_counter() - began < seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times) * 1e6


def on_cpu(n, side):
    random = numpy.random.default_rng(1)
    x, a = random.standard_normal(n, numpy.float32), random.standard_normal((side, side), numpy.float32)
    y, b, c, mask = x.copy(), a.copy(), a.copy(), x > 0
    a64, b64, c64 = (m.astype(numpy.float64) for m in (a, b, c))
    return {
        "sum/float32": x.sum, "argmin/float32": x.argmin, "scan/float32": lambda: x.cumsum(out=y),
        "filter/float32": lambda: x[mask], "histogram/float32": lambda: numpy.histogram(x, 100, (-5, 5)),
        "sort/float32": lambda: numpy.sort(x), "top100/float32": lambda: numpy.argpartition(x, -100),
        "matmul/float32": lambda: numpy.matmul(a, b, c), "matmul/float32-at": lambda: numpy.matmul(a.T, b, c),
        "matmul/float32-bt": lambda: numpy.matmul(a, b.T, c), "matmul/float64": lambda: numpy.matmul(a64, b64, c64),
    }


def on_gpu(n, side):
    import cupy
    import torch

    torch.backends.cuda.matmul.allow_tf32 = False
    x, a = torch.randn(n, device="cuda"), torch.randn(side, side, device="cuda")
    y, b, c, mask, same = x.clone(), a.clone(), a.clone(), x > 0, cupy.asarray(x)
    a64, b64, a8, b8 = a.double(), b.double(), a.to(torch.int8), b.to(torch.int8)
    keys = (torch.rand(n, device="cuda") < 1 / 8).cumsum(0).int()
    work = {
        "sum/float32": x.sum, "argmin/float32": x.argmin, "scan/float32": lambda: torch.cumsum(x, 0, out=y),
        "filter/float32": lambda: x[mask], "histogram/float32": lambda: torch.histc(x, 100, -5, 5),
        "reducebykey/runs-of-8 (only counts)": lambda: torch.unique_consecutive(keys, return_counts=True),
        "sort/float32 (CuPy)": lambda: cupy.sort(same), "sortbykey/float32": lambda: torch.sort(x, stable=True),
        "top100/float32": lambda: torch.topk(x, 100), "matmul/float32": lambda: torch.matmul(a, b, out=c),
        "matmul/float64": lambda: a64 @ b64, "matmul/int8": lambda: torch._int_mm(a8, b8.T),
    }
    return {name: lambda run=run: (run(), torch.cuda.synchronize()) for name, run in work.items()}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--gpu", action="store_true")
parser.add_argument("--run", default="", help="the benchmarks' names, as a regular expression")
parser.add_argument("--length", type=int, default=1 << 24)
parser.add_argument("--side", type=int, default=1024)
parser.add_argument("--seconds", type=float, default=0.2)
options = parser.parse_args()
for name, run in (on_gpu if options.gpu else on_cpu)(options.length, options.side).items():
    if re.search(options.run, name):
        print(f"{name:36} {best(run, options.seconds):12.3f}", flush=True)
