package args

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

// A format's name is an order's followed by a channel type's: rgba8, r32f.
var imageOrders = [...]struct {
	name  string
	order uint32
}{{"rgba", launch.OrderRGBA}, {"rg", launch.OrderRG}, {"r", launch.OrderR}}

// The first row for each component is the one that an array of it implies.
var channelTypes = [...]struct {
	name      string
	number    uint32
	component array.Type
}{
	{"8i", launch.TypeSignedInt8, array.Type{Kind: array.Int, Size: 1}},
	{"16i", launch.TypeSignedInt16, array.Type{Kind: array.Int, Size: 2}},
	{"32i", launch.TypeSignedInt32, array.Type{Kind: array.Int, Size: 4}},
	{"8ui", launch.TypeUnsignedInt8, array.Type{Kind: array.Uint, Size: 1}},
	{"16ui", launch.TypeUnsignedInt16, array.Type{Kind: array.Uint, Size: 2}},
	{"32ui", launch.TypeUnsignedInt32, array.Type{Kind: array.Uint, Size: 4}},
	{"16f", launch.TypeHalfFloat, array.Type{Kind: array.Float, Size: 2}},
	{"32f", launch.TypeFloat, array.Type{Kind: array.Float, Size: 4}},
	{"8", launch.TypeUNormInt8, array.Type{Kind: array.Uint, Size: 1}},
	{"16", launch.TypeUNormInt16, array.Type{Kind: array.Uint, Size: 2}},
	{"8snorm", launch.TypeSNormInt8, array.Type{Kind: array.Int, Size: 1}},
	{"16snorm", launch.TypeSNormInt16, array.Type{Kind: array.Int, Size: 2}},
}

// findImageLayout gives the first format for which isWanted holds.
func findImageLayout(isWanted func(name string, l layout) bool) (layout, bool) {
	for _, order := range imageOrders {
		for _, t := range channelTypes {
			channels := int64(len(order.name))
			l := layout{t.component, channels, channels * t.component.Size, launch.Format{Order: order.order, Type: t.number}}
			if isWanted(order.name+t.name, l) {
				return l, true
			}
		}
	}
	return layout{}, false
}

func parseImageFormat(text string) (layout, error) {
	wanted := strings.ToLower(text)
	if l, ok := findImageLayout(func(name string, _ layout) bool {
		return name == wanted || name == wanted+"i" && strings.HasSuffix(wanted, "u")
	}); ok {
		return l, nil
	}
	order, channelType, _ := strings.Cut(wanted, "-")
	for _, format := range launch.Formats() {
		if strings.EqualFold(launch.OrderName(format.Order), order) &&
			strings.EqualFold(launch.TypeName(format.Type), channelType) {
			return formatLayout(format), nil
		}
	}
	if text == "" {
		return layout{}, errors.New("an image needs a format, such as rgba8, r32i or r32f")
	}
	var types []string
	for _, t := range channelTypes {
		types = append(types, t.name)
	}
	return layout{}, fmt.Errorf("%q is not an image format, which is r, rg or rgba and then one of %s", text,
		strings.Join(types, ", "))
}

// formatLayout takes a packed pixel as one integer.
func formatLayout(format launch.Format) layout {
	size := int64(format.PixelBytes())
	l := layout{array.Type{Kind: array.Uint, Size: size}, 1, size, format}
	for _, t := range channelTypes {
		if t.number == format.Type {
			l.component, l.channels = t.component, size/t.component.Size
		}
	}
	return l
}

// asImage gives the image format that holds the same elements.
func (l layout) asImage() (layout, error) {
	if l.format != (launch.Format{}) {
		return l, nil
	}
	isAlike := func(_ string, c layout) bool { return c.component == l.component && c.channels == l.channels }
	if found, ok := findImageLayout(isAlike); ok {
		return found, nil
	}
	return layout{}, fmt.Errorf("an image has 1, 2 or 4 channels of numbers up to 32 bits, not %d of %s", l.channels,
		l.component)
}

// checkImageExtent refuses an extent that does not suit an image parameter. Any will do for a buffer.
func (d *Data) checkImageExtent() error {
	if d.Param.Kind != ir.ParamImage {
		return nil
	}
	if wanted := d.Param.Image.Coordinates(); len(d.Extent) != wanted {
		return fmt.Errorf("%s has %s, not %d", d.Param.TypeName, words.Counted(wanted, "dimension"), len(d.Extent))
	}
	if slices.Contains(d.Extent, 0) {
		return errors.New("an image cannot be empty")
	}
	return nil
}

func (d *Data) image() launch.Image {
	kind, format := d.Param.Image, d.layout.format
	m := launch.Image{Kind: kind, Order: format.Order, Type: format.Type, Width: 1, Height: 1, Depth: 1, Layers: 1}
	sizes := []*int{&m.Width, &m.Height, &m.Depth}[:len(d.Extent)]
	if kind == ir.Image1DArray || kind == ir.Image2DArray {
		sizes[len(sizes)-1] = &m.Layers
	}
	for axis, size := range sizes {
		*size = int(d.Extent[axis])
	}
	m.RowPitch = int64(m.Width) * d.layout.size
	m.SlicePitch = int64(m.Height) * m.RowPitch
	return m
}
