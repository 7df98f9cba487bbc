//go:build linux && cgo && (amd64 || arm64)

package main

// CUDA's allocations and copies. Device, pinned and managed memory are the three types of unified shared memory.

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/cmd/libkiln/internal/cuda"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/runtime/audit"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/runtime/svm"
	"github.com/kiln/kiln/internal/source/words"
)

const (
	deviceMemory, pinnedMemory, managedMemory = cl.MEM_TYPE_DEVICE_INTEL, cl.MEM_TYPE_HOST_INTEL, cl.MEM_TYPE_SHARED_INTEL

	cudaAlignment, pitchAlignment = 256, 512

	// synchronous is the stream of a function that takes none.
	synchronous = ^handle(0)
)

var cudaMemoryFunctions = map[string]any{
	"cuMemAlloc cudaMalloc cudaMallocAsync":                      allocator(deviceMemory),
	"cuMemAllocHost cuMemHostAlloc cudaMallocHost cudaHostAlloc": allocator(pinnedMemory),
	"cuMemAllocManaged cudaMallocManaged":                        allocator(managedMemory),
	"cudaMallocFromPoolAsync":                                    allocator(deviceMemory),
	"cuMemAllocPitch cudaMallocPitch":                            cudaCall.allocatePitched,
	"cuMemFree cudaFree":                                         func(c cudaCall, p address) { c.free(p, false) },
	"cuMemFreeHost cudaFreeHost":                                 func(c cudaCall, p address) { c.free(p, true) },
	"cudaFreeAsync": func(c cudaCall, p address, on handle) {
		if p == 0 {
			return
		}
		c.checkFree(p, false)
		c.submit(on, audit.Work{Command: queue.Command{Always: true, Run: func() error {
			c.context.freeOrReport(c.name, p)
			return nil
		}}})
	},
	"cuMemGetInfo cudaMemGetInfo": func(c cudaCall, free, total address) {
		all, used := c.device(0).MemoryBytes, uint64(0)
		for _, a := range heap.Load().Live() {
			used += uint64(a.Size)
		}
		room := min(all, maxAllocation()) // Programs allocate what is free in one piece.
		store(free, room-min(room, used))
		store(total, all)
	},
	"cuMemGetAddressRange": func(c cudaCall, base, size, p address) {
		a := allocationAt(p)
		if a == nil {
			refuse(cuda.NotFound, "%#x is in no allocation", p)
		}
		store(base, a.Address)
		store(size, a.Size)
	},
	"cuMemHostGetDevicePointer cudaHostGetDevicePointer": func(c cudaCall, out, p address) {
		if a := allocationAt(p); a == nil || !a.IsExposed {
			refuse(cuda.InvalidValue, "%#x is not from cudaHostAlloc or its like: kernels cannot reach registered memory", p)
		}
		give(out, p)
	},
	"cudaPointerGetAttributes": func(c cudaCall, out, p address) {
		var memoryType uint64
		var onDevice address
		if a := allocationAt(p); a != nil {
			memoryType, onDevice = map[uint32]uint64{pinnedMemory: 1, deviceMemory: 2, managedMemory: 3}[ownerOf(a).usmType], p
		}
		onHost := map[bool]address{true: p}[memoryType != 2]
		give(out, [3]uint64{memoryType, uint64(onDevice), uint64(onHost)})
	},

	"cuMemcpy": copier(cuda.Inferred), "cuMemcpyAsync": asyncCopier(cuda.Inferred),
	"cuMemcpyHtoD": copier(cuda.HostToDevice), "cuMemcpyHtoDAsync": asyncCopier(cuda.HostToDevice),
	"cuMemcpyDtoH": copier(cuda.DeviceToHost), "cuMemcpyDtoHAsync": asyncCopier(cuda.DeviceToHost),
	"cuMemcpyDtoD": copier(cuda.DeviceToDevice), "cuMemcpyDtoDAsync": asyncCopier(cuda.DeviceToDevice),
	"cudaMemcpy": func(c cudaCall, to, from address, size uint64, way cuda.Direction) {
		c.copy(to, from, size, way, synchronous)
	},
	"cudaMemcpyAsync": cudaCall.copy,
	"cudaMemcpy2D": func(c cudaCall, to address, toPitch uint64, from address, fromPitch, width, height uint64,
		way cuda.Direction) {
		c.copyRows(to, toPitch, from, fromPitch, width, height, way, synchronous)
	},
	"cudaMemcpy2DAsync": cudaCall.copyRows,
	"cudaMemcpyToSymbol": func(c cudaCall, symbol, from address, size, offset uint64, way cuda.Direction) {
		c.copyToSymbol(symbol, from, size, offset, way, synchronous)
	},
	"cudaMemcpyToSymbolAsync": cudaCall.copyToSymbol,
	"cudaMemcpyFromSymbol": func(c cudaCall, to, symbol address, size, offset uint64, way cuda.Direction) {
		c.copyFromSymbol(to, symbol, size, offset, way, synchronous)
	},
	"cudaMemcpyFromSymbolAsync": cudaCall.copyFromSymbol,

	"cuMemsetD8 cudaMemset": func(c cudaCall, to address, value byte, size uint64) {
		c.fill(to, queue.Run(0, size), []byte{value}, synchronous)
	},
	"cuMemsetD8Async cudaMemsetAsync": func(c cudaCall, to address, value byte, size uint64, on handle) {
		c.fill(to, queue.Run(0, size), []byte{value}, on)
	},
	"cuMemsetD32": func(c cudaCall, to address, value uint32, count uint64) {
		c.fillWords(to, value, count, synchronous)
	},
	"cuMemsetD32Async": cudaCall.fillWords,
	"cudaMemset2DAsync": func(c cudaCall, to address, pitch uint64, value byte, width, height uint64, on handle) {
		c.fill(to, rowsOf(pitch, width, height), []byte{value}, on)
	},
	"cudaMemset2D": func(c cudaCall, to address, pitch uint64, value byte, width, height uint64) {
		c.fill(to, rowsOf(pitch, width, height), []byte{value}, synchronous)
	},
}

