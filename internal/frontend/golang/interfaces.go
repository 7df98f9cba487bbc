package golang

// Interface values. Since every call is inlined, the types that one may hold are known, and it is kept as a tag and a
// value of each. It cannot be read from memory, where it could hold anything.

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// alternative is what an interface value holds if it has the tag of a type.
type alternative struct {
	typ   types.Type
	value *value
}

func identicalTo(t types.Type) func(types.Type) bool {
	return func(other types.Type) bool { return types.Identical(t, other) }
}

// tagOf numbers a type. Zero is for nil.
func (e *emitter) tagOf(t types.Type) *ir.Value {
	if !slices.ContainsFunc(e.tagged, identicalTo(t)) {
		e.tagged = append(e.tagged, t)
	}
	return e.Int(ir.I32, int64(1+slices.IndexFunc(e.tagged, identicalTo(t))))
}

func (e *emitter) box(t types.Type, v *value) *value {
	return &value{x: e.tagOf(t), alternatives: []alternative{{t, v}}}
}

func (e *emitter) holds(v *value, t types.Type) *ir.Value { return e.op(ir.OpEq, v.x, e.tagOf(t)) }

// as returns nil if v never holds a t.
func (v *value) as(t types.Type) *value {
	return lists.Find(v.alternatives, func(a alternative) bool { return types.Identical(a.typ, t) }).value
}

func (e *emitter) refuseStoredInterface() {
	if e.outlined != nil {
		e.demandUsable(types.NewInterfaceType(nil, nil))
	}
	e.refuse("keep it in a variable, a parameter or a field of the kernel itself; in other data use a concrete type, "+
		"or a struct with a field that says which kind it is",
		"a kernel cannot use an interface value that lies in a struct, array or slice, or that a closure assigns")
}

// dispatch lowers what is done with each alternative of a value that is not nil. That has a result of type t.
func (l *lowerer) dispatch(v *value, t types.Type, do func(alternative) *value) *value {
	return l.choose(t, lists.Map(v.alternatives, func(a alternative) arm {
		return arm{l.holds(v, a.typ), func() *value { return do(a) }}
	})...)
}

// invoke calls a method of an interface.
func (f *frame) invoke(call *ssa.CallCommon) *value {
	v, args := f.operand(call.Value), lists.Map(call.Args, f.operand)
	f.require(f.imm(ir.OpNe, v.x, 0), check.NilPointer, v.name)
	return f.dispatch(v, resultOf(call.Signature()), func(a alternative) *value {
		method := f.function.Prog.MethodSets.MethodSet(a.typ).Lookup(call.Method.Pkg(), call.Method.Name())
		if method == nil {
			message, remedy := f.checked.lacksMember(a.typ, call.Method.Name())
			f.refuse(remedy, "%s", message)
		}
		return f.inline(&closure{function: f.function.Prog.MethodValue(method)}, append([]*value{a.value}, args...))
	})
}

func (f *frame) assert(in *ssa.TypeAssert) *value {
	v, t := f.operand(in.X), in.AssertedType
	result, ok := f.zero(t), f.Bool(false)
	if wanted, isInterface := t.Underlying().(*types.Interface); isInterface {
		for _, a := range v.alternatives {
			// A method may be missing only from the source.
			if method, _ := types.MissingMethod(a.typ, wanted, true); method != nil {
				f.refuse("assert a concrete type", "a kernel cannot tell whether %s has the method %s", spellType(a.typ),
					method.Name())
			}
		}
		result, ok = v, f.imm(ir.OpNe, v.x, 0)
	} else if held := v.as(t); held != nil {
		result, ok = held, f.holds(v, t)
	} else if len(v.alternatives) == 0 {
		ok = f.holds(v, t) // in a kernel that is only checked, it may hold anything
	}
	if !in.CommaOk {
		f.require(ok, check.Panic, "the interface value does not hold a "+spellType(t))
		return result
	}
	if !ok.IsConst() {
		result = f.choose(t, given(ok, result), given(nil, f.zero(t)))
	}
	return &value{parts: []*value{result, scalar(ok)}}
}

// only takes the value out of an interface that may hold no other type.
func (l *lowerer) only(v *value, t types.Type) *value {
	for _, a := range v.alternatives {
		if !types.Identical(a.typ, t) {
			l.refuse("use a "+spellType(t), "a kernel cannot use a %s here", spellType(a.typ))
		}
	}
	return l.dispatch(v, t, func(a alternative) *value {
		l.require(l.holds(v, t), check.NilPointer, v.name)
		return a.value
	})
}

