"""FFmpeg's OpenCL filters, on frames of 720p video."""
import subprocess

import numpy as np

from . import photo

DEBIAN = "ffmpeg"
W, H = 1280, 720
# Each step's pixel format and filter.
STEPS = dict(
    avgblur=("yuv420p", "avgblur_opencl=5"),
    convolution=("yuv420p", "convolution_opencl=0 -1 0 -1 5 -1 0 -1 0"),
    dilation=("yuv420p", "dilation_opencl"),
    sobel=("yuv420p", "sobel_opencl"),
    unsharp=("yuv420p", "unsharp_opencl"),
    nlmeans=("yuv420p", "nlmeans_opencl=r=5"),
    transpose=("yuv420p", "transpose_opencl"),
    pad=("rgba", "pad_opencl=1408:800:64:40"),
    colorkey=("rgba", "colorkey_opencl=green:0.3:0.1"),
    overlay=("yuv420p", "split,overlay_opencl=100:100"),
    xfade=("rgba", "split,xfade_opencl=fade:duration=1"),
    deshake=("yuv420p", "deshake_opencl"),
    tonemap=("p010", "setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc,"
                     "tonemap_opencl=hable:t=bt709:m=bt709:p=bt709:format=p010"),
)


def run(step):
    (pixels, graph), picture = STEPS[step], photo(W, H)
    frames = b"".join(np.roll(picture, (2 * i, 3 * i), (0, 1)).tobytes() for i in range(3))
    subprocess.run(["ffmpeg", "-v", "warning", "-init_hw_device", "opencl=cl", "-filter_hw_device", "cl",
                    "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{W}x{H}", "-i", "-", "-filter_complex",
                    f"format={pixels},hwupload,{graph},hwdownload,format={pixels}", "-f", "null", "-"],
                   input=frames, check=True)
