//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"os"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/frontend/opencl"
)

const sizeBytes = 8 // of a size_t

// withSubGroupSize adds the environment's size to a program's options, so that binaries and captures keep it.
func withSubGroupSize(options string) string {
	if size := os.Getenv("KILN_SUB_GROUP_SIZE"); size != "" {
		return opencl.SubGroupOption + size + " " + options
	}
	return options
}

//export kilnGetKernelSubGroupInfo
func kilnGetKernelSubGroupInfo(
	h, device handle, name uint32, inputSize uint64, input address, room uint64, value, sizeOut address,
) int32 {
	return answer("clGetKernelSubGroupInfo", func(c *call) {
		k, q := find[*kernel](c, "kernel", h), query{name, room, value, sizeOut}
		if device != 0 {
			find[*computeDevice](c, "device", device)
		}
		lanes := uint64(k.SubGroupLanes())
		switch name {
		case cl.KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
			q.give(max(uint64(k.SubGroupSize), min(lanes, productOf(input, inputSize, 3))))
		case cl.KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
			q.give((productOf(input, inputSize, 3) + lanes - 1) / lanes)
		case cl.KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
			dimensions := uint64(3)
			if value != 0 {
				dimensions = min(max(room/sizeBytes, 1), 3)
			}
			q.give(k.groupOf(productOf(input, inputSize, 1), dimensions))
		default:
			q.from(info{
				cl.KERNEL_MAX_NUM_SUB_GROUPS:           (toldGroupSize() + lanes - 1) / lanes,
				cl.KERNEL_COMPILE_NUM_SUB_GROUPS:       uint64(0),
				cl.KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: uint64(k.SubGroupSize),
			})
		}
	})
}

// productOf multiplies the sizes in an input_value, which may have up to so many.
func productOf(input address, bytes, most uint64) uint64 {
	if input == 0 || bytes == 0 || bytes%sizeBytes != 0 || bytes/sizeBytes > most {
		refuse(cl.INVALID_VALUE, "input_value must point to at least 1 and at most %d of size_t, "+
			"but it is %#x and input_value_size is %d", most, uint64(input), bytes)
	}
	product := uint64(1)
	for _, size := range array[uint64](input, bytes/sizeBytes) {
		product *= size
	}
	return product
}

// groupOf is a group size that gives so many full sub-groups, or zeros if the kernel can have none such.
func (k *kernel) groupOf(subGroups, dimensions uint64) []uint64 {
	lanes, size := uint64(k.SubGroupLanes()), k.GroupSize
	if size[0] == 0 {
		size = [3]uint64{subGroups * lanes, 1, 1}
	}
	items := uint64(1)
	for _, extent := range size[:dimensions] {
		items *= extent
	}
	if subGroups > toldGroupSize()/lanes || items == 0 || items != subGroups*lanes || items != size[0]*size[1]*size[2] {
		size = [3]uint64{}
	}
	return size[:dimensions]
}
