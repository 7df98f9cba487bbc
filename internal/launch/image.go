package launch

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// The channel orders, by their numbers in the OpenCL API.
const (
	OrderR = 0x10B0 + iota
	OrderA
	OrderRG
	OrderRA
	OrderRGB
	OrderRGBA
	OrderBGRA
	OrderARGB
	OrderIntensity
	OrderLuminance
	OrderRx
	OrderRGx
	OrderRGBx
)

// The channel types, by their numbers in the OpenCL API.
const (
	TypeSNormInt8 = 0x10D0 + iota
	TypeSNormInt16
	TypeUNormInt8
	TypeUNormInt16
	TypeUNormShort565
	TypeUNormShort555
	TypeUNormInt101010
	TypeSignedInt8
	TypeSignedInt16
	TypeSignedInt32
	TypeUnsignedInt8
	TypeUnsignedInt16
	TypeUnsignedInt32
	TypeHalfFloat
	TypeFloat
)

// orders gives each order's channels as they lie in memory: I is intensity and L is luminance.
var orders = [...]struct{ name, channels string }{
	{"R", "R"}, {"A", "A"}, {"RG", "RG"}, {"RA", "RA"}, {"RGB", "RGB"}, {"RGBA", "RGBA"}, {"BGRA", "BGRA"},
	{"ARGB", "ARGB"}, {"INTENSITY", "I"}, {"LUMINANCE", "L"}, {"Rx", "R"}, {"RGx", "RG"}, {"RGBx", "RGB"},
}

var channelTypes = [...]struct {
	name  string
	bytes int // of a channel, or of a packed pixel
	texel ir.Texel
}{
	{"SNORM_INT8", 1, ir.TexelFloat}, {"SNORM_INT16", 2, ir.TexelFloat},
	{"UNORM_INT8", 1, ir.TexelFloat}, {"UNORM_INT16", 2, ir.TexelFloat},
	{"UNORM_SHORT_565", 2, ir.TexelFloat}, {"UNORM_SHORT_555", 2, ir.TexelFloat}, {"UNORM_INT_101010", 4, ir.TexelFloat},
	{"SIGNED_INT8", 1, ir.TexelInt}, {"SIGNED_INT16", 2, ir.TexelInt}, {"SIGNED_INT32", 4, ir.TexelInt},
	{"UNSIGNED_INT8", 1, ir.TexelUint}, {"UNSIGNED_INT16", 2, ir.TexelUint}, {"UNSIGNED_INT32", 4, ir.TexelUint},
	{"HALF_FLOAT", 2, ir.TexelFloat}, {"FLOAT", 4, ir.TexelFloat},
}

// Format is how an image's pixels lie in memory.
type Format struct{ Order, Type uint32 }

// Formats lists every supported format.
func Formats() []Format {
	var formats []Format
	for order := range uint32(len(orders)) {
		for channelType := range uint32(len(channelTypes)) {
			if f := (Format{OrderR + order, TypeSNormInt8 + channelType}); f.Supported() {
				formats = append(formats, f)
			}
		}
	}
	return formats
}

// FormatNamed returns the format whose order and type have these names, such as "RGBA" and "UNORM_INT8", in any case.
func FormatNamed(order, channelType string) (Format, bool) {
	f := lists.Find(Formats(), func(f Format) bool { return strings.EqualFold(f.String(), order+" "+channelType) })
	return f, f.Supported()
}

// Supported reports whether OpenCL 1.2 allows the format. kiln supports all that it allows.
func (f Format) Supported() bool {
	if f.Order-OrderR >= uint32(len(orders)) || f.Type-TypeSNormInt8 >= uint32(len(channelTypes)) {
		return false
	}
	switch f.Order {
	case OrderRGB, OrderRGBx:
		return f.IsPacked()
	case OrderBGRA, OrderARGB:
		return f.ChannelBytes() == 1
	case OrderIntensity, OrderLuminance:
		return f.Texel() == ir.TexelFloat && !f.IsPacked()
	}
	return !f.IsPacked()
}

// IsPacked reports whether a pixel's three channels share one integer.
func (f Format) IsPacked() bool { return f.Type >= TypeUNormShort565 && f.Type <= TypeUNormInt101010 }

// Channels names the channels of a supported format in their order in memory: R, G, B, A, I (intensity) or L
// (luminance).
func (f Format) Channels() string { return orders[f.Order-OrderR].channels }

// ChannelBytes is the size of one channel of a supported format, or of the whole pixel if that is packed.
func (f Format) ChannelBytes() int { return channelTypes[f.Type-TypeSNormInt8].bytes }

