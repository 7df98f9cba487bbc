"""darktable's export of a raw photograph, with one more module switched on in each step."""
import re
import struct
import subprocess
from pathlib import Path

import numpy as np

from . import connect, photo

DEBIAN = "darktable python3-tifffile python3-pyopencl"
W, H = 960, 640
# Each step's module, the version of its settings, and those settings in order.
STEPS = dict(
    exposure=("exposure", 6, 0, 0., .7, 50., -4., 0),
    rcd=("demosaic", 4, 0, 0., 1, 5, 1, .2),
    ppg=("demosaic", 4, 1, .1, 0, 0, 1, .2),
    vng=("demosaic", 4, 0, 0., 0, 2, 1, .2),
    sharpen=("sharpen", 1, 2., .5, .5),
    bilateral=("bilat", 3, 0, 20., 20., .25, .5),
    laplacian=("bilat", 3, 1, .5, .5, .25, .5),
    nlmeans=("nlmeans", 2, 2., 50., .5, 1.),
    lowpass=("lowpass", 4, 0, 10., 1., 0., 1., 0, 1),
    highpass=("highpass", 1, 50., 50.),
    soften=("soften", 1, 50., 100., .33, 50.),
    bloom=("bloom", 1, 20., 90., 25.),
    velvia=("velvia", 2, 25., 1.),
    monochrome=("monochrome", 2, 0., 0., 2., 0.),
    splittoning=("splittoning", 1, 0., .5, .2, .5, .5, 33.),
    graduated=("graduatednd", 1, 1., 0., 0., 50., 0., 0.),
    colisa=("colisa", 1, .2, .1, .1),
    shadows=("shadhi", 5, 0, 100., 50., 0., -50., 0., 50., 100., 50., 127, .000001, 0),
    diffuse=("diffuse", 2, 1, 0., 8, 1., 0., 1., 1., 1., 1., 0., -.25, -.25, -.25, -.25, 0),
)
SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="4"
 darktable:auto_presets_applied="0" darktable:history_end="1" darktable:iop_order_version="2">
<darktable:history><rdf:Seq><rdf:li darktable:num="0" darktable:operation="{}" darktable:enabled="1"
 darktable:modversion="{}" darktable:params="{}" darktable:multi_name="" darktable:multi_priority="0"/>
</rdf:Seq></darktable:history></rdf:Description></rdf:RDF></x:xmpmeta>"""


def write_raw(path):
    """The photograph as a sensor with a Bayer filter would record it, in a DNG file."""
    import tifffile
    rows, columns = np.mgrid[:H, :W]
    mosaic = (photo(W, H)[rows, columns, rows % 2 + columns % 2] / 255) ** 2.2 * 50000
    from_xyz = [number for x in (324, -154, -50, -97, 188, 4, 6, -20, 106) for number in (x, 100)]
    tifffile.imwrite(path, mosaic.astype("u2"), photometric="cfa", subfiletype=0, metadata=None, extratags=[
        (271, "s", 0, "Bench"), (272, "s", 0, "Bench"), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)),
        (50706, "B", 4, (1, 4, 0, 0)), (50708, "s", 0, "Bench"), (50721, "2i", 9, from_xyz),
        (50728, "2I", 3, (1, 1) * 3), (50778, "H", 1, 21)])


def run(step):
    module, version, *settings = STEPS[step]
    packed = b"".join(struct.pack("f" if isinstance(x, float) else "i", x) for x in settings)
    write_raw("photo.dng")
    Path("photo.xmp").write_text(SIDECAR.format(module, version, packed.hex()))
    # darktable uses a CPU device only if it has settings for it. These are its defaults, with the device switched on.
    device = re.sub("[^a-z0-9]", "", connect().device.name.lower())
    subprocess.run(["darktable-cli", "photo.dng", "photo.xmp", "photo.jpg", "--core", "-d", "opencl", "--conf",
                    "opencl=TRUE", "--conf", f"cldevice_v4_{device}=0 0 0 16 16 128 0 0 0.0 0.0"], check=True)
