"""hashcat's benchmark, with its loop counts fixed so that the first launch is a full one."""
import subprocess

DEBIAN = "hashcat"
# Each step's hash mode, its work-items for a compute unit, and its iterations for a launch.
STEPS = dict(md5=(0, 64, 1024), sha1=(100, 64, 512), ntlm=(1000, 64, 1024), sha256=(1400, 64, 256),
             sha512=(1700, 64, 64), sha3=(17400, 64, 64), blake2b=(600, 64, 64), ripemd160=(6000, 64, 128),
             md5crypt=(500, 32, 100), bcrypt=(3200, 2, 4), wpa=(22000, 32, 128), rc4=(13100, 16, 32))


def run(step):
    mode, items, iterations = map(str, STEPS[step])
    subprocess.run(["hashcat", "-b", "-m", mode, "-D", "1", "-n", items, "-u", iterations, "--force", "--quiet",
                    "--self-test-disable"], check=True)
