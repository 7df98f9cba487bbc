package depend

// The symbolic values of instructions.

import (
	"go/constant"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
)

func (f *frame) operand(v ssa.Value) *term {
	switch v := v.(type) {
	case *ssa.Const:
		return f.constant(v)
	case *ssa.Function:
		return &term{identity: identity{op: closure}, typ: v.Type(), function: v}
	case *ssa.Global: // which stands for the field that has its value or its address
		for i := range f.kernel.NumFields() {
			if own := f.kernel.Field(i); own.Name() == v.Name() {
				at := f.fieldOf(f.fields, f.kernel, i)
				if types.Identical(own.Type(), v.Type()) {
					return f.read(at, v.Type())
				}
				return at
			}
		}
	}
	if f.known[v] == nil {
		return fresh(opaque, v.Type())
	}
	return f.known[v]
}

func (f *frame) constant(c *ssa.Const) *term {
	switch {
	case c.Value == nil:
		return f.zero(c.Type())
	case c.Value.Kind() == constant.Bool && constant.BoolVal(c.Value):
		return f.integer(boolType, 1)
	case c.Value.Kind() == constant.Bool:
		return f.integer(boolType, 0)
	}
	if n, isExact := constant.Int64Val(constant.ToInt(c.Value)); isExact {
		return f.integer(c.Type(), n)
	}
	return f.make(identity{op: literal, name: c.Value.ExactString()}, c.Type())
}

// compute returns nil for a value of which nothing is known.
func (f *frame) compute(instruction ssa.Value) *term {
	t := instruction.Type()
	switch in := instruction.(type) {
	case *ssa.Alloc:
		v := f.make(identity{op: variable, name: f.site}, t)
		v.loop = f.loop
		return v
	case *ssa.BinOp:
		x := f.operand(in.X)
		value := f.binary(in.Op, t, x, f.operand(in.Y))
		if value.isComparison() && has(x.kind, types.IsFloat) {
			f.comparisons[value] = append(f.comparisons[value], golang.Site{Path: f.site})
		}
		f.traits.Multiplies = f.traits.Multiplies || in.Op == token.MUL && has(x.kind, types.IsFloat|types.IsComplex)
		f.traits.ReadsStrings = f.traits.ReadsStrings || has(x.kind, types.IsString)
		return value
	case *ssa.UnOp:
		return f.unary(in.Op, t, f.operand(in.X))
	case *ssa.Call:
		return f.call(t, &in.Call)
	case *ssa.ChangeType:
		return f.operand(in.X)
	case *ssa.Convert:
		return f.convert(t, f.operand(in.X))
	case *ssa.Extract:
		return f.part(f.operand(in.Tuple), in.Index, t)
	case *ssa.Field:
		return f.part(f.operand(in.X), in.Field, t)
	case *ssa.FieldAddr:
		return f.fieldOf(f.operand(in.X), elementOf(in.X.Type()).Underlying().(*types.Struct), in.Field)
	case *ssa.Index:
		array, index := f.operand(in.X), f.operand(in.Index)
		f.traits.ReadsStrings = f.traits.ReadsStrings || has(array.kind, types.IsString)
		if array.op == tuple && index.op == literal && index.n < int64(len(array.args)) {
			return array.args[index.n]
		}
		return f.mixOf(t, f.leak(array), index)
	case *ssa.IndexAddr:
		return f.elementOf(f.operand(in.X), elementOf(t), f.operand(in.Index))
	case *ssa.Slice:
		return f.slice(in)
	case *ssa.SliceToArrayPointer:
		array := elementOf(t).Underlying().(*types.Array)
		return f.window(f.operand(in.X), t, array.Elem(), f.integer(intType, 0), f.integer(intType, array.Len()))
	case *ssa.MakeClosure:
		c := fresh(closure, t, lists.Map(in.Bindings, f.operand)...)
		c.function = in.Fn.(*ssa.Function)
		return c
	}
	value := fresh(opaque, t)
	for _, operand := range instruction.(ssa.Instruction).Operands(nil) {
		value.args = append(value.args, f.operand(*operand))
	}
	return value
}

func (f *frame) unary(tok token.Token, t types.Type, x *term) *term {
	switch {
	case tok == token.MUL:
		return f.read(x, t)
	case tok == token.NOT:
		return f.not(x)
	case tok == token.SUB && has(x.kind, types.IsInteger):
		return f.binary(token.SUB, t, f.integer(t, 0), x)
	}
	return f.make(identity{tok: tok}, t, x)
}

