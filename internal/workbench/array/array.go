// Package array reads and writes the data that kernels work on: NumPy's .npy files, pictures, text and raw bytes.
//
// Whatever the file held, an Array is little-endian with its last axis varying fastest, in memory that a kernel
// can use as it is.
package array

import (
	"fmt"
	"math/bits"

	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// Kind is a class of element types. Its values are NumPy's letters.
type Kind byte

// The kinds of element.
const (
	Int    Kind = 'i'
	Uint   Kind = 'u'
	Float  Kind = 'f'
	Record Kind = 'V' // bytes that are taken as they are
)

// Type is the type of an array's elements.
type Type struct {
	Kind Kind
	Size int64
}

// Byte is the type of a raw file's elements.
var Byte = Type{Uint, 1}

// String gives NumPy's name for the type.
func (t Type) String() string {
	if t.Kind == Record {
		return fmt.Sprintf("%d-byte record", t.Size)
	}
	return fmt.Sprint(map[Kind]string{Int: "int", Uint: "uint", Float: "float"}[t.Kind], 8*t.Size)
}

// Matches reports whether the types are the same, signedness aside.
func (t Type) Matches(other Type) bool {
	return t.Size == other.Size && (t.Kind == other.Kind || t.isInteger() && other.isInteger())
}

func (t Type) isInteger() bool { return t.Kind == Int || t.Kind == Uint }

// Array is a block of elements with a shape. Its owner frees it.
type Array struct {
	*alloc.Block
	Type  Type
	Shape []int64 // the slowest axis first, as in NumPy

	Fields []Field // of a Record, if its file names them
	Descr  string  // those fields as a .npy header lists them, so that they can be written back
}

// Field is one number of a record. A byte of a string has the type Record.
type Field struct {
	Name   string // as in C: "pos.x" or "taps[2]"
	Offset int64
	Type

	isBigEndian bool
}

// New returns an array of zeros.
func New(t Type, shape ...int64) (*Array, error) {
	size, err := byteSize(t, shape)
	if err != nil {
		return nil, err
	}
	block, err := alloc.Allocate(size)
	if err != nil {
		return nil, err
	}
	return &Array{Block: block, Type: t, Shape: shape}, nil
}

// byteSize multiplies without overflow. The limit holds for an empty array's other axes too.
func byteSize(t Type, shape []int64) (int64, error) {
	size, isEmpty := uint64(t.Size), false
	for _, length := range shape {
		high, low := bits.Mul64(size, uint64(max(length, 1)))
		if length < 0 || high != 0 || low > alloc.MaxSize {
			return 0, fmt.Errorf("an array of %s with shape %s is over the limit of %d GiB",
				t, FormatShape(shape), alloc.MaxSize>>30)
		}
		size, isEmpty = low, isEmpty || length == 0
	}
	if isEmpty {
		return 0, nil
	}
	return int64(size), nil
}

// FormatShape writes a shape as Python does: (3,) or (2, 3).
func FormatShape(shape []int64) string {
	if len(shape) == 1 {
		return fmt.Sprintf("(%d,)", shape[0])
	}
	return "(" + words.Join(shape, ", ") + ")"
}
