package args

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/array"
)

// A format's short name is an order's followed by a channel type's: rgba8, r32f.
var imageOrders = map[int64]uint32{1: launch.OrderR, 2: launch.OrderRG, 4: launch.OrderRGBA} // by their channels

type channelType struct {
	name   string
	number uint32
}

// The first for each type of number is the one that an array of those implies.
var channelTypes = []channelType{
	{"8i", launch.TypeSignedInt8}, {"16i", launch.TypeSignedInt16}, {"32i", launch.TypeSignedInt32},
	{"8ui", launch.TypeUnsignedInt8}, {"16ui", launch.TypeUnsignedInt16}, {"32ui", launch.TypeUnsignedInt32},
	{"16f", launch.TypeHalfFloat}, {"32f", launch.TypeFloat}, {"8", launch.TypeUNormInt8}, {"16", launch.TypeUNormInt16},
	{"8snorm", launch.TypeSNormInt8}, {"16snorm", launch.TypeSNormInt16},
}

func parseImageFormat(text string) (layout, error) {
	wanted := strings.ToLower(text)
	for channels, order := range imageOrders {
		for _, t := range channelTypes {
			if name := "rgba"[:channels] + t.name; name == wanted || name == wanted+"i" && strings.HasSuffix(wanted, "u") {
				return formatLayout(launch.Format{Order: order, Type: t.number}), nil
			}
		}
	}
	order, typeName, _ := strings.Cut(wanted, "-")
	if format, ok := launch.FormatNamed(order, typeName); ok {
		return formatLayout(format), nil
	}
	if text == "" {
		return layout{}, errors.New("an image needs a format, such as rgba8, r32i or r32f")
	}
	return layout{}, fmt.Errorf("%q is not an image format, which is r, rg or rgba and then one of %s", text,
		lists.Join(channelTypes, ", ", func(t channelType) string { return t.name }))
}

// formatLayout takes a packed pixel as one integer.
func formatLayout(format launch.Format) layout {
	size, component := int64(format.PixelBytes()), ChannelOf(format)
	return layout{component, size / component.Size, size, format}
}

// ChannelOf is the type of a format's channels, or of its pixels if they are packed.
func ChannelOf(format launch.Format) array.Type {
	t := array.Type{Kind: array.Uint, Size: int64(format.ChannelBytes())}
	switch name := launch.TypeName(format.Type); {
	case strings.HasSuffix(name, "FLOAT"):
		t.Kind = array.Float
	case strings.HasPrefix(name, "S"): // SIGNED or SNORM
		t.Kind = array.Int
	}
	return t
}

// asImage gives the image format that holds the same elements.
func (l layout) asImage() (layout, error) {
	if l.format != (launch.Format{}) {
		return l, nil
	}
	for _, t := range channelTypes {
		format := launch.Format{Order: imageOrders[l.channels], Type: t.number}
		if format.Supported() && ChannelOf(format) == l.component {
			return formatLayout(format), nil
		}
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
