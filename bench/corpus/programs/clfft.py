"""clFFT's transforms, through its own client."""
import subprocess

DEBIAN = "clfft-client"
STEPS = dict(
    batch="-x 1024 -b 256",
    mixed="-x 3000 -b 64 --inv",
    double="-x 512 -b 256 --double",
    long="-x 1048576",
    plane="-x 1024 -y 512 -o",
    real="-x 2048 -b 256 --inLayout 5 --outLayout 3 -o",
)


def run(step):
    subprocess.run(["clFFT-client", "--cpu", *STEPS[step].split()], check=True)
