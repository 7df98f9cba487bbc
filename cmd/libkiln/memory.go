//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"math/bits"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// The groups of memory flags.
const (
	kernelAccessFlags = cl.MEM_READ_WRITE | cl.MEM_WRITE_ONLY | cl.MEM_READ_ONLY
	hostAccessFlags   = cl.MEM_HOST_WRITE_ONLY | cl.MEM_HOST_READ_ONLY | cl.MEM_HOST_NO_ACCESS
	hostDataFlags     = cl.MEM_USE_HOST_PTR | cl.MEM_COPY_HOST_PTR
	placementFlags    = hostDataFlags | cl.MEM_ALLOC_HOST_PTR
)

// memObject is a buffer or an image.
type memObject struct {
	object
	storage    *queue.Memory
	host       address // where it lies in the memory that the host gave it to use, if any
	flags      uint64
	properties []uint64
	parent     *memObject // the buffer that a sub-buffer or an image lies in
	offset     uint64     // within parent
	image      launch.Image
	mappingList
}

func (*memObject) kind() kind { return kind{"a memory object", cl.INVALID_MEM_OBJECT} }

func (m *memObject) isImage() bool { return m.image.Kind != ir.NoImage }

func (m *memObject) size() uint64 { return uint64(len(m.storage.Bytes)) }

func findBuffer(c *call, name string, h handle) *memObject {
	m := findIn[*memObject](c, name, h)
	if m.isImage() {
		refuse(cl.INVALID_MEM_OBJECT, "%s is an image, not a buffer", name)
	}
	return m
}

// checkFlags refuses flags that mean nothing or contradict each other.
func checkFlags(flags uint64) {
	switch {
	case flags&^(kernelAccessFlags|hostAccessFlags|placementFlags) != 0:
		refuse(cl.INVALID_VALUE, "flags %#x has bits that mean nothing here", flags)
	case bits.OnesCount64(flags&kernelAccessFlags) > 1:
		refuse(cl.INVALID_VALUE, "flags has more than one of CL_MEM_READ_WRITE, CL_MEM_READ_ONLY and CL_MEM_WRITE_ONLY")
	case bits.OnesCount64(flags&hostAccessFlags) > 1:
		refuse(cl.INVALID_VALUE, "flags has more than one of the CL_MEM_HOST_ kinds of access")
	case flags&cl.MEM_USE_HOST_PTR != 0 && flags&placementFlags != cl.MEM_USE_HOST_PTR:
		refuse(cl.INVALID_VALUE, "flags has CL_MEM_USE_HOST_PTR with CL_MEM_ALLOC_HOST_PTR or CL_MEM_COPY_HOST_PTR")
	}
}

func checkHostPointer(flags uint64, host address) {
	if host == 0 && flags&hostDataFlags != 0 {
		refuse(cl.INVALID_HOST_PTR, "host_ptr is NULL, but flags says to use or copy it")
	}
	if host != 0 && flags&hostDataFlags == 0 {
		refuse(cl.INVALID_HOST_PTR, "host_ptr is given, but flags has neither CL_MEM_USE_HOST_PTR nor CL_MEM_COPY_HOST_PTR")
	}
}

// inheritFlags returns the flags of something made within m, which may narrow m's access but not widen it.
func (m *memObject) inheritFlags(flags uint64) uint64 {
	checkFlags(flags)
	if flags&placementFlags != 0 {
		refuse(cl.INVALID_VALUE, "flags says where the memory comes from, but that is settled by the buffer")
	}
	for _, group := range [...]struct{ all, widest, narrowest uint64 }{
		{kernelAccessFlags, cl.MEM_READ_WRITE, 0}, {hostAccessFlags, 0, cl.MEM_HOST_NO_ACCESS},
	} {
		switch has, wants := m.flags&group.all, flags&group.all; {
		case wants == 0:
			flags |= has
		case has != 0 && has != group.widest && wants != has && wants != group.narrowest:
			refuse(cl.INVALID_VALUE, "flags %#x allows access that the buffer's flags %#x do not", flags, m.flags)
		}
	}
	return flags | m.flags&placementFlags
}

