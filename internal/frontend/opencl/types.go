package opencl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// kind is a class of type. The numbers are in order of conversion rank, each signed integer before its unsigned twin.
type kind uint8

const (
	kindVoid kind = iota
	kindBool
	kindChar
	kindUchar
	kindShort
	kindUshort
	kindInt
	kindUint
	kindLong
	kindUlong
	kindHalf
	kindFloat
	kindDouble
	kindSampler
	kindEvent
	kindImage
	kindVector
	kindPointer
	kindArray
	kindRecord
	kindFunction
)

type qualifiers uint16

const (
	qualConst qualifiers = 1 << iota
	qualVolatile
	qualRestrict
	qualReadOnly
	qualWriteOnly
	qualReadWrite
	qualPrivate
	qualLocal
	qualGlobal
	qualConstant
	qualAnySpace // only in the library's signatures

	qualAccess = qualReadOnly | qualWriteOnly | qualReadWrite
	qualSpace  = qualPrivate | qualLocal | qualGlobal | qualConstant
)

// ctype is a type with its qualifiers. It is never changed once made. An array has its elements' qualifiers.
type ctype struct {
	kind   kind
	image  ir.ImageKind
	quals  qualifiers
	length int64  // of a vector or array; unknownLength for int[]
	align  int64  // from an attribute on a typedef; otherwise 0
	elem   *ctype // of a vector or array; what a pointer points to; a function's result
	record *record
	params []*symbol
	alias  string // the typedef or enum that named it
	bare   *ctype // the type without qualifiers or alias; nil if that is this one
}

const unknownLength = -1

// record is a struct or union.
type record struct {
	alias       string // its first typedef
	tag         string
	isUnion     bool
	complete    bool
	hasPointer  bool
	hasUnion    bool
	hasGaps     bool
	size, align int64
	copyCost    int64
	leaves      int64
	depth       int
	fields      []field
	byName      map[string]int // the field of that name, or the unnamed one that holds it
}

type field struct {
	name   string
	typ    *ctype
	offset int64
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
	{"half", 2, ir.F32, ir.MemU16}, {"float", 4, ir.F32, ir.MemF32}, {"double", 8, ir.F64, ir.MemF64},
	{"sampler_t", 4, ir.I32, ir.MemI32}, {"event_t", 8, ir.I64, ir.MemI64},
	kindImage: {"image", 8, ir.Ptr, ir.MemPtr}, kindPointer: {"pointer", 8, ir.Ptr, ir.MemPtr},
	kindArray: {value: ir.Ptr}, kindRecord: {value: ir.Ptr}, kindFunction: {size: 1},
}

var imageNames = [...]string{"", "image1d_t", "image1d_buffer_t", "image1d_array_t", "image2d_t", "image2d_array_t", "image3d_t"}

var vectorLengths = [...]int{2, 3, 4, 8, 16}

var scalarTypes = [...]ctype{
	{kind: kindVoid}, {kind: kindBool}, {kind: kindChar}, {kind: kindUchar}, {kind: kindShort}, {kind: kindUshort},
	{kind: kindInt}, {kind: kindUint}, {kind: kindLong}, {kind: kindUlong}, {kind: kindHalf}, {kind: kindFloat},
	{kind: kindDouble}, {kind: kindSampler}, {kind: kindEvent},
}

var vectorTypes = func() (types [kindDouble + 1][len(vectorLengths)]ctype) {
	for k := range types {
		for i, n := range vectorLengths {
			types[k][i] = ctype{kind: kindVector, elem: &scalarTypes[k], length: int64(n)}
		}
	}
	return types
}()

var (
	typeVoid    = &scalarTypes[kindVoid]
	typeBool    = &scalarTypes[kindBool]
	typeChar    = &scalarTypes[kindChar]
	typeUchar   = &scalarTypes[kindUchar]
	typeUshort  = &scalarTypes[kindUshort]
	typeInt     = &scalarTypes[kindInt]
	typeUint    = &scalarTypes[kindUint]
	typeLong    = &scalarTypes[kindLong]
	typeUlong   = &scalarTypes[kindUlong]
	typeHalf    = &scalarTypes[kindHalf]
	typeFloat   = &scalarTypes[kindFloat]
	typeDouble  = &scalarTypes[kindDouble]
	typeSampler = &scalarTypes[kindSampler]
)

