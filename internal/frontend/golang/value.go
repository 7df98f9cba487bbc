package golang

// Go values while they are being lowered, and what their types become.

import (
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch/pointsto"
	"github.com/kiln/kiln/internal/lists"
)

// maxLooseLeaves is the most numbers that an array may have for its values to be kept out of memory.
const maxLooseLeaves = 16

// value is a Go value. It never changes.
//
//	number, bool       x
//	complex number     parts: the real and imaginary ones
//	struct, results    parts
//	array              parts; or x, the address of memory that stays as it is; or neither, for zeros
//	slice              x, and parts: the length and capacity
//	string             x, and parts: the length; or formatting, if it is only to be printed
//	pointer            x; or target, if what it points to never changes
//	function           closure, unless it is nil; or x, its tag, and choices
//	interface          x, its tag, and alternatives; or neither, if it was read from memory
type value struct {
	x            *ir.Value
	parts        []*value
	target       *value
	closure      *closure
	choices      []*closure
	alternatives []alternative
	formatting   *formatting
	from         original // what it is a copy of
	origin                // of x, if that is an address
}

type closure struct {
	function *ssa.Function
	bindings []*value
}

// space is the sort of memory that a pointer is known to point into.
type space uint8

const (
	anySpace     space = iota
	privateSpace       // a work-item's own variables
	flatSpace          // shared memory that holds no pointers, and that none leads to
	linkedSpace        // ParamLinked
)

// origin is what is known of an address.
type origin struct {
	space  space
	nonNil bool
	name   string // for messages
	path   *pointsto.Path
	copyOf original // of the variable that it points into
	// oldest and youngest bound the number of loops around the declaration of what it points to.
	oldest, youngest int
}

func (o origin) merge(other origin) origin {
	if o.space != other.space {
		o.space = anySpace
	}
	if o.name != other.name {
		o.name = ""
	}
	o.nonNil, o.oldest, o.youngest = o.nonNil && other.nonNil, min(o.oldest, other.oldest), max(o.youngest, other.youngest)
	return o
}

func scalar(x *ir.Value) *value { return &value{x: x} }

func pair(a, b *ir.Value) *value { return &value{parts: []*value{scalar(a), scalar(b)}} }

// sliceAt makes a slice that starts at an address.
func sliceAt(start *value, length, capacity *ir.Value) *value {
	s := pair(length, capacity)
	s.x, s.origin = start.x, start.origin
	return s
}

func (v *value) length() *ir.Value   { return v.parts[0].x }
func (v *value) capacity() *ir.Value { return v.parts[len(v.parts)-1].x }

// number is how a Go number or bool is kept: in an IR type, extended from its size by its signedness.
type number struct {
	typ    ir.Type
	mem    ir.Mem
	signed bool
}

var numbers = [...]number{
	types.Bool: {ir.Bool, ir.MemU8, false}, types.UntypedBool: {ir.Bool, ir.MemU8, false},
	types.Int8: {ir.I32, ir.MemS8, true}, types.Uint8: {ir.I32, ir.MemU8, false},
	types.Int16: {ir.I32, ir.MemS16, true}, types.Uint16: {ir.I32, ir.MemU16, false},
	types.Int32: {ir.I32, ir.MemI32, true}, types.Uint32: {ir.I32, ir.MemI32, false},
	types.Int64: {ir.I64, ir.MemI64, true}, types.Uint64: {ir.I64, ir.MemI64, false},
	types.Int: {ir.I64, ir.MemI64, true}, types.Uint: {ir.I64, ir.MemI64, false},
	types.Uintptr:    {ir.I64, ir.MemI64, false},
	types.UntypedInt: {ir.I64, ir.MemI64, true}, types.UntypedRune: {ir.I32, ir.MemI32, true},
	types.Float32: {ir.F32, ir.MemF32, true}, types.Float64: {ir.F64, ir.MemF64, true},
	types.UntypedFloat: {ir.F64, ir.MemF64, true},
	types.UntypedNil:   {},
}

// numberOf gives the zero number for any other type.
func numberOf(t types.Type) number {
	if basic, ok := t.Underlying().(*types.Basic); ok {
		return numbers[basic.Kind()]
	}
	return number{}
}

func (n number) bits() int64 { return 8 * int64(n.mem.Bytes()) }

func isComplex(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsComplex != 0
}

// member is a part of a value that lies at a fixed offset.
type member struct {
	typ    types.Type
	offset int64
}

// members takes apart a struct, an array, a complex number or results. For a slice or a string it gives the sizes.
func members(t types.Type) []member {
	var list []member
	switch t := t.Underlying().(type) {
	case *types.Struct:
		fields := slices.Collect(t.Fields())
		for i, offset := range sizes.Offsetsof(fields) {
			list = append(list, member{fields[i].Type(), offset})
		}
	case *types.Array:
		for i, size := int64(0), sizes.Sizeof(t.Elem()); i < t.Len(); i++ {
			list = append(list, member{t.Elem(), i * size})
		}
	case *types.Tuple:
		for v := range t.Variables() {
			list = append(list, member{typ: v.Type()})
		}
	case *types.Slice:
		list = []member{{types.Typ[types.Int], 8}, {types.Typ[types.Int], 16}}
	case *types.Basic:
		if isString(t) {
			list = []member{{types.Typ[types.Int], 8}}
		} else if t.Kind() == types.Complex64 {
			list = []member{{types.Typ[types.Float32], 0}, {types.Typ[types.Float32], 4}}
		} else if isComplex(t) {
			list = []member{{types.Typ[types.Float64], 0}, {types.Typ[types.Float64], 8}}
		}
	}
	return list
}

