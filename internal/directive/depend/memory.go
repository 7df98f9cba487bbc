package depend

// Symbolic loads and stores. A private variable's cells are tracked while every address of them is constant. Accesses
// to shared memory are recorded.

import (
	"cmp"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/kiln/kiln/internal/frontend/golang"
	"github.com/kiln/kiln/internal/lists"
)

// access is a load or a store of one number in memory that is not private.
type access struct {
	class
	site    golang.Site
	pos     token.Pos
	number  int // in the order of the code
	address *term
	gate    *gate
	loop    *loop
	weight  int

	value *term // that is loaded or stored
	old   *term // what a load would give just before a store
	// isPart says that its instruction moves other numbers too.
	isPart bool
	// isAtomic says that it is a function of package work. It loads as well as stores, unless it is an update.
	isAtomic bool
	// mayBePrivate says that its instruction may reach a private variable instead.
	mayBePrivate bool
	// operator is set in the load and the store of an update, such as "+" for h[k]++.
	operator string
}

// class is what Go's types tell of a number's place. Numbers of different classes never share memory.
type class struct {
	kind types.BasicKind
	// within is the field's name, "[]" for an element, or "" where a pointer may lead to either.
	within string
	// owner is the tag of the kernel's field, if that has a copy of some variable for each work-item.
	owner reflect.StructTag
}

func (c class) mayAlias(d class) bool {
	return c.kind == d.kind && c.owner == d.owner && (c.within == d.within || c.within == "" || d.within == "")
}

func (x *executor) classOf(address *term, kind types.BasicKind) class {
	c := class{kind: kind, within: address.name}
	if address.op != field {
		c.within = map[op]string{element: "[]"}[address.op]
	}
	if root := address.root(); root.op == load && root.args[0].root() == x.fields {
		for i := range x.kernel.NumFields() {
			if x.kernel.Field(i).Name() == root.args[0].name {
				c.owner = reflect.StructTag(x.kernel.Tag(i))
			}
		}
	}
	return c
}

func (all terms) fieldOf(p *term, t *types.Struct, index int) *term {
	offset := sizes.Offsetsof(slices.Collect(t.Fields()))[index]
	return all.make(identity{op: field, n: offset, name: t.Field(index).Name()}, types.NewPointer(t.Field(index).Type()),
		p)
}

func (f *frame) elementOf(p *term, t types.Type, index *term) *term {
	if index.op == literal {
		index = f.integer(intType, index.n)
	} else {
		f.leak(p)
	}
	return f.make(identity{op: element, n: sizes.Sizeof(t)}, types.NewPointer(t), p, index, f.lengthOf(p))
}

// someElement is the address of any element of a slice, or of an array that a pointer points to.
func (f *frame) someElement(p *term) *term {
	t := elementOf(p.typ)
	if is[*types.Pointer](p.typ.Underlying()) {
		t = elementOf(t)
	}
	return f.elementOf(p, t, fresh(opaque, intType))
}

func (f *frame) window(p *term, t, inner types.Type, low, high *term) *term {
	f.reslices = f.reslices || is[*types.Slice](p.typ.Underlying()) && high != f.lengthOf(p)
	return f.make(identity{op: window, n: sizes.Sizeof(inner), name: t.String()}, t, f.leak(p), low, high)
}

// leak stops the tracking of the variables that a value points to, since it is going where they cannot be followed.
func (x *executor) leak(value *term) *term {
	if root := value.root(); root.op == variable && !x.untracked[root] {
		x.untracked[root], x.hasLearnt = true, true
	}
	for i := 0; value.op == tuple && i < len(value.args); i++ {
		x.leak(value.args[i])
	}
	return value
}

// maxParts is the length of the longest array whose elements are told apart.
const maxParts = 16

// partsOf returns the types within a value that is kept as a tuple.
func partsOf(t types.Type) (parts []types.Type, isTuple bool) {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		return lists.Map(slices.Collect(t.Fields()), (*types.Var).Type), true
	case *types.Array:
		if t.Len() <= maxParts && sizes.Sizeof(t) <= 16*maxParts {
			return slices.Repeat([]types.Type{t.Elem()}, int(t.Len())), true
		}
	}
	return nil, false
}

// compose makes a t from its parts, or returns nil if it has none.
func compose(t types.Type, part func(index int, t types.Type) *term) *term {
	parts, isTuple := partsOf(t)
	if !isTuple {
		return nil
	}
	whole := fresh(tuple, t)
	for i, inner := range parts {
		whole.args = append(whole.args, part(i, inner))
	}
	return whole
}

func (all terms) zero(t types.Type) *term {
	if whole := compose(t, func(_ int, t types.Type) *term { return all.zero(t) }); whole != nil {
		return whole
	} else if kindOf(t) == types.Invalid {
		return all.make(identity{op: literal, name: t.String()}, t)
	}
	return all.integer(t, 0)
}

