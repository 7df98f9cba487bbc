"""CLBlast's BLAS routines."""
from ctypes import CDLL, byref, c_double, c_float, c_size_t, c_void_p

import numpy as np

from . import connect, rng

DEBIAN = "libclblast1 python3-pyopencl"
N, LONG = 1024, 1 << 20
ROWS, PLAIN, TURNED, UPPER, NON_UNIT, LEFT, CORRELATE = "101", "111", "112", "121", "131", "141", "151"
# A routine's arguments: a string is one of CLBlast's constants, and a letter a buffer.
a, b, c = b"a", b"b", b"c"
A, B, C, X, Y = (a, 0, N), (b, 0, N), (c, 0, N), (b, 0, 1), (c, 0, 1)
STEPS = dict(
    Saxpy=(LONG, 2., *X, *Y),
    Sscal=(LONG - 3, 2., *Y),
    Sswap=(LONG, *X, *Y),
    Sdot=(LONG, a, 0, *X, *Y),
    Snrm2=(LONG, a, 0, *X),
    Dasum=(LONG, a, 0, *X),
    iSamax=(LONG, a, 0, *X),
    Shad=(LONG, 2., a, 0, 1, *X, .5, *Y),
    Sgemv=(ROWS, PLAIN, N, N, 2., *A, *X, .5, *Y),
    Dgemv=(ROWS, TURNED, N, N, 2., *A, *X, .5, *Y),
    Ssymv=(ROWS, UPPER, N, 2., *A, *X, .5, *Y),
    Sgbmv=(ROWS, PLAIN, N, N, 100, 100, 2., *A, *X, .5, *Y),
    Sger=(ROWS, N, N, 2., *X, *Y, *A),
    Ssyr=(ROWS, UPPER, N, 2., *X, *A),
    Ssyr2=(ROWS, UPPER, N, 2., *X, *Y, *A),
    Strsv=(ROWS, UPPER, PLAIN, NON_UNIT, N, *A, *Y),
    Sgemm=(ROWS, PLAIN, PLAIN, 1000, 1000, 1000, 2., *A, *B, .5, *C),
    Dgemm=(ROWS, PLAIN, TURNED, 256, 256, 256, 2., *A, *B, .5, *C),
    Ssymm=(ROWS, LEFT, UPPER, 384, 384, 2., *A, *B, .5, *C),
    Ssyrk=(ROWS, UPPER, PLAIN, 512, 512, 2., *A, .5, *C),
    Strsm=(ROWS, LEFT, UPPER, PLAIN, NON_UNIT, 512, 512, 2., *A, *B),
    Somatcopy=(ROWS, TURNED, N, N, 2., *A, *B),
    Sim2col=(CORRELATE, 16, 64, 64, 3, 3, 1, 1, 1, 1, 1, 1, a, 0, b, 0),
    Scol2im=(CORRELATE, 16, 64, 64, 3, 3, 1, 1, 1, 1, 1, 1, a, 0, b, 0),
    Sconvgemm=(CORRELATE, 16, 56, 56, 3, 3, 1, 1, 1, 1, 1, 1, 32, 2, a, 0, b, 0, c, 0),
    SgemmStridedBatched=(ROWS, PLAIN, PLAIN, 64, 64, 64, 2., a, 0, 64, 4096, b, 0, 64, 4096, .5, c, 0, 64, 4096, 64),
)


def run(step):
    from pyopencl.array import to_device
    queue, real = connect(), c_double if step[0] == "D" else c_float
    matrices = {name: to_device(queue, (rng.random((N, N)) + N * np.eye(N)).astype(real)) for name in (a, b, c)}
    convert = {str: int, int: c_size_t, float: real, bytes: lambda name: c_void_p(matrices[name].data.int_ptr)}
    routine = getattr(CDLL("libclblast.so.1"), f"CLBlast{step}")
    status = routine(*(convert[type(x)](x) for x in STEPS[step]), byref(c_void_p(queue.int_ptr)), None)
    assert status == 0, f"error {status}"
    queue.finish()
