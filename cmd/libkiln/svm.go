//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"math/bits"
	"runtime"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/runtime/audit"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/runtime/svm"
	"github.com/kiln/kiln/internal/workbench/hosted"
)

//export kilnSVMAlloc
func kilnSVMAlloc(in handle, flags, size uint64, alignment uint32) address {
	return create("clSVMAlloc", 0, func(c *call) address {
		x := find[*context](c, "context", in)
		_, isDiscrete := x.device.Device.(device.Discrete)
		switch hasAtomics := flags&cl.MEM_SVM_ATOMICS != 0; {
		case flags&^(kernelAccessFlags|cl.MEM_SVM_FINE_GRAIN_BUFFER|cl.MEM_SVM_ATOMICS) != 0:
			refuse(cl.INVALID_VALUE, "flags %#x has bits that mean nothing here", flags)
		case bits.OnesCount64(flags&kernelAccessFlags) > 1:
			checkFlags(flags & kernelAccessFlags)
		case hasAtomics && flags&cl.MEM_SVM_FINE_GRAIN_BUFFER == 0:
			refuse(cl.INVALID_VALUE, "flags has CL_MEM_SVM_ATOMICS without CL_MEM_SVM_FINE_GRAIN_BUFFER")
		case hasAtomics && isDiscrete:
			refuse(cl.INVALID_VALUE, "flags has CL_MEM_SVM_ATOMICS, but the device's atomics are not atomic towards the host")
		}
		checkAlignment(alignment, svm.MaxAlignment)
		return x.allocateInHeap(svm.Request{
			Size: int64(size), Alignment: int64(alignment), IsExposed: flags&cl.MEM_SVM_FINE_GRAIN_BUFFER != 0,
			Access: accessOf(flags),
		}, &allocation{flags: flags})
	})
}

//export kilnSVMFree
func kilnSVMFree(in handle, pointer address) int32 {
	return answer("clSVMFree", func(c *call) { find[*context](c, "context", in).freeOrReport(c.name, pointer) })
}

// freeOrReport makes a finding of a wrong free, since the function that it is for has no status to give.
func (x *context) freeOrReport(function string, pointer address) {
	if pointer == 0 {
		return
	}
	if problem := x.free(pointer); problem != "" {
		f := check.Finding{Kind: check.DoubleFree, Message: function + ": " + problem, Count: 1}
		x.give(f.Kind+": "+f.Message, hosted.Finding{Finding: f})
	}
}

//export kilnEnqueueSVMFree
func kilnEnqueueSVMFree(h handle, pointers uint32, pointerList, free, userData address, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueSVMFree", h, func(c *call, q *commandQueue) {
		given := slices.Clone(counted("svm_pointers", pointerList, pointers, cl.INVALID_VALUE))
		run := func() error {
			if free == 0 {
				for _, pointer := range given {
					q.context.freeOrReport("clEnqueueSVMFree", address(pointer))
				}
				return nil
			}
			var pinner runtime.Pinner
			pinner.Pin(unsafe.SliceData(given))
			defer pinner.Unpin()
			q.context.tellOfEnd(free, address(h), address(pointers), address(unsafe.Pointer(unsafe.SliceData(given))),
				userData)
			return nil
		}
		q.submit(c, cl.COMMAND_SVM_FREE, queue.Command{Run: run, Always: true, Keeps: []*queue.Lifetime{&q.context.life}}, 0,
			events{count, list, out})
	})
}

//export kilnEnqueueSVMMemcpy
func kilnEnqueueSVMMemcpy(h handle, blocking uint32, to, from address, size uint64, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueSVMMemcpy", h, func(c *call, q *commandQueue) {
		q.copyBytes(c, cl.COMMAND_SVM_MEMCPY, blocking, to, from, size, events{count, list, out})
	})
}

//export kilnEnqueueSVMMemFill
func kilnEnqueueSVMMemFill(h handle, to, pattern address, patternSize, size uint64, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueSVMMemFill", h, func(c *call, q *commandQueue) {
		q.fillBytes(c, cl.COMMAND_SVM_MEMFILL, "svm_ptr", to, patternAt(pattern, patternSize), size,
			events{count, list, out})
	})
}