func allocator(usmType uint32) func(cudaCall, address, uint64) {
	return func(c cudaCall, out address, size uint64) {
		if give[address](out, 0); size != 0 {
			store(out, c.allocate(usmType, size, currentCall()))
		}
	}
}

// allocate has no caller for what the host does not free.
func (c cudaCall) allocate(usmType uint32, size uint64, made *audit.Call) address {
	request := svm.Request{Size: int64(size), Alignment: cudaAlignment, IsExposed: usmType != deviceMemory}
	return c.context.allocateInHeap(request, &allocation{usmType: usmType, made: made})
}

func (c cudaCall) allocatePitched(out, pitchOut address, width, height uint64) {
	pitch := queue.MultiplyAdd(width, 1, pitchAlignment-1) &^ (pitchAlignment - 1)
	give(pitchOut, pitch)
	allocator(deviceMemory)(c, out, queue.MultiplyAdd(pitch, height, 0))
}

// free waits for the device, unless there is nothing to free.
func (c cudaCall) free(p address, isPinned bool) {
	if p != 0 {
		c.synchronize()
		c.checkFree(p, isPinned)
		c.context.free(p)
	}
}

func (c cudaCall) reset() {
	c.synchronize()
	heap.Load().FreeAll(func(a *svm.Allocation) bool { return ownerOf(a).context == c.context && ownerOf(a).made != nil })
	resetVariables()
}

func (c cudaCall) checkFree(p address, isPinned bool) {
	switch a, problem := c.context.toFree(p); {
	case a == nil:
		c.mistake(check.DoubleFree, cuda.InvalidValue, nil, "free each allocation once, by the pointer that it was made with",
			"is given a pointer that cannot be freed: %s", problem)
	case ownerOf(a).made == nil || (ownerOf(a).usmType == pinnedMemory) != isPinned:
		c.mistake(check.DoubleFree, cuda.InvalidValue, ownerOf(a).made, "pinned memory is freed by cudaFreeHost, other "+
			"allocations by cudaFree, and variables not at all", "is given memory that is not its to free")
	}
}

func rowsOf(pitch, width, height uint64) queue.Rect {
	if width > pitch && height > 1 {
		refuse(cuda.InvalidPitch, "the rows have %d bytes, but their pitch is %d", width, pitch)
	} else if height == 0 {
		return queue.Run(0, 0)
	}
	return queue.Rect{Size: [3]uint64{width, height, 1}, RowPitch: pitch}
}

