package ir

// Type is the type of a value. There are no integers narrower than 32 bits and no OpenCL vectors:
// a front end keeps a short in an I32, extended by its signedness, and a float4 in four F32 values.
type Type uint8

// The types of values.
const (
	Void Type = iota
	Bool
	I32
	I64
	F32
	F64
	Ptr   // an object and a 64-bit offset; only in StageFront
	Tuple // several results, read with OpExtract
)

var typeNames = [...]string{"void", "bool", "i32", "i64", "f32", "f64", "ptr", "tuple"}

func (t Type) String() string { return typeNames[t] }

// IsInt reports whether t is I32 or I64.
func (t Type) IsInt() bool { return t == I32 || t == I64 }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t == F32 || t == F64 }

// Bytes is the size of one value of a number or pointer type. A Bool counts as 4.
func (t Type) Bytes() int {
	if t == I64 || t == F64 || t == Ptr {
		return 8
	}
	return 4
}

// Ones has a one in every bit that a value of type t uses. The other bits of a constant are zero.
func (t Type) Ones() uint64 {
	if t == Bool {
		return 1
	}
	return ^uint64(0) >> (64 - 8*t.Bytes())
}

// Mem is how a value lies in memory, which is little-endian. Narrow integers are read into an I32 and
// written from its low bits.
type Mem uint8

// The forms of values in memory.
const (
	MemNone Mem = iota
	MemS8
	MemU8
	MemS16
	MemU16
	MemI32
	MemI64
	MemF32
	MemF64
	MemPtr // only in StageFront
	// MemU8Pair is two bytes, each zero-extended to 16 bits of an I32. Only an unmasked vector OpRead takes it.
	MemU8Pair
)

var mems = [...]struct {
	name  string
	typ   Type
	bytes int
}{
	{"none", Void, 0}, {"s8", I32, 1}, {"u8", I32, 1}, {"s16", I32, 2}, {"u16", I32, 2},
	{"i32", I32, 4}, {"i64", I64, 8}, {"f32", F32, 4}, {"f64", F64, 8}, {"ptr", Ptr, 8}, {"u8pair", I32, 2},
}

func (m Mem) String() string { return mems[m].name }

// Type is the type of the value that is read or written.
func (m Mem) Type() Type { return mems[m].typ }

// Bytes is the size in memory.
func (m Mem) Bytes() int { return mems[m].bytes }

// MemOf is the form that holds all of a value of a number or pointer type.
func MemOf(t Type) Mem {
	return [...]Mem{I32: MemI32, I64: MemI64, F32: MemF32, F64: MemF64, Ptr: MemPtr, Tuple: MemNone}[t]
}

// Bits is the width of a number.
func (t Type) Bits() int64 { return int64(8 * t.Bytes()) }
