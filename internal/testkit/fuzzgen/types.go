package fuzzgen

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
)

// scalar is one of OpenCL C's number types. Each signed integer type is followed by its unsigned twin.
type scalar uint8

const (
	char scalar = iota
	uchar
	short
	ushort
	signed32
	unsigned32
	long
	ulong
	float
	double
)

func (s scalar) String() string {
	return [...]string{"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"}[s]
}

func (s scalar) bytes() int     { return [...]int{1, 1, 2, 2, 4, 4, 8, 8, 4, 8}[s] }
func (s scalar) isFloat() bool  { return s >= float }
func (s scalar) isSigned() bool { return !s.isFloat() && s%2 == 0 }

// typ is a scalar, or a vector if n is above 1.
type typ struct {
	scalar
	n int
}

var (
	intType   = typ{signed32, 1}
	uintType  = typ{unsigned32, 1}
	longType  = typ{long, 1}
	ulongType = typ{ulong, 1}
)

func (t typ) String() string {
	if t.n == 1 {
		return t.scalar.String()
	}
	return t.scalar.String() + strconv.Itoa(t.n)
}

func (t typ) element() typ { return typ{t.scalar, 1} }

// signed is the signed integer type of t's size, which comparing vectors of t gives.
func (t typ) signed() typ {
	return typ{[...]scalar{1: char, 2: short, 4: signed32, 8: long}[t.bytes()], t.n}
}

func (t typ) unsigned() typ { return typ{t.signed().scalar + 1, t.n} }

// cast converts x to t, with wrap-around.
func (t typ) cast(x *node) *node {
	if t.n > 1 {
		return code("convert_$($)", t, x)
	}
	return code("($)$", t, x)
}

// literal spells the value with these bits, in every component.
func (t typ) literal(bits uint64) *node {
	var text string
	switch shift := 64 - 8*t.bytes(); {
	case t.scalar == float:
		text = floatText(float64(math.Float32frombits(uint32(bits))), 32) + "f"
	case t.scalar == double:
		text = floatText(math.Float64frombits(bits), 64)
	case t.isSigned() && bits<<shift != 1<<63:
		text = fmt.Sprint(int64(bits<<shift)>>shift, map[scalar]string{long: "L"}[t.scalar])
	default:
		text = fmt.Sprint(bits<<shift>>shift, map[int]string{4: "u", 8: "UL"}[t.bytes()])
		if t.isSigned() {
			text = fmt.Sprintf("(%v)%s", t.scalar, text)
		}
	}
	if t.n > 1 || t.bytes() < 4 {
		return code("(($)($))", t, text)
	}
	if text[0] == '-' {
		return code("($)", text)
	}
	return code(text)
}

func floatText(x float64, size int) string {
	text := strconv.FormatFloat(x, 'g', -1, size)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// small spells a small whole number as a t.
func (t typ) small(n int) *node {
	if t.isFloat() {
		return t.literal(t.floatBits(float64(n)))
	}
	return t.literal(uint64(n))
}

func (s scalar) floatBits(x float64) uint64 {
	if s == float {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// rng makes the generator's choices.
type rng struct{ *rand.Rand }

func newRNG(seed, stream uint64) rng { return rng{rand.New(rand.NewPCG(seed, stream))} }

func (d rng) chance(percent int) bool { return d.IntN(100) < percent }

func (d rng) between(low, high int) int { return low + d.IntN(high-low+1) }

func oneOf[T any](d rng, list ...T) T { return list[d.IntN(len(list))] }

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

// bits returns a finite value, favouring those at which arithmetic changes its behaviour.
func (d rng) bits(s scalar) uint64 {
	if s.isFloat() {
		switch d.IntN(8) {
		case 0:
			return s.floatBits(oneOf(d, 0, math.Copysign(0, -1), 1, -1, 0.5, 1e30, -1e30, 1e-40, 1<<24,
				1<<31, -(1 << 31), 1<<32))
		case 1, 2, 3:
			return s.floatBits(d.NormFloat64() * 100)
		}
		return s.floatBits(float64(d.between(-64, 64)) / 4)
	}
	switch width := 8 * s.bytes(); d.IntN(8) {
	case 0:
		return 1<<(width-1) + uint64(d.between(-20, 3))
	case 1:
		return 1<<d.IntN(width) + uint64(d.between(-1, 1))
	case 2:
		return uint64(d.between(-20, -1))
	case 3, 4:
		return d.Uint64()
	}
	return uint64(d.IntN(20))
}

func appendBits(data []byte, s scalar, bits uint64) []byte {
	return binary.LittleEndian.AppendUint64(data, bits)[:len(data)+s.bytes()]
}
