//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/runtime/queue"
)

// pixels returns a region of an image, if it lies within it. The layers of a 1D array are the view's rows.
func (m *memObject) pixels(originName string, originAt, region address) queue.View {
	origin, size := sizes(originName, originAt), regionAt(region)
	extent := [3]uint64{1, 1, 1}
	for c, n := range m.image.Extent() {
		extent[c] = uint64(n)
	}
	for c := range extent {
		if origin[c] > extent[c] || size[c] > extent[c]-origin[c] {
			refuse(cl.INVALID_VALUE, "region %v from %s %v goes outside the image, whose size is %v", size, originName, origin,
				extent)
		}
	}
	pixel := uint64(m.image.Pitch(0))
	origin[0] *= pixel
	size[0] *= pixel
	rect := queue.Rect{Size: size, RowPitch: uint64(m.image.Pitch(1)), SlicePitch: uint64(m.image.Pitch(2))}
	return queue.View{Memory: m.storage, Rect: rect.At(origin)}
}

func exchangePixels(name string, commandType uint32, h, image handle, blocking uint32, origin, region address,
	rowPitch, slicePitch uint64, host address, around events) int32 {
	return onQueue(name, h, func(c *call, q *commandQueue) {
		m := findImage(c, "image", image)
		inside := m.pixels("origin", origin, region)
		size := inside.Size
		if m.slicePitch() == 0 {
			slicePitch = 0 // the specification asks for this, but programs that pass a slice's size work elsewhere
		} else if m.image.Kind == ir.Image1DArray {
			size[1], size[2] = 1, size[1]
		}
		outside := pitched(cl.INVALID_VALUE, "", size, rowPitch, slicePitch)
		q.submit(c, commandType, m.exchange(commandType, inside, host, outside), blocking, around)
	})
}

//export kilnEnqueueReadImage
func kilnEnqueueReadImage(h, image handle, blocking uint32, origin, region address, row, slice uint64, host address,
	count uint32, list, out address) int32 {
	return exchangePixels("clEnqueueReadImage", cl.COMMAND_READ_IMAGE, h, image, blocking, origin, region, row, slice,
		host, events{count, list, out})
}

//export kilnEnqueueWriteImage
func kilnEnqueueWriteImage(h, image handle, blocking uint32, origin, region address, row, slice uint64, host address,
	count uint32, list, out address) int32 {
	return exchangePixels("clEnqueueWriteImage", cl.COMMAND_WRITE_IMAGE, h, image, blocking, origin, region, row, slice,
		host, events{count, list, out})
}

//export kilnEnqueueCopyImage
func kilnEnqueueCopyImage(h, source, destination handle, fromOrigin, toOrigin, region address, count uint32, list,
	out address) int32 {
	return onQueue("clEnqueueCopyImage", h, func(c *call, q *commandQueue) {
		from, to := findImage(c, "src_image", source), findImage(c, "dst_image", destination)
		if from.image.Format() != to.image.Format() {
			refuse(cl.IMAGE_FORMAT_MISMATCH, "src_image is %s, but dst_image is %s", from.image.Format(), to.image.Format())
		}
		command := copyBetween(to.pixels("dst_origin", toOrigin, region), from.pixels("src_origin", fromOrigin, region))
		q.submit(c, cl.COMMAND_COPY_IMAGE, command, 0, events{count, list, out})
	})
}

// packed returns the view of a buffer, the argument called name, that holds pixels of an image with nothing between.
func (m *memObject) packed(name string, offset uint64, image *memObject, pixels queue.View) queue.View {
	if image.parent == m {
		refuse(cl.INVALID_MEM_OBJECT, "the image was made from %s", name)
	}
	rect := pitched(cl.INVALID_VALUE, "", pixels.Size, 0, 0)
	rect.Offset = offset
	return m.view(name, rect)
}

//export kilnEnqueueCopyImageToBuffer
func kilnEnqueueCopyImageToBuffer(h, source, destination handle, origin, region address, offset uint64, count uint32,
	list, out address) int32 {
	return onQueue("clEnqueueCopyImageToBuffer", h, func(c *call, q *commandQueue) {
		image, buffer := findImage(c, "src_image", source), findBuffer(c, "dst_buffer", destination)
		from := image.pixels("src_origin", origin, region)
		q.submit(c, cl.COMMAND_COPY_IMAGE_TO_BUFFER, queue.Copy(buffer.packed("dst_buffer", offset, image, from), from), 0,
			events{count, list, out})
	})
}

//export kilnEnqueueCopyBufferToImage
func kilnEnqueueCopyBufferToImage(h, source, destination handle, offset uint64, origin, region address, count uint32,
	list, out address) int32 {
	return onQueue("clEnqueueCopyBufferToImage", h, func(c *call, q *commandQueue) {
		buffer, image := findBuffer(c, "src_buffer", source), findImage(c, "dst_image", destination)
		to := image.pixels("dst_origin", origin, region)
		q.submit(c, cl.COMMAND_COPY_BUFFER_TO_IMAGE, queue.Copy(to, buffer.packed("src_buffer", offset, image, to)), 0,
			events{count, list, out})
	})
}

//export kilnEnqueueFillImage
func kilnEnqueueFillImage(h, image handle, color, origin, region address, count uint32, list, out address) int32 {
	return onQueue("clEnqueueFillImage", h, func(c *call, q *commandQueue) {
		m := findImage(c, "image", image)
		need("fill_color", color)
		command := queue.Fill(m.pixels("origin", origin, region), queue.Pixel(m.image.Format(), load[[4]uint32](color)))
		q.submit(c, cl.COMMAND_FILL_IMAGE, command, 0, events{count, list, out})
	})
}