// onlySlice is for the argument of sort.Slice.
func (l *lowerer) onlySlice(v *value) (s *value, element types.Type) {
	if len(v.alternatives) != 1 || !is[*types.Slice](v.alternatives[0].typ.Underlying()) {
		l.refuse("give it a slice", "a kernel cannot sort this value")
	}
	return l.only(v, v.alternatives[0].typ), elementOf(v.alternatives[0].typ)
}

// exchange swaps two elements of such a slice.
func (l *lowerer) exchange(v *value, i, j *ir.Value) {
	s, t := l.onlySlice(v)
	a, b := l.element(s, t, i), l.element(s, t, j)
	first, second := l.load(a, t), l.load(b, t)
	l.store(a, t, second)
	l.store(b, t, first)
}

// unwrapped refuses an error that may wrap another, or that has its own idea of what it equals.
func (l *lowerer) unwrapped(err *value) *value {
	for _, a := range err.alternatives {
		if l.checked.homeOfType(a.typ) != l.checked.packs["errors"] {
			l.refuse("compare the errors with ==", "a kernel cannot call errors.Is on a %s", spellType(a.typ))
		}
	}
	return err
}

func (l *lowerer) equalInterfaces(a, b *value) *ir.Value {
	if a.x == nil || b.x == nil {
		l.refuseStoredInterface()
	}
	isGivenModel := func(a alternative) bool { return spellType(a.typ) == "*color.modelFunc" } // unlike the library's
	if all := slices.Concat(a.alternatives, b.alternatives); len(all) > 1 && slices.ContainsFunc(all, isGivenModel) {
		l.refuse("compare the models before the launch, and pass the answer in a field",
			"a kernel cannot compare a color.Model that it is given")
	}
	same := scalar(l.op(ir.OpEq, a.x, b.x))
	for _, own := range a.alternatives {
		if other := b.as(own.typ); other != nil {
			if !types.Comparable(own.typ) {
				l.refuse("assert the type, and compare the parts", "values of type %s cannot be compared", spellType(own.typ))
			}
			compare := func() *value { return scalar(l.equal(own.typ, own.value, other)) }
			same = l.choose(types.Typ[types.Bool], arm{l.op(ir.OpAnd, same.x, l.holds(a, own.typ)), compare}, given(nil, same))
		}
	}
	return same.x
}

// giveInterface is give for an interface value. The join has a part for each alternative that has come so far.
func (l *lowerer) giveInterface(j *join, v *value) {
	if j.isUnknown = j.isUnknown || v.x == nil; j.isUnknown {
		return
	}
	l.Set(j.variable, v.x)
	for _, a := range v.alternatives {
		part := lists.Find(j.parts, func(part *join) bool { return types.Identical(part.typ, a.typ) })
		if part == nil && j.taken {
			l.refuse("use a concrete type, or declare the variable inside the loop",
				"an interface value cannot carry a %s into the next iteration, unless it may hold one before the loop",
				spellType(a.typ))
		} else if part == nil {
			part = l.newJoin(a.typ, "")
			j.parts = append(j.parts, part)
		}
		l.give(part, a.value)
	}
}

func (l *lowerer) takeInterface(j *join) *value {
	if j.isUnknown {
		return &value{}
	}
	take := func(part *join) alternative { return alternative{part.typ, l.take(part)} }
	return &value{x: l.Get(j.variable), alternatives: lists.Map(j.parts, take)}
}

// heldType is the type of the value in a field that is an interface.
func (b *binder) heldType(h Held) types.Type {
	return types.Unalias(b.checked.packages[b.checked.start.pack.path].Scope().Lookup(heldName + h.Field).Type())
}

// interfaceField reads one of the kernel's own fields. Its second word is its value, or points to that.
func (b *binder) interfaceField(p part) *value {
	h := lists.Find(b.held, func(h Held) bool { return h.Field == p.name })
	if h.Type == nil { // it is nil, unless the kernel is only checked
		b.hasEmptyInterface = true
		return &value{x: b.input(numbers[types.Int32], p.param, p.offset), origin: origin{name: p.name}}
	}
	t := b.heldType(h)
	word := part{typ: t, real: h.Type, name: p.name, param: p.param, offset: p.offset + 8}
	switch {
	case h.Type.Size() == 0:
		return b.box(t, b.zero(t))
	case h.IsDirect:
		return b.box(t, b.field(word))
	}
	word.real = reflect.PointerTo(h.Type)
	return b.box(t, b.copyOf(word, t))
}

// resultOf is the type of a call.
func resultOf(signature *types.Signature) types.Type {
	if signature.Results().Len() == 1 {
		return signature.Results().At(0).Type()
	}
	return signature.Results()
}

func spellType(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }
