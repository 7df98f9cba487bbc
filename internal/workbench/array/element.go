package array

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// PutBits stores the low bytes of bits as the element that begins at to.
func (t Type) PutBits(to []byte, bits uint64) {
	switch t.Size {
	case 1:
		to[0] = byte(bits)
	case 2:
		binary.LittleEndian.PutUint16(to, uint16(bits))
	case 4:
		binary.LittleEndian.PutUint32(to, uint32(bits))
	default:
		binary.LittleEndian.PutUint64(to, bits)
	}
}

// FloatBits rounds x to the Float type t.
func (t Type) FloatBits(x float64) uint64 {
	switch t.Size {
	case 2:
		return uint64(float16.Fromfloat32(float32(x)).Bits())
	case 4:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// Float reads the element of the Float type t that begins at from.
func (t Type) Float(from []byte) float64 {
	switch t.Size {
	case 2:
		return float64(float16.Frombits(binary.LittleEndian.Uint16(from)).Float32())
	case 4:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(from)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(from))
}
