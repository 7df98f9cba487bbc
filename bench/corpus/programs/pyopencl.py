"""PyOpenCL's arrays and parallel algorithms, on a million elements."""
from . import connect, rng

DEBIAN = "python3-pyopencl python3-mako"
N = 1 << 20
STEPS = dict(
    arithmetic="(2 * x + y) / y",
    power="x ** y",
    maths="clmath.sin(x), clmath.log(y), clmath.tanh(x), clmath.erf(x)",
    bessel="clmath.bessel_jn(3, array.to_device(queue, rng.random(N // 8) * 20))",
    complex="clmath.exp(x + 1j * y)",
    take="array.take(x, keys)",
    sum="array.sum(x)",
    dot="array.dot(x, y)",
    max="array.max(keys)",
    cumsum="array.cumsum(keys)",
    copy_if="algorithm.copy_if(keys, 'ary[i] % 3 == 0')",
    unique="algorithm.unique(keys)",
    radix="algorithm.RadixSort(queue.context, 'int *keys', 'keys[i]', ['keys'])(keys, key_bits=8)",
    bitonic="bitonic_sort.BitonicSort(queue.context)(x)",
    philox="clrandom.PhiloxGenerator(queue.context, seed=1).fill_uniform(x)",
    threefry="clrandom.ThreefryGenerator(queue.context, seed=1).fill_normal(x)",
)


def run(step):
    from pyopencl import algorithm, array, bitonic_sort, clmath, clrandom  # noqa: F401
    queue = connect()
    x, y, keys = (array.to_device(queue, host) for host in (*rng.random((2, N), "f") + 1, rng.integers(0, N, N, "i")))
    eval(STEPS[step], globals() | locals())
    queue.finish()