func (f *frame) convert(t types.Type, x *term) *term {
	switch kind := kindOf(t); {
	case isAddress(t): // the bytes of a string, which nothing writes
		return f.make(identity{op: anywhere}, t, x)
	case kind == x.kind:
		return x
	case has(kind, types.IsNumeric) && has(x.kind, types.IsNumeric):
		return f.make(identity{op: convert}, t, x)
	case isAddress(x.typ): // a string that shares the bytes
		return fresh(opaque, t, f.lengthOf(x), f.read(f.someElement(x), types.Typ[types.Byte]))
	}
	return fresh(opaque, t, x)
}

func (all terms) lengthOf(x *term) *term {
	if pointer, ok := x.typ.Underlying().(*types.Pointer); ok {
		if array, ok := pointer.Elem().Underlying().(*types.Array); ok {
			return all.integer(intType, array.Len())
		}
	}
	if x.op == window {
		return all.binary(token.SUB, intType, x.args[2], x.args[1])
	}
	return all.make(identity{op: length}, intType, x)
}

func (f *frame) slice(in *ssa.Slice) *term {
	x := f.operand(in.X)
	low, high := f.integer(intType, 0), f.lengthOf(x)
	if in.Low != nil {
		low = f.convert(intType, f.operand(in.Low))
	}
	if in.High != nil {
		high = f.convert(intType, f.operand(in.High))
	}
	if !isAddress(in.Type()) {
		return f.make(identity{name: "substring"}, in.Type(), x, low, high)
	}
	return f.window(x, in.Type(), elementOf(in.Type()), low, high)
}

func (f *frame) call(t types.Type, call *ssa.CallCommon) *term {
	args := lists.Map(call.Args, f.operand)
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		defer f.markParts(len(f.accesses))
		return f.builtin(builtin.Name(), t, args)
	}
	callee := f.operand(call.Value)
	if callee.function == nil || callee.function.Object() == nil {
		return f.inline(callee, args)
	}
	object := callee.function.Object()
	switch name := object.Pkg().Name() + "." + object.Name(); {
	case name == "kernel._iteration": // the level, the number of the iteration, and how many there are
		c := f.make(identity{op: counter, n: args[0].n}, t, args[2])
		f.counters, f.schedule, f.weight, f.work, f.traits.HasLoops = append(f.counters, c), f.loop, 1, 0, false
		return c
	case strings.HasPrefix(name, "kernel."):
		return f.inline(callee, args)
	case name == "math.Min", name == "math.Max":
		return f.builtin(strings.ToLower(object.Name()), t, args)
	case name == "math.FMA", name == "work.FMA":
		f.traits.Regroups = true
		return f.binary(token.ADD, t, args[2], f.binary(token.MUL, t, args[0], args[1]))
	case strings.HasPrefix(name, "work.Atomic"):
		return f.atomic(strings.TrimPrefix(name, "work.Atomic"), t, args)
	default:
		f.noteCall(name)
		return f.make(identity{name: name}, t, args...)
	}
}

func (f *frame) builtin(name string, t types.Type, args []*term) *term {
	switch name {
	case "ssa:wrapnilchk":
		return args[0]
	case "len":
		return f.lengthOf(args[0])
	case "min", "max":
		x := args[0]
		for _, y := range args[1:] {
			x = f.make(identity{op: map[string]op{"min": least, "max": greatest}[name]}, t, x, y)
		}
		return x
	case "clear":
		inner := elementOf(args[0].typ)
		f.write(f.someElement(args[0]), inner, f.zero(inner))
		return nil
	case "copy":
		inner, count := elementOf(args[0].typ), f.builtin("min", t, []*term{f.lengthOf(args[0]), f.lengthOf(args[1])})
		index, value := fresh(opaque, intType, count), fresh(opaque, inner, args[1])
		outside := f.gate
		f.gate = f.gate.and(f.binary(token.LSS, boolType, index, count))
		if isAddress(args[1].typ) {
			value = f.read(f.elementOf(args[1], inner, index), inner)
		}
		f.write(f.elementOf(args[0], inner, index), inner, f.mixOf(inner, f.leak(value)))
		f.gate = outside
		return count
	}
	return f.make(identity{name: name}, t, args...)
}
