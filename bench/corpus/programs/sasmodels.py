"""SasView's models of small-angle scattering, with a spread of sizes."""
import os

import numpy as np

DEBIAN = "python3-sasmodels python3-pyopencl"
# Each model, and whether it is computed for a detector's image or for a curve.
STEPS = dict(sphere=True, cylinder=False, ellipsoid=True, core_shell_cylinder=True, parallelepiped=False,
             flexible_cylinder=False, fractal=True, lamellar_hg=True, bcc_paracrystal=True, pearl_necklace=False,
             hayter_msa=True, onion=False)


def run(step):
    os.environ["SAS_OPENCL"] = "0"
    from sasmodels import core, direct_model
    side = np.linspace(-.3, .3, 128)
    q = [axis.ravel() for axis in np.meshgrid(side, side)] if STEPS[step] else [np.logspace(-3, 0, 256)]
    model = core.load_model(step, platform="ocl")
    sizes = [p.name for p in model.info.parameters.call_parameters if p.polydisperse and p.type == "volume"]
    spread = {f"{name}_pd{suffix}": value for name in sizes[:1] for suffix, value in (("", .1), ("_n", 10))}
    direct_model.call_kernel(model.make_kernel(q), spread)
