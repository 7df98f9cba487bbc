//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"slices"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/runtime/queue"
)

// view returns a rectangle of m, which is the argument called name, if it lies within m.
func (m *memObject) view(name string, rect queue.Rect) queue.View {
	switch {
	case rect.End() <= m.size():
	case rect.Size[1] == 1 && rect.Size[2] == 1:
		refuse(cl.INVALID_VALUE, "%d bytes from offset %d go past the end of %s, which has %d", rect.Size[0], rect.Offset,
			name,
			m.size())
	default:
		refuse(cl.INVALID_VALUE, "the region %v from offset %d goes past the end of %s, which has %d bytes", rect.Size,
			rect.Offset, name, m.size())
	}
	return queue.View{Memory: m.storage, Rect: rect}
}

// hostView returns a rectangle of the host's memory at a.
func hostView(status cl.Status, name string, a address, rect queue.Rect) queue.View {
	need(name, a)
	a, rect.Offset = a+address(rect.Offset), 0
	return queue.View{Memory: extentAt(status, name, a, rect.End()).Memory, Rect: rect}
}

// run is the rect of a transfer that has an offset and a size.
func (c *call) run(offset, size uint64) queue.Rect {
	if size == 0 {
		c.remark("size is 0, so this does nothing")
	}
	return queue.Run(offset, size)
}

// sizes reads an origin or a region.
func sizes(name string, a address) [3]uint64 {
	need(name, a)
	return load[[3]uint64](a)
}

func regionAt(a address) [3]uint64 {
	region := sizes("region", a)
	if slices.Contains(region[:], 0) {
		refuse(cl.INVALID_VALUE, "region %v has a size of 0; a dimension that is not used has size 1", region)
	}
	return region
}

// pitched is the rect of this size in memory with these pitches, where 0 means tightly packed. The arguments that
// gave them begin with prefix.
func pitched(status cl.Status, prefix string, size [3]uint64, rowPitch, slicePitch uint64) queue.Rect {
	if rowPitch == 0 {
		rowPitch = size[0]
	}
	if rowPitch < size[0] {
		refuse(status, "%srow_pitch is %d, but a row has %d bytes", prefix, rowPitch, size[0])
	}
	slice := queue.MultiplyAdd(size[1], rowPitch, 0)
	if slicePitch == 0 {
		slicePitch = slice
	}
	if slicePitch < slice {
		refuse(status, "%sslice_pitch is %d, but a slice has %d bytes", prefix, slicePitch, slice)
	}
	return queue.Rect{Size: size, RowPitch: rowPitch, SlicePitch: slicePitch}
}

// rectangle is one side of a rectangular transfer.
type rectangle struct {
	prefix               string
	origin               address
	rowPitch, slicePitch uint64
}

func (r rectangle) rect(region address) queue.Rect {
	rect := pitched(cl.INVALID_VALUE, r.prefix, regionAt(region), r.rowPitch, r.slicePitch)
	if rect.SlicePitch%rect.RowPitch != 0 {
		refuse(cl.INVALID_VALUE, "%sslice_pitch %d is not a multiple of the row pitch %d", r.prefix, rect.SlicePitch,
			rect.RowPitch)
	}
	return rect.At(sizes(r.prefix+"origin", r.origin))
}

func (m *memObject) checkHostAccess(reads, writes bool) {
	if reads && m.flags&(cl.MEM_HOST_WRITE_ONLY|cl.MEM_HOST_NO_ACCESS) != 0 {
		refuse(cl.INVALID_OPERATION, "the memory object was created with flags that keep the host from reading it")
	}
	if writes && m.flags&(cl.MEM_HOST_READ_ONLY|cl.MEM_HOST_NO_ACCESS) != 0 {
		refuse(cl.INVALID_OPERATION, "the memory object was created with flags that keep the host from writing it")
	}
}

// exchange is the command, of one of the types that read or write, which moves data between a view of m and the host.
func (m *memObject) exchange(commandType uint32, inside queue.View, host address, hostBox queue.Rect) queue.Command {
	reads := commandType == cl.COMMAND_READ_BUFFER || commandType == cl.COMMAND_READ_BUFFER_RECT ||
		commandType == cl.COMMAND_READ_IMAGE
	outside := hostView(cl.INVALID_VALUE, "ptr", host, hostBox)
	m.checkHostAccess(reads, !reads)
	if reads {
		return queue.Copy(outside, inside)
	}
	return queue.Copy(inside, outside)
}

func exchangeRun(name string, commandType uint32, h, buffer handle, blocking uint32, offset, size uint64, host address,
	around events) int32 {
	return onQueue(name, h, func(c *call, q *commandQueue) {
		m := findBuffer(c, "buffer", buffer)
		inside := m.view("buffer", c.run(offset, size))
		q.submit(c, commandType, m.exchange(commandType, inside, host, queue.Run(0, size)), blocking, around)
	})
}

