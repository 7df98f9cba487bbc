"""ViennaCL's sparse matrices and iterative solvers."""
import subprocess
from pathlib import Path

DEBIAN = "libviennacl-dev ocl-icd-opencl-dev g++"
STEPS = ("solvers",)


def run(step):
    subprocess.run(["g++", "-w", "-DVIENNACL_WITH_OPENCL", Path(__file__).with_suffix(".cpp"), "-lOpenCL"], check=True)
    subprocess.run(["./a.out"], check=True)
