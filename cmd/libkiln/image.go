//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"slices"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/queue"
)

// memTypes gives each kind of image, and a buffer, its cl_mem_object_type.
var memTypes = [...]uint32{
	ir.NoImage:       cl.MEM_OBJECT_BUFFER,
	ir.Image1D:       cl.MEM_OBJECT_IMAGE1D,
	ir.Image1DBuffer: cl.MEM_OBJECT_IMAGE1D_BUFFER,
	ir.Image1DArray:  cl.MEM_OBJECT_IMAGE1D_ARRAY,
	ir.Image2D:       cl.MEM_OBJECT_IMAGE2D,
	ir.Image2DArray:  cl.MEM_OBJECT_IMAGE2D_ARRAY,
	ir.Image3D:       cl.MEM_OBJECT_IMAGE3D,
}

// imageDescription is cl_image_desc.
type imageDescription struct {
	memType                      uint32
	width, height, depth, layers uint64
	rowPitch, slicePitch         uint64
	mipLevels, samples           uint32
	buffer                       handle
}

func isArray(k ir.ImageKind) bool { return k == ir.Image1DArray || k == ir.Image2DArray }

func hasHeight(k ir.ImageKind) bool {
	return k == ir.Image2D || k == ir.Image2DArray || k == ir.Image3D
}

func imageKind(status cl.Status, memType uint32) ir.ImageKind {
	index := slices.Index(memTypes[:], memType)
	if index <= int(ir.NoImage) {
		refuse(status, "image_type %#x is not a type of image", memType)
	}
	return ir.ImageKind(index)
}

func findImage(c *call, name string, h handle) *memObject {
	m := findIn[*memObject](c, name, h)
	if !m.isImage() {
		refuse(cl.INVALID_MEM_OBJECT, "%s is a buffer, not an image", name)
	}
	return m
}

