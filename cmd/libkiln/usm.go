//go:build linux && cgo && (amd64 || arm64)

package main

// The functions of cl_intel_unified_shared_memory.

import "C"

import (
	gocontext "context"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/runtime/svm"
)

func allocateUnified(c *call, usmType uint32, in, device handle, list address, size uint64, alignment uint32) address {
	x, owner := find[*context](c, "context", in), &allocation{usmType: usmType, device: device}
	if device != 0 || usmType == cl.MEM_TYPE_DEVICE_INTEL {
		find[*computeDevice](c, "device", device)
	}
	checkAlignment(alignment, svm.MaxAlignment)
	properties(list, cl.INVALID_PROPERTY, map[uint64]*uint64{cl.MEM_ALLOC_FLAGS_INTEL: &owner.flags})
	const placements = cl.MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | cl.MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL
	switch placement := owner.flags & placements; {
	case owner.flags&^(placements|cl.MEM_ALLOC_WRITE_COMBINED_INTEL) != 0:
		refuse(cl.INVALID_PROPERTY, "CL_MEM_ALLOC_FLAGS_INTEL %#x has bits that mean nothing", owner.flags)
	case placement == placements || placement != 0 && usmType != cl.MEM_TYPE_SHARED_INTEL:
		refuse(cl.INVALID_PROPERTY, "only a shared allocation may have an initial placement, and only one")
	}
	return x.allocateInHeap(svm.Request{
		Size: int64(size), Alignment: int64(alignment), IsExposed: usmType != cl.MEM_TYPE_DEVICE_INTEL,
	}, owner)
}

//export kilnHostMemAllocINTEL
func kilnHostMemAllocINTEL(in handle, list address, size uint64, alignment uint32, statusOut address) address {
	return create("clHostMemAllocINTEL", statusOut, func(c *call) address {
		return allocateUnified(c, cl.MEM_TYPE_HOST_INTEL, in, 0, list, size, alignment)
	})
}

//export kilnDeviceMemAllocINTEL
func kilnDeviceMemAllocINTEL(in, device handle, list address, size uint64, alignment uint32,
	statusOut address) address {
	return create("clDeviceMemAllocINTEL", statusOut, func(c *call) address {
		return allocateUnified(c, cl.MEM_TYPE_DEVICE_INTEL, in, device, list, size, alignment)
	})
}

//export kilnSharedMemAllocINTEL
func kilnSharedMemAllocINTEL(in, device handle, list address, size uint64, alignment uint32,
	statusOut address) address {
	return create("clSharedMemAllocINTEL", statusOut, func(c *call) address {
		return allocateUnified(c, cl.MEM_TYPE_SHARED_INTEL, in, device, list, size, alignment)
	})
}

func freeUnified(name string, in handle, pointer address, waits bool) int32 {
	return answer(name, func(c *call) {
		x := find[*context](c, "context", in)
		if pointer == 0 {
			return
		}
		if a, _ := x.toFree(pointer); a != nil && waits {
			uses := []queue.Use{{Resource: &ownerOf(a).users, Writes: true}, {Resource: &x.followers, Writes: true}}
			checkEnd(x.scheduler.Do(gocontext.Background(), uses, func() {}))
			x.observeAll()
		}
		if problem := x.free(pointer); problem != "" {
			refuseLoudly(cl.INVALID_VALUE, "ptr %s", problem)
		}
	})
}

//export kilnMemFreeINTEL
func kilnMemFreeINTEL(in handle, pointer address) int32 {
	return freeUnified("clMemFreeINTEL", in, pointer, false)
}

//export kilnMemBlockingFreeINTEL
func kilnMemBlockingFreeINTEL(in handle, pointer address) int32 {
	return freeUnified("clMemBlockingFreeINTEL", in, pointer, true)
}

//export kilnGetMemAllocInfoINTEL
func kilnGetMemAllocInfoINTEL(in handle, pointer address, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetMemAllocInfoINTEL", func(c *call) {
		x, a := find[*context](c, "context", in), allocationAt(pointer)
		if a == nil || ownerOf(a).context != x || ownerOf(a).usmType == 0 || uint64(pointer)-a.Address >= uint64(a.Size) {
			a = &svm.Allocation{Request: svm.Request{Owner: &allocation{usmType: cl.MEM_TYPE_UNKNOWN_INTEL}}}
		}
		query{name, room, value, sizeOut}.from(info{
			cl.MEM_ALLOC_TYPE_INTEL:     ownerOf(a).usmType,
			cl.MEM_ALLOC_BASE_PTR_INTEL: a.Address,
			cl.MEM_ALLOC_SIZE_INTEL:     a.Size,
			cl.MEM_ALLOC_DEVICE_INTEL:   ownerOf(a).device,
			cl.MEM_ALLOC_FLAGS_INTEL:    ownerOf(a).flags,
		})
	})
}

//export kilnSetKernelArgMemPointerINTEL
func kilnSetKernelArgMemPointerINTEL(h handle, index uint32, pointer address) int32 {
	return setPointer("clSetKernelArgMemPointerINTEL", h, index, pointer)
}

//export kilnEnqueueMemFillINTEL
func kilnEnqueueMemFillINTEL(h handle, to, pattern address, patternSize, size uint64, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueMemFillINTEL", h, func(c *call, q *commandQueue) {
		q.fillBytes(c, cl.COMMAND_MEMFILL_INTEL, "dst_ptr", to, patternAt(pattern, patternSize), size,
			events{count, list, out})
	})
}

// kilnEnqueueMemsetINTEL is a function that the extension has dropped, but that Khronos's headers still declare.
//
//export kilnEnqueueMemsetINTEL
func kilnEnqueueMemsetINTEL(h handle, to address, value int32, size uint64, count uint32, list, out address) int32 {
	return onQueue("clEnqueueMemsetINTEL", h, func(c *call, q *commandQueue) {
		q.fillBytes(c, cl.COMMAND_MEMFILL_INTEL, "dst_ptr", to, []byte{byte(value)}, size, events{count, list, out})
	})
}

//export kilnEnqueueMemcpyINTEL
func kilnEnqueueMemcpyINTEL(h handle, blocking uint32, to, from address, size uint64, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueMemcpyINTEL", h, func(c *call, q *commandQueue) {
		q.copyBytes(c, cl.COMMAND_MEMCPY_INTEL, blocking, to, from, size, events{count, list, out})
	})
}

// kilnEnqueueMigrateMemINTEL moves nothing, since memory moves when a command needs it.
//
//export kilnEnqueueMigrateMemINTEL
func kilnEnqueueMigrateMemINTEL(h handle, pointer address, size, flags uint64, count uint32, list, out address) int32 {
	return onQueue("clEnqueueMigrateMemINTEL", h, func(c *call, q *commandQueue) {
		checkMigration(flags)
		q.submit(c, cl.COMMAND_MIGRATEMEM_INTEL, queue.Command{}, 0, events{count, list, out})
	})
}

//export kilnEnqueueMemAdviseINTEL
func kilnEnqueueMemAdviseINTEL(h handle, pointer address, size uint64, advice, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueMemAdviseINTEL", h, func(c *call, q *commandQueue) {
		if advice != 0 {
			refuse(cl.INVALID_VALUE, "advice is %#x, but the extension defines none", advice)
		}
		q.submit(c, cl.COMMAND_MEMADVISE_INTEL, queue.Command{}, 0, events{count, list, out})
	})
}
