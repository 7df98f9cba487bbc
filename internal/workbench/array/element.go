package array

import (
	"encoding/binary"
	"math"
	"strconv"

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

// Bits reads the element that begins at from, extended by its sign if the type is Int.
func (t Type) Bits(from []byte) uint64 {
	var word [8]byte
	copy(word[:t.Size], from)
	bits, unused := binary.LittleEndian.Uint64(word[:]), 64-8*t.Size
	if t.Kind == Int {
		return uint64(int64(bits<<unused) >> unused)
	}
	return bits
}

// Number reads an element of any type but a Record. A large integer is rounded.
func (t Type) Number(from []byte) float64 {
	switch t.Kind {
	case Float:
		return t.Float(from)
	case Int:
		return float64(int64(t.Bits(from)))
	}
	return float64(t.Bits(from))
}

// Spell gives the shortest text that reads back as the element.
func (t Type) Spell(from []byte) string {
	switch t.Kind {
	case Float:
		return strconv.FormatFloat(t.Float(from), 'g', -1, max(32, 8*int(t.Size)))
	case Int:
		return strconv.FormatInt(int64(t.Bits(from)), 10)
	}
	return strconv.FormatUint(t.Bits(from), 10)
}

// Convert stores the element at from, which has another type, at to. It reports whether the value stayed the same.
func (t Type) Convert(to []byte, other Type, from []byte) (isExact bool) {
	switch {
	case t == other || other.Kind == Record:
		copy(to[:t.Size], from[:other.Size])
		return t.Size == other.Size
	case t.Kind == Float:
		x := other.Number(from)
		t.PutBits(to, t.FloatBits(x))
		if other.Kind == Float {
			return t.Float(to) == x || math.IsNaN(x)
		}
		var back [8]byte // x itself is rounded if the integer is large
		return other.Convert(back[:], t, to) && other.Bits(back[:]) == other.Bits(from)
	case other.Kind != Float:
		return t.putInteger(to, other.Bits(from), other.IsNegative(from))
	}
	switch x := other.Float(from); {
	case x != math.Trunc(x) || x < -1<<63 || x >= 1<<64:
		return false
	case x < 0:
		return t.putInteger(to, uint64(int64(x)), true)
	default:
		return t.putInteger(to, uint64(x), false)
	}
}

func (t Type) putInteger(to []byte, bits uint64, isNegative bool) (fits bool) {
	t.PutBits(to, bits)
	return t.Bits(to) == bits && t.IsNegative(to) == isNegative
}

// IsNegative reports whether the element that begins at from is an integer below zero.
func (t Type) IsNegative(from []byte) bool { return t.Kind == Int && from[t.Size-1] >= 0x80 }
