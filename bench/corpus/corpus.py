"""The corpus on disk, and the processes that replay its launches.

The folder has PROGRAM/NAME/ for each launch: the job that kiln captured, its description in launch.json, each peer's
outputs, and in peers.json the peers' times when the launch was admitted.
"""
import hashlib
import json
import math
import os
import select
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tools"))
from launch import BUILD, KILN, only_driver  # noqa: E402

CORPUS = Path(os.environ.get("CORPUS", BUILD / "corpus")).resolve()
PEERS = ("pocl", "intel")
PARTS = ("tuning", "set-aside")
LEAST_MS, MOST_MS = 0.1, 200  # on the best peer, with two threads
# NumPy's own threads would spin while the first launches are timed, and kiln's cache would hide its compile time.
SETTINGS = dict(OPENBLAS_NUM_THREADS="1", KILN_CACHE="off", POCL_CACHE_DIR=str(CORPUS / ".cache/pocl"))
THREAD_VARIABLES = ("KILN_THREADS", "POCL_CPU_MAX_CU_COUNT", "DPCPP_CPU_NUM_CUS")


def part_of(program, kernel):
    """Builds of one kernel with other options share its name, and so its part."""
    digest = hashlib.sha256(f"{program}/{kernel}".encode()).digest()
    return PARTS[int.from_bytes(digest, "big") % 3 == 0]


def name_of(folder):
    return f"{folder.parent.name}/{folder.name}"


def read(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


def best_ms(results):
    return min(result.get("ms", math.inf) for result in results)


def launches(part):
    """A launch that was admitted on a busy machine drops out when a shorter time is recorded."""
    folders = sorted(path.parent for path in CORPUS.glob("*/*/peers.json"))
    return [folder for folder in folders if best_ms(read(folder, "peers").values()) >= LEAST_MS
            and part in ("all", part_of(folder.parent.name, read(folder, "launch")["kernel"]))]


class Runtime:
    """A process of host.py on one driver. It starts when it is needed, and again after a crash."""

    def __init__(self, target, settings=(), threads=None):
        self.target, self.threads, self.process = target, threads, None
        self.scratch = tempfile.TemporaryDirectory()
        self.env = os.environ | SETTINGS | dict(settings)
        if threads:
            self.env |= dict.fromkeys(THREAD_VARIABLES, str(threads))
        driver = target if target in PEERS else f"icd:{Path(self.env.get('KILN', KILN)).resolve().parent}/libkiln.so"
        self.env |= only_driver(driver, self.scratch.name)
        self.log = Path(self.scratch.name, "log")

    def start(self):
        cores = sorted(os.sched_getaffinity(0))[:self.threads]
        with self.log.open("w") as log:
            self.process = subprocess.Popen([sys.executable, "-B", HERE / "host.py"], env=self.env, text=True,
                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                                            preexec_fn=lambda: os.sched_setaffinity(0, cores))

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def ask(self, timeout, **request):
        """Returns what host.replay does, or else {"error": why}."""
        if not self.process:
            self.start()
        if self.target == "intel":  # It has no compile cache of its own.
            request["binaries"] = CORPUS / ".cache/intel"
        print(json.dumps(request, default=str), file=self.process.stdin, flush=True)
        if not select.select([self.process.stdout], [], [], timeout)[0]:
            self.stop()
            return dict(error=f"no answer in {timeout} s")
        if answer := self.process.stdout.readline():
            return json.loads(answer)
        status, self.process = self.process.wait(), None
        return dict(error=f"exit {status}: {self.log.read_text(errors='replace').strip()[-400:]}")