// Texel is the type in which kernels must read and write a supported format.
func (f Format) Texel() ir.Texel { return channelTypes[f.Type-TypeSNormInt8].texel }

// PixelBytes is the size of a pixel, or 0 if the format is not supported.
func (f Format) PixelBytes() int {
	switch {
	case !f.Supported():
		return 0
	case f.IsPacked():
		return f.ChannelBytes()
	}
	return f.ChannelBytes() * len(f.Channels())
}

func (f Format) String() string { return OrderName(f.Order) + " " + TypeName(f.Type) }

// OrderName spells a channel order as the OpenCL API does, without "CL_".
func OrderName(order uint32) string {
	if order-OrderR < uint32(len(orders)) {
		return orders[order-OrderR].name
	}
	return fmt.Sprintf("%#x", order)
}

// TypeName spells a channel type as the OpenCL API does, without "CL_".
func TypeName(channelType uint32) string {
	if channelType-TypeSNormInt8 < uint32(len(channelTypes)) {
		return channelTypes[channelType-TypeSNormInt8].name
	}
	return fmt.Sprintf("%#x", channelType)
}

// KindName spells a kind of image as OpenCL C does.
func KindName(kind ir.ImageKind) string {
	names := [...]string{"no image", "image1d_t", "image1d_buffer_t", "image1d_array_t", "image2d_t", "image2d_array_t",
		"image3d_t"}
	if int(kind) < len(names) {
		return names[kind]
	}
	return names[ir.NoImage]
}

// NewImage lays out an image with no gaps. extent is as Image.Extent gives it.
func NewImage[N int | int64](kind ir.ImageKind, format Format, extent []N) Image {
	m := Image{Kind: kind, Order: format.Order, Type: format.Type, Width: 1, Height: 1, Depth: 1, Layers: 1}
	sides := []*int{&m.Width, &m.Height, &m.Depth}
	if kind == ir.Image1DArray || kind == ir.Image2DArray {
		sides[kind.Coordinates()-1] = &m.Layers
	}
	for i, side := range extent {
		*sides[i] = int(side)
	}
	m.RowPitch = int64(m.Width) * int64(format.PixelBytes())
	m.SlicePitch = m.RowPitch * int64(m.Height)
	return m
}

// Format is the format of the image's pixels.
func (m *Image) Format() Format { return Format{m.Order, m.Type} }

// Extent is the image's size along each of its coordinates; an array's layers come last.
func (m *Image) Extent() []int {
	switch m.Kind {
	case ir.Image1DArray:
		return []int{m.Width, m.Layers}
	case ir.Image2D:
		return []int{m.Width, m.Height}
	case ir.Image2DArray:
		return []int{m.Width, m.Height, m.Layers}
	case ir.Image3D:
		return []int{m.Width, m.Height, m.Depth}
	}
	return []int{m.Width}
}

// Pitch is the bytes from one pixel to the next along a coordinate.
func (m *Image) Pitch(coordinate int) int64 {
	switch {
	case coordinate == 0:
		return int64(m.Format().PixelBytes())
	case coordinate == 1 && m.Kind != ir.Image1DArray:
		return m.RowPitch
	}
	return m.SlicePitch
}

// validate makes sure that every pixel lies within size bytes.
func (m *Image) validate(size int64) error {
	if !m.Format().Supported() {
		return fmt.Errorf("%s is not an image format", m.Format())
	}
	span := uint64(m.Pitch(0))
	for c, n := range m.Extent() {
		if n < 1 || n > MaxImageSide {
			return fmt.Errorf("an image's sides are from 1 to %d pixels, not %v", MaxImageSide, m.Extent())
		}
		pitch := m.Pitch(c)
		if pitch < int64(span) || pitch%m.Pitch(0) != 0 {
			return fmt.Errorf("the image's pitch of %d bytes must be at least %d and a multiple of %d", pitch, span, m.Pitch(0))
		}
		over, steps := bits.Mul64(uint64(n-1), uint64(pitch))
		if span += steps; over != 0 || steps > MaxBufferBytes || span > MaxBufferBytes {
			return errors.New("the image is larger than a buffer may be")
		}
	}
	if int64(span) > size {
		return fmt.Errorf("the image needs %d bytes, but has %d", span, size)
	}
	return nil
}

func (m *Image) input(kind ir.InputKind) uint64 {
	return uint64([...]int64{
		int64(m.Width), int64(m.Height), int64(m.Depth), int64(m.Layers), int64(m.Order), int64(m.Type), m.RowPitch,
		m.SlicePitch,
	}[kind-ir.InputImageWidth])
}
