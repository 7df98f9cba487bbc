package queue

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/x448/float16"

	"github.com/kiln/kiln/internal/launch"
)

// Pixel converts a colour as write_image does, to make a Fill's pattern. The colour is red, green, blue and alpha,
// each the bits of a float, int or uint as the format's Texel says.
func Pixel(format launch.Format, color [4]uint32) []byte {
	if format.IsPacked() {
		return binary.LittleEndian.AppendUint32(nil, packedPixel(format.Type, color))[:format.PixelBytes()]
	}
	var pixel []byte
	for _, channel := range format.Channels() {
		value := color[max(strings.IndexRune("RGBA", channel), 0)] // intensity and luminance come from red
		pixel = binary.LittleEndian.AppendUint32(pixel, channelBits(format, value))[:len(pixel)+format.ChannelBytes()]
	}
	return pixel
}

func packedPixel(channelType uint32, color [4]uint32) uint32 {
	widths := [3]int{10, 10, 10}
	switch channelType {
	case launch.TypeUNormShort565:
		widths = [3]int{5, 6, 5}
	case launch.TypeUNormShort555:
		widths = [3]int{5, 5, 5}
	}
	var pixel uint32
	for c, width := range widths {
		pixel = pixel<<width | normalized(color[c], 0, 1<<width-1)
	}
	return pixel
}

func channelBits(format launch.Format, value uint32) uint32 {
	largest := uint32(math.MaxUint32) >> (32 - 8*format.ChannelBytes())
	switch format.Type {
	case launch.TypeSNormInt8, launch.TypeSNormInt16:
		return normalized(value, -1-int32(largest/2), int32(largest/2))
	case launch.TypeUNormInt8, launch.TypeUNormInt16:
		return normalized(value, 0, int32(largest))
	case launch.TypeSignedInt8, launch.TypeSignedInt16:
		return uint32(max(-1-int32(largest/2), min(int32(value), int32(largest/2))))
	case launch.TypeUnsignedInt8, launch.TypeUnsignedInt16:
		return min(value, largest)
	case launch.TypeHalfFloat:
		return uint32(float16.Fromfloat32(math.Float32frombits(value)).Bits())
	}
	return value
}

// normalized scales a float so that 1 becomes high, then rounds and saturates it. NaN becomes 0.
func normalized(bits uint32, low, high int32) uint32 {
	scaled := math.RoundToEven(float64(math.Float32frombits(bits) * float32(high)))
	if math.IsNaN(scaled) {
		return 0
	}
	return uint32(int32(max(float64(low), min(scaled, float64(high)))))
}