// side checks the source or the destination of a copy. Pinned and managed memory count as both the host's and the
// device's.
func (c cudaCall) side(name string, p address, rect queue.Rect, isOnDevice, isOnHost bool) extent {
	need("the "+name, p)
	const directions = "check the direction, and that the destination comes before the source"
	switch a, size := allocationAt(p), rect.End(); {
	case a == nil && isFreed(p):
		c.mistake(check.UseAfterFree, cuda.InvalidValue, nil, "free it only after its last use",
			"has a %s (%#x) that has been freed", name, p)
	case a == nil && isOnDevice:
		c.mistake(check.Argument, cuda.InvalidValue, nil, directions,
			"takes its %s for device memory, but %#x is the host's", name, p)
	case a == nil:
	case isOnHost && !a.IsExposed:
		c.mistake(check.Argument, cuda.InvalidValue, ownerOf(a).made, directions,
			"takes its %s for the host's memory, but %#x is the device's", name, p)
	case queue.MultiplyAdd(size, 1, uint64(p)-a.Address) > uint64(a.Size):
		c.mistake(check.OutOfBounds, cuda.InvalidValue, ownerOf(a).made, "sizes are in bytes: copy less, or allocate more",
			"reaches %s from byte %d of its %s, an allocation of %s", words.Counted(size, "byte"), uint64(p)-a.Address, name,
			words.Counted(a.Size, "byte"))
	}
	e := extentAt(cuda.InvalidValue, "the "+name, p, rect.End())
	e.Rect = rect
	return e
}

func copier(way cuda.Direction) func(cudaCall, address, address, uint64) {
	return func(c cudaCall, to, from address, size uint64) { c.copy(to, from, size, way, synchronous) }
}

func asyncCopier(way cuda.Direction) func(cudaCall, address, address, uint64, handle) {
	return func(c cudaCall, to, from address, size uint64, on handle) { c.copy(to, from, size, way, on) }
}

func (c cudaCall) copy(to, from address, size uint64, way cuda.Direction, on handle) {
	c.copyRows(to, size, from, size, size, 1, way, on)
}

func (c cudaCall) copyToSymbol(symbol, from address, size, offset uint64, way cuda.Direction, on handle) {
	c.copy(c.within(symbol, offset), from, size, way, on)
}

func (c cudaCall) copyFromSymbol(to, symbol address, size, offset uint64, way cuda.Direction, on handle) {
	c.copy(to, c.within(symbol, offset), size, way, on)
}

func (c cudaCall) copyRows(to address, toPitch uint64, from address, fromPitch, width, height uint64,
	way cuda.Direction, on handle) {
	c.copyBox(cuda.Copy{
		To: cuda.Side{Pointer: uint64(to), Pitch: toPitch}, From: cuda.Side{Pointer: uint64(from), Pitch: fromPitch},
		Size: [3]uint64{width, height, 1}, Way: way,
	}, on)
}

// copyBox waits just where CUDA promises to, so that a program which relies on more has its race found.
func (c cudaCall) copyBox(box cuda.Copy, on handle) {
	way := box.Way
	if way > cuda.Inferred {
		refuse(cuda.InvalidDirection, "the direction is %d, which means nothing", way)
	} else if slices.Contains(box.Size[:], 0) {
		return
	}
	to, toRect := boxIn(box.To, box.Size)
	from, fromRect := boxIn(box.From, box.Size)
	toDevice, fromDevice := way == cuda.HostToDevice || way == cuda.DeviceToDevice, way>>1 == 1
	target := c.side("destination", to, toRect, toDevice, !toDevice && way != cuda.Inferred)
	source := c.side("source", from, fromRect, fromDevice, !fromDevice && way != cuda.Inferred)
	isBlocking := target.allocation == nil || on == synchronous && (isHosts(target) || isHosts(source))
	if source.allocation == nil && !isBlocking { // The host may use pageable memory again at once.
		source.Memory = queue.Borrow(bytes.Clone(source.Memory.Bytes))
	}
	c.transfer(on, c.context.using(queue.Copy(target.View, source.View), target, source), isBlocking)
}

func isHosts(e extent) bool { return e.allocation == nil || e.allocation.IsExposed }

func (c cudaCall) fill(to address, rect queue.Rect, pattern []byte, on handle) {
	if rect.Size[0] != 0 {
		target := c.side("destination", to, rect, true, false)
		c.transfer(on, c.context.using(queue.Fill(target.View, pattern), target), on == synchronous && isHosts(target))
	}
}

func (c cudaCall) fillWords(to address, value uint32, count uint64, on handle) {
	if to%4 != 0 {
		refuse(cuda.InvalidValue, "the destination %#x is not a multiple of 4", to)
	}
	c.fill(to, queue.Run(0, queue.MultiplyAdd(count, 4, 0)), binary.LittleEndian.AppendUint32(nil, value), on)
}

func (c cudaCall) transfer(on handle, command queue.Command, isBlocking bool) {
	if on == synchronous {
		on = 0
	}
	c.submit(on, audit.Work{Command: command, IsBlocking: isBlocking})
}