//export kilnEnqueueReadBuffer
func kilnEnqueueReadBuffer(h, buffer handle, blocking uint32, offset, size uint64, host address, count uint32, list,
	out address) int32 {
	return exchangeRun("clEnqueueReadBuffer", cl.COMMAND_READ_BUFFER, h, buffer, blocking, offset, size, host,
		events{count, list, out})
}

//export kilnEnqueueWriteBuffer
func kilnEnqueueWriteBuffer(h, buffer handle, blocking uint32, offset, size uint64, host address, count uint32, list,
	out address) int32 {
	return exchangeRun("clEnqueueWriteBuffer", cl.COMMAND_WRITE_BUFFER, h, buffer, blocking, offset, size, host,
		events{count, list, out})
}

func exchangeRect(name string, commandType uint32, h, buffer handle, blocking uint32, inside, outside rectangle, region,
	host address, around events) int32 {
	return onQueue(name, h, func(c *call, q *commandQueue) {
		m := findBuffer(c, "buffer", buffer)
		q.submit(c, commandType, m.exchange(commandType, m.view("buffer", inside.rect(region)), host, outside.rect(region)),
			blocking, around)
	})
}

//export kilnEnqueueReadBufferRect
func kilnEnqueueReadBufferRect(h, buffer handle, blocking uint32, origin, hostOrigin, region address,
	row, slice, hostRow, hostSlice uint64, host address, count uint32, list, out address) int32 {
	return exchangeRect("clEnqueueReadBufferRect", cl.COMMAND_READ_BUFFER_RECT, h, buffer, blocking,
		rectangle{"buffer_", origin, row, slice}, rectangle{"host_", hostOrigin, hostRow, hostSlice}, region, host,
		events{count, list, out})
}

//export kilnEnqueueWriteBufferRect
func kilnEnqueueWriteBufferRect(h, buffer handle, blocking uint32, origin, hostOrigin, region address,
	row, slice, hostRow, hostSlice uint64, host address, count uint32, list, out address) int32 {
	return exchangeRect("clEnqueueWriteBufferRect", cl.COMMAND_WRITE_BUFFER_RECT, h, buffer, blocking,
		rectangle{"buffer_", origin, row, slice}, rectangle{"host_", hostOrigin, hostRow, hostSlice}, region, host,
		events{count, list, out})
}

// copyBetween is the command that copies between views which share no byte.
func copyBetween(to, from queue.View) queue.Command {
	if to.Overlaps(from) {
		refuse(cl.MEM_COPY_OVERLAP, "the source and the destination overlap")
	}
	return queue.Copy(to, from)
}

//export kilnEnqueueCopyBuffer
func kilnEnqueueCopyBuffer(h, source, destination handle, fromOffset, toOffset, size uint64, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueCopyBuffer", h, func(c *call, q *commandQueue) {
		from, to := findBuffer(c, "src_buffer", source), findBuffer(c, "dst_buffer", destination)
		command := copyBetween(to.view("dst_buffer", c.run(toOffset, size)),
			from.view("src_buffer", queue.Run(fromOffset, size)))
		q.submit(c, cl.COMMAND_COPY_BUFFER, command, 0, events{count, list, out})
	})
}

//export kilnEnqueueCopyBufferRect
func kilnEnqueueCopyBufferRect(h, source, destination handle, fromOrigin, toOrigin, region address,
	fromRow, fromSlice, toRow, toSlice uint64, count uint32, list, out address) int32 {
	return onQueue("clEnqueueCopyBufferRect", h, func(c *call, q *commandQueue) {
		from, to := findBuffer(c, "src_buffer", source), findBuffer(c, "dst_buffer", destination)
		fromView := from.view("src_buffer", rectangle{"src_", fromOrigin, fromRow, fromSlice}.rect(region))
		toView := to.view("dst_buffer", rectangle{"dst_", toOrigin, toRow, toSlice}.rect(region))
		if from == to && fromView.RowPitch != toView.RowPitch && fromView.SlicePitch != toView.SlicePitch {
			refuse(cl.INVALID_VALUE, "src_buffer is dst_buffer, but their pitches differ")
		}
		q.submit(c, cl.COMMAND_COPY_BUFFER_RECT, copyBetween(toView, fromView), 0, events{count, list, out})
	})
}

//export kilnEnqueueFillBuffer
func kilnEnqueueFillBuffer(h, buffer handle, pattern address, patternSize, offset, size uint64, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueFillBuffer", h, func(c *call, q *commandQueue) {
		to := findBuffer(c, "buffer", buffer).view("buffer", c.run(offset, size))
		own := patternAt(pattern, patternSize)
		if (offset|size)%patternSize != 0 {
			refuse(cl.INVALID_VALUE, "offset %d and size %d must be multiples of pattern_size %d", offset, size, patternSize)
		}
		q.submit(c, cl.COMMAND_FILL_BUFFER, queue.Fill(to, own), 0, events{count, list, out})
	})
}
