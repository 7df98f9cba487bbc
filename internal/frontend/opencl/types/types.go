// Package types describes the types of OpenCL C: their kinds, qualifiers, layout and spelling.
package types

import (
	"math"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Kind is a class of type. The numbers are in order of conversion rank, each signed integer before its unsigned twin.
type Kind uint8

const (
	KindVoid Kind = iota
	KindBool
	KindChar
	KindUchar
	KindShort
	KindUshort
	KindInt
	KindUint
	KindLong
	KindUlong
	KindHalf
	KindFloat
	KindDouble
	KindSampler
	KindEvent
	KindImage
	KindVector
	KindPointer
	KindArray
	KindRecord
	KindFunction
)

// Qualifiers is a set of qualifiers, which takes in address spaces and the access to an image.
type Qualifiers uint16

const (
	Const Qualifiers = 1 << iota
	Volatile
	Restrict
	ReadOnly
	WriteOnly
	ReadWrite
	Private
	Local
	Global
	Constant
	Generic
	AnySpace // only in the library's signatures
	Atomic   // as in atomic_int, which only the atomic functions may read or write

	Accesses = ReadOnly | WriteOnly | ReadWrite
	Spaces   = Private | Local | Global | Constant | Generic
)

// Type is a type with its qualifiers. It is never changed once made. An array has its elements' qualifiers.
type Type struct {
	Kind   Kind
	Image  ir.ImageKind
	Quals  Qualifiers
	Length int64 // of a vector or array; UnknownLength for int[]
	Align  int64 // from an attribute on a typedef; otherwise 0
	Elem   *Type // of a vector or array; what a pointer points to; a function's result
	Record *Record
	Params []Param
	Alias  string // the typedef or enum that named it
	// IsPointerSized marks size_t and its kin, whose size differs between devices.
	IsPointerSized bool
	bare           *Type // the type without qualifiers or alias; nil if that is this one
}

// UnknownLength is the length of an array that is declared with none.
const UnknownLength = -1

// Param is a parameter in a function's type.
type Param struct {
	Name   string
	Type   *Type
	Pos    source.Pos
	Broken bool // the name of its type is unknown
}

var scalarTraits = [...]struct {
	name  string
	size  int64
	value ir.Type
	mem   ir.Mem
}{
	{"void", 1, ir.Void, ir.MemNone}, {"bool", 1, ir.I32, ir.MemU8},
	{"char", 1, ir.I32, ir.MemS8}, {"uchar", 1, ir.I32, ir.MemU8},
	{"short", 2, ir.I32, ir.MemS16}, {"ushort", 2, ir.I32, ir.MemU16},
	{"int", 4, ir.I32, ir.MemI32}, {"uint", 4, ir.I32, ir.MemI32},
	{"long", 8, ir.I64, ir.MemI64}, {"ulong", 8, ir.I64, ir.MemI64},
	{"half", 2, ir.I32, ir.MemU16}, {"float", 4, ir.F32, ir.MemF32}, {"double", 8, ir.F64, ir.MemF64},
	{"sampler_t", 4, ir.I32, ir.MemI32}, {"event_t", 8, ir.I64, ir.MemI64},
	KindImage: {"image", 8, ir.Ptr, ir.MemPtr}, KindPointer: {"pointer", 8, ir.Ptr, ir.MemPtr},
	KindArray: {value: ir.Ptr}, KindRecord: {value: ir.Ptr}, KindFunction: {size: 1},
}

var vectorLengths = [...]int{2, 3, 4, 8, 16}

var scalarTypes = [...]Type{
	{Kind: KindVoid}, {Kind: KindBool}, {Kind: KindChar}, {Kind: KindUchar}, {Kind: KindShort}, {Kind: KindUshort},
	{Kind: KindInt}, {Kind: KindUint}, {Kind: KindLong}, {Kind: KindUlong}, {Kind: KindHalf}, {Kind: KindFloat},
	{Kind: KindDouble}, {Kind: KindSampler}, {Kind: KindEvent},
}

var vectorTypes = func() (table [KindDouble + 1][len(vectorLengths)]Type) {
	for k := range table {
		for i, n := range vectorLengths {
			table[k][i] = Type{Kind: KindVector, Elem: &scalarTypes[k], Length: int64(n)}
		}
	}
	return table
}()

// The scalar types.
var (
	Void    = &scalarTypes[KindVoid]
	Bool    = &scalarTypes[KindBool]
	Char    = &scalarTypes[KindChar]
	Uchar   = &scalarTypes[KindUchar]
	Ushort  = &scalarTypes[KindUshort]
	Int     = &scalarTypes[KindInt]
	Uint    = &scalarTypes[KindUint]
	Long    = &scalarTypes[KindLong]
	Ulong   = &scalarTypes[KindUlong]
	Half    = &scalarTypes[KindHalf]
	Float   = &scalarTypes[KindFloat]
	Double  = &scalarTypes[KindDouble]
	Sampler = &scalarTypes[KindSampler]
)

// IsVectorLength reports whether a vector can have n components.
func IsVectorLength(n int) bool { return slices.Contains(vectorLengths[:], n) }

// VectorOf returns the vector of n such numbers, or the number itself when n is 1.
func VectorOf(elem *Type, n int) *Type {
	if n == 1 {
		return &scalarTypes[elem.Kind]
	}
	return &vectorTypes[elem.Kind][slices.Index(vectorLengths[:], n)]
}

// PointerTo returns a pointer to t.
func PointerTo(t *Type) *Type { return &Type{Kind: KindPointer, Elem: t} }

// ArrayOf returns an array of t.
func ArrayOf(t *Type, length int64) *Type {
	return &Type{Kind: KindArray, Elem: t, Length: length, Quals: t.Quals}
}

// IntegerOfSize returns the signed or unsigned integer of so many bytes.
func IntegerOfSize(bytes int64, signed bool) *Type {
	k := [...]Kind{1: KindChar, 2: KindShort, 4: KindInt, 8: KindLong}[bytes]
	if !signed {
		k++
	}
	return &scalarTypes[k]
}

// Plain drops the qualifiers and the alias. Plain numbers and vectors can be compared as pointers.
func (t *Type) Plain() *Type {
	if t.bare != nil {
		return t.bare
	}
	return t
}

func (t *Type) variant() *Type {
	c := *t
	c.bare = t.Plain()
	return &c
}

// Named returns t under the name of a typedef.
func (t *Type) Named(alias string) *Type {
	c := t.variant()
	c.Alias = alias
	return c
}

// Qualified adds qualifiers.
func (t *Type) Qualified(quals Qualifiers) *Type {
	if t.Quals&quals == quals {
		return t
	}
	c := t.variant()
	c.Quals |= quals
	if t.Kind == KindArray {
		c.Elem, c.bare = t.Elem.Qualified(quals), nil
	}
	return c
}

// Has reports whether t has any of the qualifiers.
func (t *Type) Has(quals Qualifiers) bool { return t.Quals&quals != 0 }

// SpaceName spells the address space of t.
func (t *Type) SpaceName() string {
	if t.Has(Generic) {
		return "generic"
	}
	return t.Space().String()
}

// Space is where a variable of type t lies. What a generic pointer points to counts as private.
func (t *Type) Space() ir.Space {
	switch {
	case t.Has(Local):
		return ir.Local
	case t.Has(Global):
		return ir.Global
	case t.Has(Constant):
		return ir.Constant
	}
	return ir.Private
}

func (t *Type) IsInteger() bool   { return t.Kind >= KindBool && t.Kind <= KindUlong }
func (t *Type) IsFloat() bool     { return t.Kind >= KindHalf && t.Kind <= KindDouble }
func (t *Type) IsNumber() bool    { return t.Kind >= KindBool && t.Kind <= KindDouble }
func (t *Type) IsSigned() bool    { return t.IsInteger() && t.Kind%2 == KindInt%2 }
func (t *Type) IsVector() bool    { return t.Kind == KindVector }
func (t *Type) IsPointer() bool   { return t.Kind == KindPointer }
func (t *Type) IsScalar() bool    { return t.IsNumber() || t.IsPointer() }
func (t *Type) IsNumeric() bool   { return t.IsNumber() || t.IsVector() }
func (t *Type) IsAggregate() bool { return t.Kind == KindArray || t.Kind == KindRecord }

func (t *Type) CanRead() bool  { return !t.Has(WriteOnly) }
func (t *Type) CanWrite() bool { return t.Has(WriteOnly | ReadWrite) }

// Component is the type of a vector's components, or of anything else the plain type itself.
func (t *Type) Component() *Type {
	if t.IsVector() {
		return t.Elem
	}
	return t.Plain()
}

// Width is the number of IR values that stand for a value of this type. An aggregate is its address.
func (t *Type) Width() int {
	switch t.Kind {
	case KindVector:
		return int(t.Length)
	case KindVoid:
		return 0
	}
	return 1
}

// ValueType and Mem say how one component is held in the IR and in memory.
func (t *Type) ValueType() ir.Type { return scalarTraits[t.Component().Kind].value }
func (t *Type) Mem() ir.Mem        { return scalarTraits[t.Component().Kind].mem }

// Innermost is the type of the elements of an array of any rank.
func (t *Type) Innermost() *Type {
	for t.Kind == KindArray {
		t = t.Elem
	}
	return t
}

// IsComplete reports whether the size of t is known.
func (t *Type) IsComplete() bool {
	switch t.Kind {
	case KindVoid, KindFunction:
		return false
	case KindArray:
		return t.Length != UnknownLength
	case KindRecord:
		return t.Record.Complete
	}
	return true
}

// TruthType is the type of a comparison of two such values.
func (t *Type) TruthType() *Type {
	if t.IsVector() {
		return VectorOf(IntegerOfSize(t.Elem.Size(), true), t.Width())
	}
	return Int
}

// Same reports whether two types are compatible, apart from their outermost qualifiers.
func Same(a, b *Type) bool {
	if a.Kind != b.Kind {
		return false
	}
	switch a.Kind {
	case KindVector:
		return a.Plain() == b.Plain()
	case KindImage:
		return a.Image == b.Image && a.CanRead() == b.CanRead() && a.CanWrite() == b.CanWrite()
	case KindPointer:
		return (a.Elem.Quals^b.Elem.Quals)&(Const|Volatile|Atomic|Spaces&^Private) == 0 && Same(a.Elem, b.Elem)
	case KindArray:
		return (a.Length == b.Length || min(a.Length, b.Length) == UnknownLength) && Same(a.Elem, b.Elem)
	case KindRecord:
		return a.Record == b.Record
	case KindFunction:
		return Same(a.Elem, b.Elem) && SameParams(a, b)
	}
	return true
}

// SameParams reports whether two functions take compatible types.
func SameParams(a, b *Type) bool {
	return slices.EqualFunc(a.Params, b.Params, func(x, y Param) bool { return Same(x.Type, y.Type) })
}

// WithoutSpace lets typeof(p[0]) declare a private variable.
func WithoutSpace(t *Type) *Type {
	if t.Kind == KindArray {
		return ArrayOf(WithoutSpace(t.Elem), t.Length)
	}
	return t.Plain().Qualified(t.Quals &^ Spaces)
}

// SpaceFits reports whether a pointer to a from may stand for a pointer to a to, as far as address spaces go.
func SpaceFits(from, to *Type) bool {
	return (from.Quals^to.Quals)&(Spaces&^Private) == 0 || to.Has(Generic) && !from.Has(Constant) ||
		from.Has(AnySpace) || to.Has(AnySpace)
}

// SpacesOverlap reports whether a pointer to an a and one to a b may point to the same memory.
func SpacesOverlap(a, b *Type) bool { return SpaceFits(a, b) || SpaceFits(b, a) }

// Promoted is the result of C's integer promotions.
func Promoted(t *Type) *Type {
	if t.IsInteger() && t.Kind < KindInt {
		return Int
	}
	return t.Plain()
}

// FitsIn reports whether the integer type t can hold n.
func FitsIn(t *Type, n int64) bool {
	bits := 8 * t.Size()
	if t.IsSigned() {
		return n>>(bits-1) == n>>63
	}
	return n >= 0 && n>>bits == 0
}

// Holds reports whether the integer type t can hold the whole part of x.
func Holds(t *Type, x float64) bool {
	count := math.Ldexp(1, 8*int(t.Size()))
	if t.IsSigned() {
		return math.Trunc(x) >= -count/2 && x < count/2
	}
	return x > -1 && x < count
}

// Scalar returns the type of a kind up to KindEvent.
func Scalar(kind Kind) *Type { return &scalarTypes[kind] }

// ParamTypes lists the types of a function's parameters.
func (t *Type) ParamTypes() []*Type {
	list := make([]*Type, len(t.Params))
	for i, param := range t.Params {
		list[i] = param.Type
	}
	return list
}
