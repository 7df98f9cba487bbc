"""A module here drives one program. DEBIAN or CONDA names its packages, and run carries out one of its STEPS.

Each step has a process of its own, in an empty folder, and the first launch of each kernel in it is captured.
"""
import warnings

import numpy as np

rng = np.random.default_rng(1)


def photo(width, height):
    """SciPy's photograph of a raccoon, as RGB bytes."""
    from scipy import misc, ndimage
    with warnings.catch_warnings(action="ignore"):
        face = misc.face()
    scale = height / face.shape[0], width / face.shape[1]
    return np.dstack([ndimage.zoom(face[..., channel], scale, order=1) for channel in range(3)])


def connect():
    """A PyOpenCL queue."""
    import pyopencl
    return pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
