//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"slices"
	"sync"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/runtime/audit"
	"github.com/kiln/kiln/internal/runtime/queue"
)

// mapping is a pointer that the host has been given, and the command that takes it back.
type mapping struct {
	at    address
	unmap audit.Work
}

// mappingList is the mappings of a memory object or an allocation.
type mappingList struct {
	mu       sync.Mutex
	mappings []mapping
}

func checkMapFlags(flags uint64) {
	if flags&^(cl.MAP_READ|cl.MAP_WRITE) != 0 && flags != cl.MAP_WRITE_INVALIDATE_REGION {
		refuse(cl.INVALID_VALUE,
			"map_flags is %#x, but must be CL_MAP_READ, CL_MAP_WRITE, both, or CL_MAP_WRITE_INVALIDATE_REGION alone", flags)
	}
}

// mapView hands the host a view of m itself, or a copy if every check is on.
func (q *commandQueue) mapView(c *call, commandType uint32, m *memObject, view queue.View, flags uint64,
	blocking uint32, around events) address {
	const writing = cl.MAP_WRITE | cl.MAP_WRITE_INVALIDATE_REGION
	checkMapFlags(flags)
	m.checkHostAccess(flags&cl.MAP_READ != 0, flags&writing != 0)
	var begin, end audit.Work
	at, writes := addressOf(m.storage.Bytes)+address(view.Offset), flags != cl.MAP_READ
	if a := q.context.auditor; a == nil {
		begin.Command, end.Command = queue.Map(view, writes)
	} else {
		around.check(c)
		mapped, err := a.Map(view, writes, flags == cl.MAP_WRITE_INVALIDATE_REGION)
		if err != nil {
			refuse(cl.OUT_OF_HOST_MEMORY, "%v", err)
		}
		at, begin, end = address(mapped.Address), mapped.Begin, mapped.End
	}
	q.submitWork(c, commandType, begin, blocking, around)
	m.addMapping(at, end)
	return at
}

func (m *mappingList) addMapping(at address, unmap audit.Work) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.mappings = append(m.mappings, mapping{at, unmap})
}

func (m *mappingList) mapCount() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.mappings)
}

// takeMapping forgets a mapping, and returns the command that ends it.
func (m *mappingList) takeMapping(name string, at address) audit.Work {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.mappings, func(each mapping) bool { return each.at == at })
	if i < 0 {
		refuse(cl.INVALID_VALUE, "%s (%#x) is not a mapping of that memory, or has been unmapped", name, at)
	}
	unmap := m.mappings[i].unmap
	m.mappings = slices.Delete(m.mappings, i, i+1)
	return unmap
}

//export kilnEnqueueMapBuffer
func kilnEnqueueMapBuffer(h, buffer handle, blocking uint32, flags, offset, size uint64, count uint32, list, out,
	statusOut address) address {
	return create("clEnqueueMapBuffer", statusOut, func(c *call) address {
		q, m := find[*commandQueue](c, "command_queue", h), findBuffer(c, "buffer", buffer)
		if size == 0 {
			refuse(cl.INVALID_VALUE, "size is 0")
		}
		return q.mapView(c, cl.COMMAND_MAP_BUFFER, m, m.view("buffer", queue.Run(offset, size)), flags, blocking,
			events{count, list, out})
	})
}

//export kilnEnqueueMapImage
func kilnEnqueueMapImage(h, image handle, blocking uint32, flags uint64, origin, region, rowOut, sliceOut address,
	count uint32, list, out, statusOut address) address {
	return create("clEnqueueMapImage", statusOut, func(c *call) address {
		q, m := find[*commandQueue](c, "command_queue", h), findImage(c, "image", image)
		view := m.pixels("origin", origin, region)
		need("image_row_pitch", rowOut)
		if m.image.Kind == ir.Image3D || isArray(m.image.Kind) {
			need("image_slice_pitch", sliceOut)
		}
		store(rowOut, m.image.RowPitch)
		store(sliceOut, m.slicePitch())
		return q.mapView(c, cl.COMMAND_MAP_IMAGE, m, view, flags, blocking, events{count, list, out})
	})
}

//export kilnEnqueueUnmapMemObject
func kilnEnqueueUnmapMemObject(h, memory handle, at address, count uint32, list, out address) int32 {
	return onQueue("clEnqueueUnmapMemObject", h, func(c *call, q *commandQueue) {
		m := findIn[*memObject](c, "memobj", memory)
		around := events{count, list, out}
		around.check(c) // a refused call must leave the mapping in place
		q.submitWork(c, cl.COMMAND_UNMAP_MEM_OBJECT, m.takeMapping("mapped_ptr", at), 0, around)
	})
}