// builtinType returns the type that the language gives this name, or nil.
func builtinType(name string) *ctype {
	stem := strings.TrimRight(name, "0123456789")
	for k := range scalarTypes {
		if scalarTraits[k].name != stem {
			continue
		}
		t := &scalarTypes[k]
		if stem == name {
			return t
		}
		if n, _ := strconv.Atoi(name[len(stem):]); t.isNumber() && t != typeBool && isVectorLength(n) && name[len(stem)] != '0' {
			return vectorOf(t, n)
		}
		return nil
	}
	switch name {
	case "size_t", "uintptr_t":
		return typeUlong.named(name)
	case "ptrdiff_t", "intptr_t":
		return typeLong.named(name)
	case "cl_mem_fence_flags":
		return typeUint.named(name)
	}
	if i := slices.Index(imageNames[:], name); i > 0 {
		return &ctype{kind: kindImage, image: ir.ImageKind(i)}
	}
	return nil
}

func isVectorLength(n int) bool { return slices.Contains(vectorLengths[:], n) }

// vectorOf returns the vector of n such numbers, or the number itself when n is 1.
func vectorOf(elem *ctype, n int) *ctype {
	if n == 1 {
		return &scalarTypes[elem.kind]
	}
	return &vectorTypes[elem.kind][slices.Index(vectorLengths[:], n)]
}

func pointerTo(t *ctype) *ctype { return &ctype{kind: kindPointer, elem: t} }

func arrayOf(t *ctype, length int64) *ctype {
	return &ctype{kind: kindArray, elem: t, length: length, quals: t.quals}
}

// integerOfSize returns the signed or unsigned integer of so many bytes.
func integerOfSize(bytes int64, signed bool) *ctype {
	k := [...]kind{1: kindChar, 2: kindShort, 4: kindInt, 8: kindLong}[bytes]
	if !signed {
		k++
	}
	return &scalarTypes[k]
}

// plain drops the qualifiers and the alias. Plain numbers and vectors can be compared as pointers.
func (t *ctype) plain() *ctype {
	if t.bare != nil {
		return t.bare
	}
	return t
}

func (t *ctype) variant() *ctype {
	c := *t
	c.bare = t.plain()
	return &c
}

func (t *ctype) named(alias string) *ctype {
	c := t.variant()
	c.alias = alias
	return c
}

func (t *ctype) qualified(quals qualifiers) *ctype {
	if t.quals&quals == quals {
		return t
	}
	c := t.variant()
	c.quals |= quals
	if t.kind == kindArray {
		c.elem, c.bare = t.elem.qualified(quals), nil
	}
	return c
}

func (t *ctype) has(quals qualifiers) bool { return t.quals&quals != 0 }

func (t *ctype) space() ir.Space {
	switch {
	case t.has(qualLocal):
		return ir.Local
	case t.has(qualGlobal):
		return ir.Global
	case t.has(qualConstant):
		return ir.Constant
	}
	return ir.Private
}

func (t *ctype) isInteger() bool   { return t.kind >= kindBool && t.kind <= kindUlong }
func (t *ctype) isFloat() bool     { return t.kind >= kindHalf && t.kind <= kindDouble }
func (t *ctype) isNumber() bool    { return t.kind >= kindBool && t.kind <= kindDouble }
func (t *ctype) isSigned() bool    { return t.isInteger() && t.kind%2 == kindInt%2 }
func (t *ctype) isVector() bool    { return t.kind == kindVector }
func (t *ctype) isPointer() bool   { return t.kind == kindPointer }
func (t *ctype) isScalar() bool    { return t.isNumber() || t.isPointer() }
func (t *ctype) isNumeric() bool   { return t.isNumber() || t.isVector() }
func (t *ctype) isAggregate() bool { return t.kind == kindArray || t.kind == kindRecord }

func (t *ctype) canRead() bool  { return !t.has(qualWriteOnly) }
func (t *ctype) canWrite() bool { return t.has(qualWriteOnly | qualReadWrite) }

// component is the type of a vector's components, or of anything else the plain type itself.
func (t *ctype) component() *ctype {
	if t.isVector() {
		return t.elem
	}
	return t.plain()
}

// width is the number of IR values that stand for a value of this type. An aggregate is its address.
func (t *ctype) width() int {
	switch t.kind {
	case kindVector:
		return int(t.length)
	case kindVoid:
		return 0
	}
	return 1
}

func (t *ctype) valueType() ir.Type { return scalarTraits[t.component().kind].value }
func (t *ctype) mem() ir.Mem        { return scalarTraits[t.component().kind].mem }

// innermost is the type of the elements of an array of any rank.
func (t *ctype) innermost() *ctype {
	for t.kind == kindArray {
		t = t.elem
	}
	return t
}

func (t *ctype) isComplete() bool {
	switch t.kind {
	case kindVoid, kindFunction:
		return false
	case kindArray:
		return t.length != unknownLength
	case kindRecord:
		return t.record.complete
	}
	return true
}

func (t *ctype) hasPointer() bool {
	t = t.innermost()
	return t.isPointer() || t.kind == kindRecord && t.record.hasPointer
}

