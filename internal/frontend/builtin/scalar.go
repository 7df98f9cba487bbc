package builtin

// This file holds the facts about scalar types that templates can ask for.

import (
	"math"
	"strconv"
)

// scalar describes one of OpenCL C's number types.
type scalar struct {
	bits     int
	unsigned bool
	fraction int // the stored bits of a floating type's significand; zero for an integer
}

var scalars = map[string]scalar{
	"char": {bits: 8}, "short": {bits: 16}, "int": {bits: 32}, "long": {bits: 64},
	"uchar": {8, true, 0}, "ushort": {16, true, 0}, "uint": {32, true, 0}, "ulong": {64, true, 0},
	"half": {16, false, 10}, "float": {32, false, 23}, "double": {64, false, 52},
}

func integerName(bits int, unsigned bool) string {
	name := [...]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong"}[bits/8]
	if unsigned {
		return name
	}
	return name[1:]
}

// limits returns the range of an integer type. A floating type has no limits among the integers.
func (t scalar) limits() (least int64, greatest uint64) {
	switch {
	case t.fraction != 0:
		return math.MinInt64, math.MaxUint64
	case t.unsigned:
		return 0, math.MaxUint64 >> (64 - t.bits)
	}
	return -1 << (t.bits - 1), 1<<(t.bits-1) - 1
}

// literal spells the integer of t's size and signedness that has these low bits.
func (t scalar) literal(bits uint64) string {
	return "(" + integerName(t.bits, t.unsigned) + ")0x" + strconv.FormatUint(bits, 16)
}

// fact returns the text of a placeholder that describes the type T. An unknown one is left for the parser to refuse.
func (s *scope) fact(word string) string {
	name, _ := s.value('T')
	t := scalars[name]
	least, greatest := t.limits()
	switch word {
	case "I", "U": // the signed and unsigned integers of T's size
		return integerName(t.bits, word == "U")
	case "P": // T promoted to a size that the primitives take
		return integerName(max(t.bits, 32), t.unsigned)
	case "W": // an integer twice as wide
		return integerName(2*t.bits, t.unsigned)
	case "s": // how operations such as mins and minu end
		if t.unsigned {
			return "u"
		}
		return "s"
	case "bits":
		return strconv.Itoa(t.bits)
	case "min":
		return t.literal(uint64(least))
	case "max":
		return t.literal(greatest)
	case "low", "high": // the ends of the range that T shares with the integer type S, as values of S
		sourceName, _ := s.value('S')
		source := scalars[sourceName]
		sourceLeast, sourceGreatest := source.limits()
		if word == "low" {
			return source.literal(uint64(max(least, sourceLeast)))
		}
		return source.literal(min(greatest, sourceGreatest))
	}
	return t.floatFact(name, word)
}

func (t scalar) floatFact(name, word string) string {
	bias := 1<<(t.bits-t.fraction-2) - 1
	pattern := scalar{bits: t.bits, unsigned: true}
	infinity := uint64(2*bias+1) << t.fraction
	switch word {
	case "frac":
		return strconv.Itoa(t.fraction)
	case "bias":
		return strconv.Itoa(bias)
	case "sign": // the sign bit, as a U
		return pattern.literal(1 << (t.bits - 1))
	case "tiny": // the least normal number
		return "as_" + name + "(" + pattern.literal(1<<t.fraction) + ")"
	case "inf":
		return "as_" + name + "(" + pattern.literal(infinity) + ")"
	case "nan":
		return "as_" + name + "(" + pattern.literal(infinity|1<<(t.fraction-1)) + ")"
	case "shifter": // adding it rounds a small number to an integer, which the sum's low bits then hold
		return "(" + name + ")0x1.8p" + strconv.Itoa(t.fraction) + "f"
	}
	return "$" + word
}