// allocate returns new memory. It is unset if kernels should be told off for reading it before it is written.
func (x *context) allocate(size uint64, unset bool) *queue.Memory {
	storage, err := queue.AllocateLazily(int64(size))
	if err == nil && x.device.checks == check.All && unset {
		if err = storage.TrackWrites(); err != nil {
			storage.Release()
		}
	}
	if err != nil {
		refuse(cl.MEM_OBJECT_ALLOCATION_FAILURE, "%v", err)
	}
	return storage
}

// fillFrom gives new memory its first contents.
func fillFrom(to, from queue.View) {
	if err := queue.Copy(to, from).RunNow(); err != nil {
		to.Memory.Release()
		refuse(cl.INVALID_HOST_PTR, "host_ptr is wrong: %v", err)
	}
}

func accessOf(flags uint64) queue.Access {
	switch {
	case flags&cl.MEM_READ_ONLY != 0:
		return queue.ReadOnly
	case flags&cl.MEM_WRITE_ONLY != 0:
		return queue.WriteOnly
	}
	return queue.ReadWrite
}

func (m *memObject) publishIn(x *context) handle {
	if m.parent != nil && m.parent.host != 0 {
		m.host = m.parent.host + address(m.offset)
	} else if m.flags&cl.MEM_USE_HOST_PTR != 0 {
		m.host = addressOf(m.storage.Bytes)
	}
	if x.auditor != nil && m.parent == nil && allocationAt(m.host) == nil {
		m.startAudit(x)
	}
	m.storage.Access = accessOf(m.flags)
	x.life.Retain()
	m.storage.AtEnd(x.life.Release)
	m.destroy = m.storage.Release
	if m.parent != nil {
		return publish(m, x, &m.parent.object)
	}
	return publish(m, x)
}

// startAudit gives an object that uses the host's memory a copy instead, as a discrete GPU would.
func (m *memObject) startAudit(x *context) {
	var lent *queue.Memory
	if m.host != 0 {
		lent, m.storage = m.storage, x.allocate(m.size(), false)
		fillFrom(m.storage.All(), lent.All())
	}
	x.auditor.AddBuffer(caller(), m.storage, lent)
}

func newBuffer(c *call, in handle, list address, flags, size uint64, host address) handle {
	x := find[*context](c, "context", in)
	m := &memObject{flags: flags, properties: properties(list, cl.INVALID_PROPERTY, nil)}
	checkFlags(flags)
	if size == 0 || size > maxAllocation() {
		refuse(cl.INVALID_BUFFER_SIZE, "size is %d, but a buffer holds from 1 to %d bytes", size, maxAllocation())
	}
	checkHostPointer(flags, host)
	if host != 0 {
		status := cl.INVALID_HOST_PTR
		if allocationAt(host) != nil {
			status = cl.INVALID_BUFFER_SIZE
		}
		m.storage = extentAt(status, "host_ptr", host, size).Memory
	}
	if given := m.storage; flags&cl.MEM_USE_HOST_PTR == 0 {
		m.storage = x.allocate(size, given == nil)
		if given != nil {
			fillFrom(m.storage.All(), given.All())
		}
	}
	return m.publishIn(x)
}

//export kilnCreateBuffer
func kilnCreateBuffer(in handle, flags, size uint64, host, statusOut address) handle {
	return create("clCreateBuffer", statusOut, func(c *call) handle { return newBuffer(c, in, 0, flags, size, host) })
}

//export kilnCreateBufferWithProperties
func kilnCreateBufferWithProperties(in handle, list address, flags, size uint64, host, statusOut address) handle {
	return create("clCreateBufferWithProperties", statusOut,
		func(c *call) handle { return newBuffer(c, in, list, flags, size, host) })
}

