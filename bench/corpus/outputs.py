"""Judges a launch's outputs by those of the peers."""
import numpy as np

# From best to worst. bench/README.md says what each means.
VERDICTS = ("same", "close", "rounded", "reordered", "unstable", "undefined", "unchecked", "WRONG")
UNDEFINED = {"ppg_demosaic_green"}  # darktable's kernel stores components of a float4 that it never set.
TOLERANCE = 1e-3
FLOATS = dict(half="f2", float="f4", double="f8")
IMAGE_SCALARS = {0x10D2: "uchar", 0x10D3: "ushort", 0x10DD: "half", 0x10DE: "float"}  # by channel type
INTEGERS = dict(char="i1", uchar="u1", short="i2", ushort="u2", int="i4", uint="u4", long="i8", ulong="u8")


def view(data, dtype):
    return data[:len(data) - len(data) % np.dtype(dtype).itemsize].view(dtype)


def as_doubles(data):
    return view(data, "i8").astype("f8").view("u1")


def are_close(got, want, dtype):
    """Subnormal numbers must be equal: they are what small integers look like when they are read as floats."""
    got, want = view(got, dtype), view(want, dtype)
    bits = f"u{got.itemsize}"
    differs = got.view(bits) != want.view(bits)
    with np.errstate(all="ignore"):
        sizes = np.abs(want[np.isfinite(want) & (want != 0)])
        typical = np.median(sizes[::len(sizes) // 10000 + 1]) if len(sizes) else 0
        got, want = got[differs], want[differs]
        return differs.any() and typical >= np.finfo(dtype).tiny and bool(
            np.isclose(got, want, TOLERANCE, TOLERANCE * typical, equal_nan=True).all())


def judge(arg, got, want):
    if np.array_equal(got, want):
        return "same"
    scalar = IMAGE_SCALARS.get(arg["image"]["Type"]) if "image" in arg else arg.get("scalar")
    is_untyped = "image" not in arg and scalar in (None, "char", "uchar")  # OpenCV passes every matrix as bytes.
    floats = ["f4", "f8"] if is_untyped else [FLOATS[scalar]] if scalar in FLOATS else []
    if any(are_close(got, want, dtype) for dtype in floats):
        return "close"
    if scalar in INTEGERS:
        a, b = view(got, INTEGERS[scalar]), view(want, INTEGERS[scalar])
        if a.itemsize <= 2 and (np.maximum(a, b) - np.minimum(a, b)).view(f"u{a.itemsize}").max() <= 1:
            return "rounded"
    if np.array_equal(np.sort(view(got, "u4")), np.sort(view(want, "u4"))):
        return "reordered"
    return "WRONG"


def verdict(arg, got, wants):
    """wants has the outputs of every run on a peer."""
    best = "WRONG"
    for want in wants:
        best = min(best, judge(arg, got, want), key=VERDICTS.index)
        if best == "same":
            break
    if best == "WRONG" and any(judge(arg, want, wants[0]) in ("reordered", "WRONG") for want in wants[1:]):
        # OpenMM adds up forces as 64-bit fixed-point numbers, which carry the rounding of the floats.
        is_near = arg.get("scalar") in ("long", "ulong") and any(
            are_close(as_doubles(got), as_doubles(want), "f8") for want in wants)
        return "close" if is_near else "unstable"
    return best