// leaves is about how many numbers and pointers make up a value. It is at least one for each element of an array.
func leaves(t types.Type) int64 {
	const most = 1 << 30
	if array, ok := t.Underlying().(*types.Array); ok {
		return min(min(array.Len(), most)*max(leaves(array.Elem()), 1), most)
	}
	count := int64(0)
	for _, m := range members(t) {
		count += leaves(m.typ)
	}
	return min(max(count, 1), most)
}

// largeArray returns t if it is an array whose values are kept in memory, and otherwise nil.
func largeArray(t types.Type) *types.Array {
	if array, ok := t.Underlying().(*types.Array); ok && leaves(t) > maxLooseLeaves {
		return array
	}
	return nil
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// isAddress reports whether t is a pointer, a slice or a string.
func isAddress(t types.Type) bool {
	return is[*types.Pointer](t.Underlying()) || is[*types.Slice](t.Underlying()) || isString(t)
}

func isArray(t types.Type) bool { return is[*types.Array](t.Underlying()) }

func isFunction(t types.Type) bool { return is[*types.Signature](t.Underlying()) }

// elementOf is what a pointer points to, or the element of a slice, string or array.
func elementOf(t types.Type) types.Type {
	if isString(t) {
		return types.Typ[types.Uint8]
	}
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// anyPart reports whether test holds for t or for something that lies within a t.
func anyPart(t types.Type, test func(types.Type) bool) bool {
	if test(t) {
		return true
	} else if isArray(t) {
		return anyPart(elementOf(t), test)
	}
	return slices.ContainsFunc(members(t), func(m member) bool { return anyPart(m.typ, test) })
}

func holdsPointers(t types.Type) bool { return anyPart(t, isAddress) }

// Unusable names the sort of thing that t is, and says what to use in its place, if kernels cannot have one.
func Unusable(t types.Type) (what, remedy string) {
	switch t := t.Underlying().(type) {
	case *types.Map:
		return "a map", "use a slice or an array, indexed by a small integer"
	case *types.Chan:
		return "a channel", "write results to a slice; work-items of a group can share work.Local memory"
	case *types.Interface:
		return "an interface value", "use a concrete type or a type parameter"
	case *types.Basic:
		if t.Kind() == types.UnsafePointer {
			return "an unsafe.Pointer", "use a slice or a typed pointer, and math.Float32bits and its like for bits"
		}
	}
	return "", ""
}

// demandUsable refuses a type whose values cannot be made. A struct's fields may have such types: they are left out
// of its values, and nothing can take them out or put them in.
func (e *emitter) demandUsable(t types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Interface:
		if e.outlined == nil {
			return
		}
	case *types.Array:
		if types.IsInterface(u.Elem()) {
			e.refuseStoredInterface()
		}
		e.demandUsable(u.Elem())
	case *types.Tuple:
		for v := range u.Variables() {
			e.demandUsable(v.Type())
		}
	}
	if what, remedy := Unusable(t); what != "" {
		e.refuse(remedy, "a kernel cannot use %s", what)
	}
}

func (e *emitter) zero(t types.Type) *value {
	v := &value{}
	if n := numberOf(t); n.typ != ir.Void {
		v.x = e.Const(n.typ, 0)
	} else if isAddress(t) {
		v.x = e.Const(ir.Ptr, 0)
	} else if types.IsInterface(t) {
		v.x = e.Const(ir.I32, 0)
	} else if largeArray(t) != nil {
		return v
	}
	v.parts = lists.Map(members(t), func(m member) *value { return e.zero(m.typ) })
	return v
}

func (l *lowerer) constant(c *ssa.Const) *value {
	l.demandUsable(c.Type())
	switch n := numberOf(c.Type()); {
	case c.Value == nil:
		return l.zero(c.Type())
	case isString(c.Type()):
		return l.stringConstant(constant.StringVal(c.Value))
	case isComplex(c.Type()):
		part := numberOf(members(c.Type())[0].typ).typ
		return pair(l.floatConstant(part, constant.Real(c.Value)), l.floatConstant(part, constant.Imag(c.Value)))
	case n.typ == ir.Bool:
		return scalar(l.Bool(constant.BoolVal(c.Value)))
	case n.typ.IsFloat():
		return scalar(l.floatConstant(n.typ, c.Value))
	case n.signed:
		return scalar(l.Int(n.typ, c.Int64()))
	default:
		return scalar(l.Const(n.typ, c.Uint64()))
	}
}

func (e *emitter) floatConstant(t ir.Type, c constant.Value) *ir.Value {
	return e.Float(t, roundConstant(t, c))
}

// roundConstant rounds once. Go has no constant that is minus zero.
func roundConstant(t ir.Type, c constant.Value) float64 {
	x, _ := constant.Float64Val(c)
	if t == ir.F32 {
		short, _ := constant.Float32Val(c)
		x = float64(short)
	}
	if x == 0 {
		return 0
	}
	return x
}