//export kilnCreateSubBuffer
func kilnCreateSubBuffer(h handle, flags uint64, createType uint32, region, statusOut address) handle {
	return create("clCreateSubBuffer", statusOut, func(c *call) handle {
		parent := findBuffer(c, "buffer", h)
		if parent.parent != nil {
			refuse(cl.INVALID_MEM_OBJECT, "buffer is itself a sub-buffer")
		}
		flags = parent.inheritFlags(flags)
		if createType != cl.BUFFER_CREATE_TYPE_REGION {
			refuse(cl.INVALID_VALUE, "buffer_create_type %#x is not CL_BUFFER_CREATE_TYPE_REGION", createType)
		}
		need("buffer_create_info", region)
		origin, size := load[uint64](region), load[uint64](region+8)
		if size == 0 {
			refuse(cl.INVALID_BUFFER_SIZE, "the region's size is 0")
		}
		parent.view("buffer", queue.Run(origin, size))
		if origin%alloc.Alignment != 0 {
			refuse(cl.MISALIGNED_SUB_BUFFER_OFFSET, "the region's origin %d is not a multiple of %d", origin, alloc.Alignment)
		}
		m := &memObject{storage: parent.storage.Part(origin, size), flags: flags, parent: parent, offset: origin}
		return m.publishIn(parent.context)
	})
}

//export kilnRetainMemObject
func kilnRetainMemObject(h handle) int32 { return retain[*memObject]("clRetainMemObject", "memobj", h) }

//export kilnReleaseMemObject
func kilnReleaseMemObject(h handle) int32 {
	return release[*memObject]("clReleaseMemObject", "memobj", h)
}

//export kilnSetMemObjectDestructorCallback
func kilnSetMemObjectDestructorCallback(h handle, notify, userData address) int32 {
	return answer("clSetMemObjectDestructorCallback", func(c *call) {
		m := find[*memObject](c, "memobj", h)
		need("pfn_notify", notify)
		m.storage.AtEnd(func() { m.context.tellOfEnd(notify, address(h), userData) })
	})
}

func (m *memObject) parentHandle() handle {
	if m.parent == nil {
		return 0
	}
	return m.parent.handle
}

//export kilnGetMemObjectInfo
func kilnGetMemObjectInfo(h handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetMemObjectInfo", func(c *call) {
		m := find[*memObject](c, "memobj", h)
		query{name, room, value, sizeOut}.from(info{
			cl.MEM_TYPE:                 memTypes[m.image.Kind],
			cl.MEM_FLAGS:                m.flags,
			cl.MEM_SIZE:                 m.size(),
			cl.MEM_HOST_PTR:             m.host,
			cl.MEM_MAP_COUNT:            m.mapCount(),
			cl.MEM_REFERENCE_COUNT:      m.referenceCount(),
			cl.MEM_CONTEXT:              m.context.handle,
			cl.MEM_ASSOCIATED_MEMOBJECT: m.parentHandle(),
			cl.MEM_OFFSET:               m.offset,
			cl.MEM_USES_SVM_POINTER:     allocationAt(m.host) != nil,
			cl.MEM_PROPERTIES:           m.properties,
		})
	})
}

//export kilnGetPipeInfo
func kilnGetPipeInfo(h handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetPipeInfo", func(c *call) {
		find[*memObject](c, "pipe", h)
		refuse(cl.INVALID_MEM_OBJECT, "pipe is a buffer or an image; the device has no pipes")
	})
}

//export kilnEnqueueMigrateMemObjects
func kilnEnqueueMigrateMemObjects(h handle, objects uint32, objectList address, flags uint64, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueMigrateMemObjects", h, func(c *call, q *commandQueue) {
		for _, m := range required("mem_objects", objectList, objects) {
			findIn[*memObject](c, "an entry of mem_objects", m)
		}
		checkMigration(flags)
		q.submit(c, cl.COMMAND_MIGRATE_MEM_OBJECTS, queue.Command{}, 0, events{count, list, out})
	})
}
