#!/usr/bin/python3
"""Writes this folder's files with NumPy and Pillow, so that the readers are tested on what other programs save."""
from pathlib import Path

import numpy as np
from PIL import Image

here = Path(__file__).parent


def save(name, array, version=None):
    with open(here / f"{name}.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)


cube = np.arange(24, dtype="<i2").reshape(2, 3, 4)
save("plain", cube)
save("version2", cube, (2, 0))
save("version3", cube, (3, 0))
save("big-endian", cube.astype(">i2"))
save("fortran", np.asfortranarray(cube))
save("fortran-big-endian", np.asfortranarray(cube.astype(">i2")))
save("complex", np.asfortranarray(np.array([[1 + 2j, 3 + 4j], [5 + 6j, 7 + 8j]], ">c8")))
save("bool", np.array([True, False]))
save("scalar", np.array(7, "u1"))
save("empty", np.zeros((0, 3), "<f4"))
save("record", np.array([(1, [2, 3])], np.dtype([("tag", "u1"), ("xy", "<u2", (2,))], align=True)))
save("record-big-endian", np.array([([2, 3], 1)], [("xy", ">i8", (2,)), ("tag", ">f4")]))
save("text", np.array(["abc"]))

rgba = np.array([[[255, 0, 0, 255], [10, 200, 30, 1]]], "u1")
Image.fromarray(rgba).save(here / "rgba.png")
Image.fromarray(rgba[..., :3]).save(here / "rgb.png")
Image.fromarray(np.array([[0, 77]], "u1")).save(here / "grey.png")
Image.fromarray(np.array([[[200, 0], [77, 128]]], "u1")).save(here / "grey-alpha.png")
Image.fromarray(np.array([[False, True]])).save(here / "one-bit.png")
Image.fromarray(np.array([[1000, 65535]], "<u2")).save(here / "grey16.png")
palette = Image.fromarray(np.array([[1, 0]], "u1"), "P")
palette.putpalette([10, 200, 30, 255, 0, 0])
palette.save(here / "palette.png", transparency=bytes([1, 255]))