// mixOf is a t that is made from what some values hold.
func (all terms) mixOf(t types.Type, from ...*term) *term {
	if whole := compose(t, func(_ int, t types.Type) *term { return all.mixOf(t, from...) }); whole != nil {
		return whole
	}
	return fresh(mix, t, from...)
}

func (all terms) part(whole *term, index int, t types.Type) *term {
	if whole.op == tuple {
		return whole.args[index]
	} else if whole.op == opaque && kindOf(t) != types.Invalid {
		return all.make(identity{name: "part", n: int64(index)}, t, whole)
	}
	return all.mixOf(t, whole)
}

func (f *frame) partAddress(p *term, t types.Type, index int) *term {
	if whole, ok := t.Underlying().(*types.Struct); ok {
		return f.fieldOf(p, whole, index)
	}
	return f.elementOf(p, elementOf(t), f.integer(intType, int64(index)))
}

// cell is the value of a tracked variable's number or pointer.
func (all terms) cell(address *term, values map[any]*term) *term {
	if values[address] == nil {
		return all.zero(elementOf(address.typ))
	}
	return values[address]
}

func (f *frame) read(p *term, t types.Type) *term {
	first := len(f.accesses)
	value := compose(t, func(i int, inner types.Type) *term { return f.read(f.partAddress(p, t, i), inner) })
	if value == nil && is[*types.Array](t.Underlying()) {
		value = fresh(mix, t, f.read(f.someElement(p), elementOf(t)))
	}
	if value != nil {
		f.markParts(first)
		return value
	}
	switch root := p.root(); {
	case root.op == variable && f.untracked[root]:
		return fresh(mix, t, p)
	case root.op == variable:
		return f.cell(p, f.values)
	case root == f.fields, !has(kindOf(t), types.IsNumeric|types.IsBoolean) && isShared(root):
		return f.make(identity{op: load}, t, p) // no kernel can change it
	case !has(kindOf(t), types.IsNumeric|types.IsBoolean):
		return fresh(load, t, p)
	}
	return f.record(p, t, nil).value
}

// isShared reports whether a pointer is sure to lead to no private variable.
func isShared(root *term) bool {
	return root.op == fields || root.op == load && isShared(root.args[0].root())
}

// record notes a store of a value, or with nil a load.
func (f *frame) record(p *term, t types.Type, value *term) *access {
	a := &access{
		class: f.classOf(p, kindOf(t)), site: golang.Site{Path: f.site, IsStore: value != nil}, pos: f.pos,
		number: len(f.accesses) + 1, address: p, gate: f.gate, loop: f.loop, weight: f.weight, value: value,
	}
	version := 0
	if a.owner == "" { // what an outer level has loaded is not loaded again in an inner one
		version = -len(f.counters)
	}
	for _, store := range f.stores {
		isOtherElement := p.op == element && store.address.op == element && p.args[0] == store.address.args[0] &&
			p.args[1].op == literal && store.address.args[1].op == literal && p != store.address
		if store.mayAlias(a.class) && !isOtherElement && store.site != a.site {
			version = store.number
		}
	}
	a.old = f.make(identity{op: load, n: int64(version), loop: f.loop}, t, p)
	f.accesses = append(f.accesses, a)
	if value == nil {
		a.value = a.old
	} else {
		f.stores, f.made = append(slices.Clip(f.stores), a), append(f.made, a)
	}
	return a
}

func (f *frame) write(p *term, t types.Type, value *term) {
	first, root := len(f.accesses), p.root()
	parts, isTuple := partsOf(t)
	switch {
	case isTuple:
		for i, inner := range parts {
			f.write(f.partAddress(p, t, i), inner, f.part(value, i, inner))
		}
	case is[*types.Array](t.Underlying()):
		f.write(f.someElement(p), elementOf(t), f.mixOf(elementOf(t), value))
	case root.op == variable && f.untracked[root]:
		root.args = append(root.args, f.leak(value), fresh(opaque, boolType, append(f.gate.since(nil), p)...))
	case root.op == variable:
		f.values[p] = value
		for l := f.loop; l != nil && !l.holds(root.loop); l = l.outer {
			if !l.changes[p] {
				l.changes[p], f.hasLearnt = true, true
			}
		}
	default:
		f.record(p, t, f.leak(value))
		return
	}
	f.markParts(first)
}

// markParts notes that the accesses from some number on are made by one instruction.
func (f *frame) markParts(first int) {
	for _, a := range f.accesses[first:] {
		a.isPart = true
	}
}

// holds reports whether another loop is l, or lies within it.
func (l *loop) holds(inner *loop) bool {
	for inner != nil && inner != l {
		inner = inner.outer
	}
	return inner != nil
}

var atomicOperators = map[string]string{"Add": "+", "And": "&", "Or": "|", "Min": "min", "Max": "max"}

