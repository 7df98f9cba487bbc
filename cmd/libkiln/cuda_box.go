//go:build linux && cgo && (amd64 || arm64)

package main

// CUDA's functions that take a box of rows and slices as a structure.

import (
	"runtime"

	"github.com/kiln/kiln/cmd/libkiln/internal/cuda"
	"github.com/kiln/kiln/internal/runtime/queue"
)

var cudaBoxFunctions = map[string]any{
	"cuMemcpy2D cuMemcpy2DUnaligned": boxCopier[cuda.DriverCopy2D](),
	"cuMemcpy2DAsync":                copyDescribed[cuda.DriverCopy2D],
	"cuMemcpy3D":                     boxCopier[cuda.DriverCopy3D](),
	"cuMemcpy3DAsync":                copyDescribed[cuda.DriverCopy3D],
	"cudaMemcpy3D":                   boxCopier[cuda.RuntimeCopy3D](),
	"cudaMemcpy3DAsync":              copyDescribed[cuda.RuntimeCopy3D],
	// The extent is passed by value: on the stack on amd64, and as the address of a copy on arm64.
	"cudaMalloc3D": func(c cudaCall, out, extentCopy address, _, _, _, _, width, height, depth uint64) {
		size := [3]uint64{width, height, depth}
		if runtime.GOARCH == "arm64" {
			size = load[[3]uint64](extentCopy)
		}
		give(out, cuda.PitchedPointer{Width: size[0], Height: size[1]})
		c.allocatePitched(out, out+8, size[0], queue.MultiplyAdd(size[1], size[2], 0))
	},
}

type copyDescription interface{ Copy() cuda.Copy }

func boxCopier[T copyDescription]() func(cudaCall, address) {
	return func(c cudaCall, description address) { copyDescribed[T](c, description, synchronous) }
}

func copyDescribed[T copyDescription](c cudaCall, description address, on handle) {
	need("the description of the copy", description)
	c.copyBox(load[T](description).Copy(), on)
}

// boxIn gives the address and the shape of one side of a copy.
func boxIn(side cuda.Side, size [3]uint64) (address, queue.Rect) {
	rect := rowsOf(side.Pitch, size[0], size[1])
	if size[2] > 1 && queue.MultiplyAdd(side.Origin[1], 1, size[1]) > side.Height {
		refuse(cuda.InvalidValue, "the copy takes %d rows from row %d on, but a slice has %d", size[1], side.Origin[1],
			side.Height)
	}
	if side.Pointer == 0 { // whatever the origin
		return 0, rect
	}
	rect.Size[2], rect.SlicePitch = size[2], queue.MultiplyAdd(side.Pitch, side.Height, 0)
	return address(queue.MultiplyAdd(rect.At(side.Origin).Offset, 1, side.Pointer)), rect
}