//export kilnEnqueueSVMMap
func kilnEnqueueSVMMap(h handle, blocking uint32, flags uint64, pointer address, size uint64, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueSVMMap", h, func(c *call, q *commandQueue) {
		around, target := events{count, list, out}, extentAt(cl.INVALID_VALUE, "svm_ptr", pointer, size)
		if checkMapFlags(flags); size == 0 {
			refuse(cl.INVALID_VALUE, "size is 0")
		}
		if target.allocation == nil || target.allocation.IsExposed {
			q.submit(c, cl.COMMAND_SVM_MAP, queue.Command{}, blocking, around)
			return
		}
		begin, end := queue.Map(target.View, flags != cl.MAP_READ)
		q.submit(c, cl.COMMAND_SVM_MAP, q.context.using(begin, target), blocking, around)
		ownerOf(target.allocation).addMapping(pointer, audit.Work{Command: q.context.using(end, target)})
	})
}

//export kilnEnqueueSVMUnmap
func kilnEnqueueSVMUnmap(h handle, pointer address, count uint32, list, out address) int32 {
	return onQueue("clEnqueueSVMUnmap", h, func(c *call, q *commandQueue) {
		around, target := events{count, list, out}, extentAt(cl.INVALID_VALUE, "svm_ptr", pointer, 0)
		around.check(c) // a refused call must leave the mapping in place
		var unmap audit.Work
		if a := target.allocation; a != nil && !a.IsExposed {
			unmap = ownerOf(a).takeMapping("svm_ptr", pointer)
		}
		q.submitWork(c, cl.COMMAND_SVM_UNMAP, unmap, 0, around)
	})
}

//export kilnEnqueueSVMMigrateMem
func kilnEnqueueSVMMigrateMem(h handle, pointers uint32, pointerList, sizeList address, flags uint64, count uint32,
	list, out address) int32 {
	return onQueue("clEnqueueSVMMigrateMem", h, func(c *call, q *commandQueue) {
		for i, pointer := range required("svm_pointers", pointerList, pointers) {
			size := uint64(0)
			if sizeList != 0 {
				size = load[uint64](sizeList + 8*address(i))
			}
			if extentAt(cl.INVALID_VALUE, "an entry of svm_pointers", address(pointer), size).allocation == nil {
				refuse(cl.INVALID_VALUE, "svm_pointers[%d] was not allocated by clSVMAlloc", i)
			}
		}
		checkMigration(flags)
		q.submit(c, cl.COMMAND_SVM_MIGRATE_MEM, queue.Command{}, 0, events{count, list, out})
	})
}

//export kilnSetKernelArgSVMPointer
func kilnSetKernelArgSVMPointer(h handle, index uint32, pointer address) int32 {
	return setPointer("clSetKernelArgSVMPointer", h, index, pointer)
}

// kilnSetKernelExecInfo has only its arguments to check, since every kernel may follow pointers to any allocation.
//
//export kilnSetKernelExecInfo
func kilnSetKernelExecInfo(h handle, name uint32, size uint64, value address) int32 {
	return answer("clSetKernelExecInfo", func(c *call) {
		find[*kernel](c, "kernel", h)
		if size != 0 {
			need("param_value", value)
		}
		switch name {
		case cl.KERNEL_EXEC_INFO_SVM_PTRS, cl.KERNEL_EXEC_INFO_USM_PTRS_INTEL:
			if size%8 != 0 {
				refuse(cl.INVALID_VALUE, "param_value_size is %d, which is no whole number of pointers", size)
			}
		case cl.KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, cl.KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
			cl.KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, cl.KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
			if size != 4 {
				refuse(cl.INVALID_VALUE, "param_value_size is %d, but a cl_bool takes 4 bytes", size)
			} else if name == cl.KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && load[uint32](value) != 0 {
				refuse(cl.INVALID_OPERATION, "the device has no fine-grained system SVM: allocate with clSVMAlloc")
			}
		default:
			refuse(cl.INVALID_VALUE, "param_name %#x is not something that can be set here", name)
		}
	})
}