func (t *ctype) hasUnion() bool {
	t = t.innermost()
	return t.kind == kindRecord && (t.record.isUnion || t.record.hasUnion)
}

// hasGaps reports whether a t that has its value may have bytes that are not set.
func (t *ctype) hasGaps() bool {
	t = t.innermost()
	return t.kind == kindRecord && t.record.hasGaps || t.isVector() && t.length == 3
}

func (t *ctype) size() int64 {
	switch t.kind {
	case kindVector:
		return (t.length + t.length%2) * t.elem.size()
	case kindArray:
		return max(t.length, 0) * t.elem.size()
	case kindRecord:
		return t.record.size
	}
	return scalarTraits[t.kind].size
}

func (t *ctype) alignment() int64 {
	switch {
	case t.align != 0:
		return t.align
	case t.kind == kindArray:
		return t.elem.alignment()
	case t.kind == kindRecord:
		return max(t.record.align, 1)
	}
	return t.size()
}

// leaves counts the numbers, vectors and pointers in a type, exactly up to a million.
// A union counts as the words that cover it, and an empty part as one.
func (t *ctype) leaves() int64 {
	switch t.kind {
	case kindArray:
		return min(max(t.length, 0), 1<<20) * min(max(t.elem.leaves(), 1), 1<<20)
	case kindRecord:
		return t.record.leaves
	}
	return 1
}

// truthType is the type of a comparison of two such values.
func (t *ctype) truthType() *ctype {
	if t.isVector() {
		return vectorOf(integerOfSize(t.elem.size(), true), t.width())
	}
	return typeInt
}

// sameType reports whether two types are compatible, apart from their outermost qualifiers.
func sameType(a, b *ctype) bool {
	if a.kind != b.kind {
		return false
	}
	switch a.kind {
	case kindVector:
		return a.plain() == b.plain()
	case kindImage:
		return a.image == b.image && a.canRead() == b.canRead() && a.canWrite() == b.canWrite()
	case kindPointer:
		return a.elem.space() == b.elem.space() && (a.elem.quals^b.elem.quals)&(qualConst|qualVolatile) == 0 && sameType(a.elem, b.elem)
	case kindArray:
		return (a.length == b.length || min(a.length, b.length) == unknownLength) && sameType(a.elem, b.elem)
	case kindRecord:
		return a.record == b.record
	case kindFunction:
		return sameType(a.elem, b.elem) && sameParams(a, b)
	}
	return true
}

func sameParams(a, b *ctype) bool {
	return slices.EqualFunc(a.params, b.params, func(x, y *symbol) bool { return sameType(x.typ, y.typ) })
}

// String spells the type for a message.
func (t *ctype) String() string { return t.spell(true) }

func (t *ctype) spell(withQualifiers bool) string {
	quals := ""
	if withQualifiers {
		quals = t.quals.String()
	}
	switch {
	case t.alias != "":
		return quals + t.alias
	case t.kind == kindVector:
		return quals + t.elem.String() + strconv.Itoa(t.width())
	case t.kind == kindPointer && t.elem.kind == kindArray:
		return t.elem.innermost().spell(withQualifiers) + " (*)" + t.elem.dimensions()
	case t.kind == kindPointer && withQualifiers:
		return strings.TrimSpace(strings.Replace(t.elem.String()+" *", "* *", "**", 1) + quals)
	case t.kind == kindPointer:
		return t.elem.spell(false) + "*"
	case t.kind == kindArray:
		return t.innermost().spell(withQualifiers) + t.dimensions()
	case t.kind == kindRecord:
		return quals + t.record.String()
	case t.kind == kindFunction:
		return "function"
	case t.kind == kindImage:
		return quals + imageNames[t.image]
	}
	return quals + scalarTraits[t.kind].name
}

func (t *ctype) dimensions() string {
	text := ""
	for ; t.kind == kindArray; t = t.elem {
		if t.length == unknownLength {
			text += "[]"
		} else {
			text += "[" + strconv.FormatInt(t.length, 10) + "]"
		}
	}
	return text
}

func (r *record) String() string {
	word := "struct"
	if r.isUnion {
		word = "union"
	}
	if r.tag == "" {
		return cmp.Or(r.alias, "unnamed "+word)
	}
	return word + " " + r.tag
}

// String gives each qualifier's word, followed by a space.
func (q qualifiers) String() string {
	text := ""
	for i, word := range [...]string{"const", "volatile", "restrict", "read_only", "write_only", "read_write", "private", "local", "global", "constant"} {
		if q&(1<<i) != 0 {
			text += word + " "
		}
	}
	return text
}

func (t *ctype) paramTypes() []*ctype {
	types := make([]*ctype, len(t.params))
	for i, param := range t.params {
		types[i] = param.typ
	}
	return types
}
