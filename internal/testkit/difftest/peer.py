"""A worker that runs programs on another OpenCL runtime. Its argument is part of that platform's name."""
import base64
import json
import os
import sys

os.environ["PYOPENCL_NO_CACHE"] = "1"
os.environ["POCL_KERNEL_CACHE"] = "0"
import pyopencl as cl


def bind(context, args):
    bound = []
    for arg in args:
        data = base64.b64decode(arg["Data"] or "")
        if arg["Kind"] == "value":
            bound.append(data)
        elif arg["Kind"] == "local":
            bound.append(cl.LocalMemory(len(data)))
        elif arg["Kind"] == "alias":
            bound.append(bound[-1])
        else:
            bound.append(cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=data))
    return bound


def run(queue, kernel, launch):
    args, dims = launch["Args"] or [], launch["Dims"]
    bound = bind(queue.context, args)
    for i, value in enumerate(bound):
        kernel.set_arg(i, value)
    local = launch["Local"][:dims] if launch["Local"][0] else None
    cl.enqueue_nd_range_kernel(queue, kernel, launch["Global"][:dims], local, launch["Offset"][:dims]).wait()
    buffers = [None] * len(args)
    for i, arg in enumerate(args):
        if arg["Kind"] == "output":
            data = bytearray(bound[i].size)
            cl.enqueue_copy(queue, data, bound[i])
            buffers[i] = base64.b64encode(data).decode()
    return {"Buffers": buffers}


def main():
    platforms = [p for p in cl.get_platforms() if sys.argv[1].lower() in (p.name + " " + p.version).lower()]
    if not platforms:
        sys.exit(f"no OpenCL platform is named like {sys.argv[1]!r}")
    context = cl.Context(platforms[0].get_devices()[:1])  # on Intel's runtime a queue does not keep it alive
    queue = cl.CommandQueue(context)
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # some runtimes print as they build
    for line in sys.stdin:
        case = json.loads(line)["Case"]
        try:
            program = cl.Program(queue.context, case["Source"]).build("-w -cl-fp32-correctly-rounded-divide-sqrt")
            kernel = program.all_kernels()[0]
            outcome = {"Runs": [run(queue, kernel, launch) for launch in case["Launches"] or []]}
        except cl.Error as error:
            outcome = {"Refusal": str(error)}
        print(json.dumps(outcome), file=answers, flush=True)


main()
