"""Checks PyOpenCL's arrays and algorithms against numpy, on the first platform."""
import unittest

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import algorithm, clmath, clrandom, scan
from pyopencl.bitonic_sort import BitonicSort
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
COUNT = 100_003


def sample(dtype, count=COUNT, seed=1):
    """The same numbers on the host and on the device."""
    random = np.random.default_rng(seed)
    host = (random.integers(0, 100, count) if np.issubdtype(dtype,
        np.integer) else random.random(count) + 0.5).astype(dtype)
    return host, arrays.to_device(queue, host)


class Checks(unittest.TestCase):
    def test_arrays(self):
        for dtype in (np.int8, np.uint16, np.int32, np.int64, np.float32, np.float64):
            (a, x), (b, y) = sample(dtype), sample(dtype, seed=2)
            assert_allclose((x * y + x).get(), a * b + a, rtol=1e-6)
            assert_array_equal((x > y).get(), a > b)
            assert_array_equal(x[1000:2000].get(), a[1000:2000])
        assert_array_equal(arrays.arange(queue, 5, 500, 3, dtype=np.int32).get(), np.arange(5, 500, 3))
        indices, on_device = sample(np.int32)
        assert_array_equal(arrays.take(x, on_device).get(), a[indices])

    def test_complex_numbers(self):
        a = (sample(np.float32)[0] + 1j * sample(np.float32, seed=2)[0]).astype(np.complex64)
        x = arrays.to_device(queue, a)
        assert_allclose((x * x / x.conj()).get(), a * a / a.conj(), rtol=1e-5)

    def test_elementwise(self):
        for dtype, tolerance in ((np.float32, 1e-6), (np.float64, 1e-14)):
            a, x = sample(dtype)
            for name in ("sin", "exp", "log", "sqrt", "tanh", "floor"):
                assert_allclose(getattr(clmath, name)(x).get(), getattr(np, name)(a), rtol=tolerance)
        out = arrays.empty_like(x)
        ElementwiseKernel(context, "double s, double *x, double *out", "out[i] = s * x[i] + i")(2.5, x, out)
        assert_allclose(out.get(), 2.5 * a + np.arange(COUNT))

    def test_reductions(self):
        for dtype in (np.int32, np.float32, np.float64):
            a, x = sample(dtype)
            assert_allclose(arrays.sum(x).get(), a.sum(dtype=np.float64), rtol=1e-5)
            assert_allclose(arrays.dot(x, x).get(), a.astype(np.float64) @ a, rtol=1e-5)
            self.assertEqual((arrays.min(x).get(), arrays.max(x).get()), (a.min(), a.max()))
        above = ReductionKernel(context, np.int64, "0", "a + b", "x[i] > 1", "double *x")
        self.assertEqual(above(x).get(), (a > 1).sum())

    def test_scans(self):
        a, x = sample(np.int32)
        assert_array_equal(arrays.cumsum(x).get(), a.cumsum())
        assert_array_equal(scan.ExclusiveScanKernel(context, np.int32, "a + b", "0")(x.copy()).get(), a.cumsum() - a)
        kept, count, _ = algorithm.copy_if(x, "ary[i] > 60")
        assert_array_equal(kept.get()[:count.get()], a[a > 60])

    def test_sorts(self):
        a, x = sample(np.int32)
        (ordered,), _ = algorithm.RadixSort(context, "int *keys", "keys[i]", ["keys"])(x, key_bits=8)
        assert_array_equal(ordered.get(), np.sort(a))
        a, x = sample(np.float32, 1 << 12)
        assert_array_equal(BitonicSort(context)(x)[0].get(), np.sort(a))

    def test_random_numbers(self):
        for generator in (clrandom.PhiloxGenerator, clrandom.ThreefryGenerator):
            for dtype in (np.float32, np.float64):
                uniform = generator(context, seed=7).uniform(queue, COUNT, dtype).get()
                assert_allclose(np.quantile(uniform, np.linspace(0, 1, 11)), np.linspace(0, 1, 11), atol=0.01)
                assert_array_equal(generator(context, seed=7).uniform(queue, COUNT, dtype).get(), uniform)
                normal = generator(context, seed=7).normal(queue, COUNT, dtype, mu=3, sigma=2).get()
                assert_allclose((normal.mean(), normal.std()), (3, 2), atol=0.03)


if __name__ == "__main__":
    unittest.main()