func formatAt(a address) launch.Format {
	if a == 0 {
		refuse(cl.INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is NULL")
	}
	f := load[launch.Format](a)
	if f.Supported() {
		return f
	}
	laterOrder := f.Order >= cl.DEPTH && f.Order <= cl.ABGR && f.Type >= launch.TypeSNormInt8 && f.Type <= cl.UNORM_INT24
	if laterOrder || f == (launch.Format{Order: launch.OrderRGBA, Type: cl.UNORM_INT_101010_2}) {
		refuse(cl.IMAGE_FORMAT_NOT_SUPPORTED, "image_format %s is from after OpenCL 1.2", f)
	}
	refuse(cl.INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format %s is not a format", f)
	return f
}

// shape checks the sizes that the description's kind has. The layout's pitches are not set.
func (d imageDescription) shape(format launch.Format) launch.Image {
	k := imageKind(cl.INVALID_IMAGE_DESCRIPTOR, d.memType)
	if d.mipLevels != 0 || d.samples != 0 {
		refuse(cl.INVALID_IMAGE_DESCRIPTOR, "num_mip_levels and num_samples must be 0")
	}
	if d.buffer != 0 && k == ir.Image2D {
		refuse(cl.INVALID_OPERATION, "the device cannot make a 2D image from a buffer")
	}
	if d.buffer != 0 && k != ir.Image1DBuffer {
		refuse(cl.INVALID_IMAGE_DESCRIPTOR, "buffer is given, but %s is not made from one", launch.KindName(k))
	}
	longest := uint64(maxImageSide)
	switch k {
	case ir.Image1DBuffer:
		longest = maxImageBuffer
	case ir.Image3D:
		longest = maxImageDepth
	}
	side := func(name string, has bool, size, limit uint64) int {
		if !has {
			return 1
		}
		if size == 0 || size > limit {
			refuse(cl.INVALID_IMAGE_SIZE, "%s is %d, but must be from 1 to %d", name, size, limit)
		}
		return int(size)
	}
	return launch.Image{
		Kind: k, Order: format.Order, Type: format.Type,
		Width:  side("image_width", true, d.width, longest),
		Height: side("image_height", hasHeight(k), d.height, longest),
		Depth:  side("image_depth", k == ir.Image3D, d.depth, longest),
		Layers: side("image_array_size", isArray(k), d.layers, maxImageDepth),
	}
}

// wholeBox is all of an image, as it lies in memory with these pitches.
func wholeBox(status cl.Status, image launch.Image, rowPitch, slicePitch uint64) queue.Rect {
	pixel := uint64(image.Pitch(0))
	if image.Kind != ir.Image3D && !isArray(image.Kind) {
		slicePitch = 0
	}
	size := [3]uint64{uint64(image.Width) * pixel, uint64(image.Height), uint64(image.Depth * image.Layers)}
	rect := pitched(status, "image_", size, rowPitch, slicePitch)
	if rect.RowPitch%pixel != 0 || rect.SlicePitch%rect.RowPitch != 0 {
		refuse(status,
			"image_row_pitch %d must be a multiple of the pixel's %d bytes, and image_slice_pitch %d a multiple of it",
			rect.RowPitch, pixel, rect.SlicePitch)
	}
	return rect
}

// newImage makes an image. Wrong pitches are refused with pitchStatus, which depends on the age of the function.
func newImage(c *call, x *context, list address, flags uint64, format address, d imageDescription, host address,
	pitchStatus cl.Status) handle {
	m := &memObject{flags: flags, properties: properties(list, cl.INVALID_PROPERTY, nil)}
	checkFlags(flags)
	m.image = d.shape(formatAt(format))
	checkHostPointer(flags, host)
	if host == 0 && d.buffer == 0 && d.rowPitch|d.slicePitch != 0 {
		refuse(pitchStatus, "a pitch is given, but host_ptr is NULL")
	}
	given, rect := wholeBox(pitchStatus, m.image, d.rowPitch, d.slicePitch), wholeBox(pitchStatus, m.image, 0, 0)
	switch size := rect.End(); {
	case m.image.Kind == ir.Image1DBuffer:
		m.lieIn(c, d.buffer, size)
	case size > maxAllocation():
		refuse(cl.MEM_OBJECT_ALLOCATION_FAILURE, "the image takes %d bytes, but may take %d", size, maxAllocation())
	case flags&cl.MEM_USE_HOST_PTR != 0:
		m.storage, rect = hostView(cl.INVALID_HOST_PTR, "host_ptr", host, given).Memory, given
	case flags&cl.MEM_COPY_HOST_PTR != 0:
		contents := hostView(cl.INVALID_HOST_PTR, "host_ptr", host, given)
		m.storage = x.allocate(size, false)
		fillFrom(queue.View{Memory: m.storage, Rect: rect}, contents)
	default:
		m.storage = x.allocate(size, false)
	}
	m.image.RowPitch, m.image.SlicePitch = int64(rect.RowPitch), int64(rect.SlicePitch)
	return m.publishIn(x)
}

// lieIn makes an image use the first size bytes of a buffer.
func (m *memObject) lieIn(c *call, buffer handle, size uint64) {
	m.parent = findOr[*memObject](c, cl.INVALID_IMAGE_DESCRIPTOR, "image_desc's buffer", buffer)
	c.checkContext("image_desc's buffer", &m.parent.object)
	if m.parent.isImage() {
		refuse(cl.INVALID_IMAGE_DESCRIPTOR, "image_desc's buffer is an image")
	}
	if size > m.parent.size() {
		refuse(cl.INVALID_IMAGE_SIZE, "the image takes %d bytes, but its buffer has %d", size, m.parent.size())
	}
	m.flags = m.parent.inheritFlags(m.flags)
	m.storage = m.parent.storage.Part(0, size)
}

func describedImage(name string, in handle, list address, flags uint64, format, description, host,
	statusOut address) handle {
	return create(name, statusOut, func(c *call) handle {
		x := find[*context](c, "context", in)
		if description == 0 {
			refuse(cl.INVALID_IMAGE_DESCRIPTOR, "image_desc is NULL")
		}
		return newImage(c, x, list, flags, format, load[imageDescription](description), host, cl.INVALID_IMAGE_DESCRIPTOR)
	})
}

//export kilnCreateImage
func kilnCreateImage(in handle, flags uint64, format, description, host, statusOut address) handle {
	return describedImage("clCreateImage", in, 0, flags, format, description, host, statusOut)
}

//export kilnCreateImageWithProperties
func kilnCreateImageWithProperties(in handle, list address, flags uint64, format, description, host,
	statusOut address) handle {
	return describedImage("clCreateImageWithProperties", in, list, flags, format, description, host, statusOut)
}

//export kilnCreateImage2D
func kilnCreateImage2D(in handle, flags uint64, format address, width, height, rowPitch uint64, host,
	statusOut address) handle {
	return create("clCreateImage2D", statusOut, func(c *call) handle {
		d := imageDescription{memType: cl.MEM_OBJECT_IMAGE2D, width: width, height: height, rowPitch: rowPitch}
		return newImage(c, find[*context](c, "context", in), 0, flags, format, d, host, cl.INVALID_IMAGE_SIZE)
	})
}

//export kilnCreateImage3D
func kilnCreateImage3D(in handle, flags uint64, format address, width, height, depth, rowPitch, slicePitch uint64, host,
	statusOut address) handle {
	return create("clCreateImage3D", statusOut, func(c *call) handle {
		x := find[*context](c, "context", in)
		if depth == 1 {
			refuse(cl.INVALID_IMAGE_SIZE, "image_depth is 1, but this function needs at least 2")
		}
		d := imageDescription{memType: cl.MEM_OBJECT_IMAGE3D, width: width, height: height, depth: depth, rowPitch: rowPitch,
			slicePitch: slicePitch}
		return newImage(c, x, 0, flags, format, d, host, cl.INVALID_IMAGE_SIZE)
	})
}

//export kilnGetSupportedImageFormats
func kilnGetSupportedImageFormats(in handle, flags uint64, memType, room uint32, out, countOut address) int32 {
	return answer("clGetSupportedImageFormats", func(c *call) {
		find[*context](c, "context", in)
		checkFlags(flags &^ cl.MEM_KERNEL_READ_AND_WRITE)
		imageKind(cl.INVALID_VALUE, memType)
		storeList(launch.Formats(), room, out, countOut)
	})
}

// slicePitch is 0 for an image that has no slices or layers.
func (m *memObject) slicePitch() uint64 {
	return sizeIf(m.image.Kind == ir.Image3D || isArray(m.image.Kind), int(m.image.SlicePitch))
}

func sizeIf(has bool, size int) uint64 {
	if !has {
		return 0
	}
	return uint64(size)
}

//export kilnGetImageInfo
func kilnGetImageInfo(h handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetImageInfo", func(c *call) {
		m := findImage(c, "image", h)
		image := m.image
		query{name, room, value, sizeOut}.from(info{
			cl.IMAGE_FORMAT:         image.Format(),
			cl.IMAGE_ELEMENT_SIZE:   image.Pitch(0),
			cl.IMAGE_ROW_PITCH:      image.RowPitch,
			cl.IMAGE_SLICE_PITCH:    m.slicePitch(),
			cl.IMAGE_WIDTH:          uint64(image.Width),
			cl.IMAGE_HEIGHT:         sizeIf(hasHeight(image.Kind), image.Height),
			cl.IMAGE_DEPTH:          sizeIf(image.Kind == ir.Image3D, image.Depth),
			cl.IMAGE_ARRAY_SIZE:     sizeIf(isArray(image.Kind), image.Layers),
			cl.IMAGE_BUFFER:         m.parentHandle(),
			cl.IMAGE_NUM_MIP_LEVELS: 0,
			cl.IMAGE_NUM_SAMPLES:    0,
		})
	})
}