// atomic is a call of work.AtomicNAME.
func (f *frame) atomic(name string, t types.Type, args []*term) *term {
	if name == "Update" {
		args[1] = fresh(opaque, t, cmp.Or(f.inline(args[1], []*term{fresh(opaque, t)}), args[1]))
	}
	if root := f.leak(args[0]).root(); root.op == variable {
		root.args = append(root.args, fresh(opaque, t, args...))
		return fresh(mix, t, root)
	}
	value := fresh(opaque, elementOf(args[0].typ), args...)
	if name == "Load" {
		a := f.record(args[0], t, nil)
		a.isAtomic = true
		return a.value
	}
	a := f.record(args[0], value.typ, value)
	a.isAtomic, a.operator, a.old = true, atomicOperators[name], fresh(opaque, t)
	return a.old
}

// origins calls visit for each variable, and each loaded pointer or slice, that a value may point into.
func origins(value *term, seen map[*term]bool, visit func(root *term)) {
	if value = value.root(); seen[value] {
		return
	}
	seen[value] = true
	contents := func(holder *term) {
		for _, stored := range holder.args {
			origins(stored, seen, visit)
		}
	}
	switch value.op {
	case variable:
		visit(value)
	case load:
		if !isAddress(value.typ) {
			return
		}
		visit(value)
		under := map[*term]bool{}
		reachable(under, value)
		for t := range under {
			if t.op == variable && !isShared(value) { // which may be what it is loaded from
				contents(t)
			}
		}
	case mix, phi, choice, tuple:
		for _, arg := range value.args {
			if value.op == mix && arg.root().op == variable {
				contents(arg.root())
			} else if kindOf(arg.typ) == types.Invalid {
				origins(arg, seen, visit)
			}
		}
	}
}

// alternatives calls visit for each address with a known root that p may be, and the condition for that.
func (x *executor) alternatives(p *term, under *gate, visit func(*term, *gate)) {
	switch {
	case p.isStep():
		x.alternatives(p.args[0], under, func(base *term, under *gate) { visit(x.rebased(p, base), under) })
	case p.op == choice && (p.args[1].root().op != choice || p.args[2].root().op != choice):
		x.alternatives(p.args[1], under.and(p.args[0]), visit)
		x.alternatives(p.args[2], under.and(x.not(p.args[0])), visit)
	case p.op == phi && is[*types.Slice](p.typ.Underlying()) && carried(p) != nil:
		for _, first := range carried(p) {
			tail := identity{op: window, n: sizes.Sizeof(elementOf(p.typ))}
			x.alternatives(x.make(tail, p.typ, first, fresh(opaque, intType), x.lengthOf(first)), under, visit)
		}
	case p.op == variable, isShared(p):
		visit(p, under)
	default:
		origins(p, map[*term]bool{}, func(root *term) { visit(x.make(identity{op: anywhere}, p.typ, root), under) })
	}
}

// carried lists the slices that enter a loop, if its variable is always the end of one: the loop only swaps them or
// takes off their fronts, as in row = row[4:].
func carried(t *term) (firsts []*term) {
	seen := map[*term]bool{}
	for work := []*term{t}; len(work) > 0; work = work[1:] {
		switch own := work[0].whole(); {
		case seen[own]:
		case own.op == phi && own.loop == t.loop && len(own.args) > 1:
			seen[own], firsts, work = true, append(firsts, own.args[0]), append(work, own.args[1])
		case own.op == phi && t.loop.holds(own.loop) && len(own.args) > 1:
			seen[own], work = true, append(work, own.args[:2]...)
		case own.op == choice:
			seen[own], work = true, append(work, own.args[1:]...)
		default:
			return nil
		}
	}
	return firsts
}

// resolve gives each access one root, now that all that pointers may be is known.
func (x *executor) resolve() (shared []*access) {
	for isGrowing := true; isGrowing; {
		shared, isGrowing = nil, false
		for _, a := range x.accesses {
			first, mayBePrivate := len(shared), false
			x.alternatives(a.address, a.gate, func(p *term, under *gate) {
				root := p.root()
				mayBePrivate = mayBePrivate || root.op == variable
				if root.op == load && isAddress(root.typ) {
					own := *a
					own.address, own.class, own.gate = p, x.classOf(p, a.kind), under
					shared = append(shared, &own)
				} else if root.op == variable && a.site.IsStore && !slices.Contains(root.args, a.value) {
					root.args = append(root.args, a.value, fresh(opaque, boolType, append(under.since(nil), a.address)...))
					isGrowing = true
				}
			})
			for _, own := range shared[first:] {
				own.mayBePrivate = mayBePrivate
			}
		}
	}
	return slices.DeleteFunc(shared, func(a *access) bool { return !has(a.kind, types.IsNumeric|types.IsBoolean) })
}
