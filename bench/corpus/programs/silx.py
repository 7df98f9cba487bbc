"""The image processing and tomography of silx, and the azimuthal integration of pyFAI, which is built on it."""
import numpy as np

from . import photo

DEBIAN = "python3-silx python3-pyfai python3-pyopencl python3-mako"
STEPS = dict(
    median="medfilt.medfilt2d(image[:256, :256].copy(), 5)",
    statistics="statistics.Statistics(template=image)(image)",
    convolution="convolution.Convolution(image.shape, np.hanning(15).astype('f'))(image)",
    histogram="processing.ImageProcessing(template=image).histogram(image, 256)",
    projection="projection.Projection((256, 256), 180).projection(image[:256, :256].copy())",
    backprojection="backprojection.Backprojection((180, 256)).backprojection(image[:180, :256].copy())",
    csr="integrator.integrate1d(image, 1000, method=('bbox', 'csr', 'opencl'), error_model='poisson')",
    lut="integrator.integrate1d(image, 1000, method=('bbox', 'lut', 'opencl'))",
    binning="integrator.integrate1d(image, 1000, method=('no', 'histogram', 'opencl'))",
    clip="integrator.sigma_clip_ng(image, 500, method=('no', 'csr', 'opencl'), error_model='poisson')",
)


def run(step):
    from pyFAI.azimuthalIntegrator import AzimuthalIntegrator
    from silx.opencl import backprojection, convolution, medfilt, projection, statistics  # noqa: F401
    from silx.opencl import image as processing  # noqa: F401
    image = photo(1024, 768)[..., 1].astype(np.float32)
    integrator = AzimuthalIntegrator(.1, .04, .05, pixel1=1e-4, pixel2=1e-4, wavelength=1e-10)
    eval(STEPS[step], globals() | locals())
