package depend

// Symbolic values. Equal terms are one pointer, and have one value within an iteration.

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

type op uint8

const (
	opaque   op = iota // some function of the arguments
	literal            // n, if it is an integer or a bool; otherwise name
	counter            // the number of the iteration at level n, which is below the argument
	binary             // tok of two arguments. > and >= are reversed.
	not                // of a bool
	least              // min of two arguments
	greatest           // max of two arguments
	convert            // between two types of number
	choice             // the second argument if the first holds, and else the third
	phi                // at a loop's header: the first value, the next value, and the condition for another iteration
	length             // of a slice or a string
	tuple              // a struct, a short array or a call's results
	closure            // function, with the arguments as its free variables
	mix                // one of the values that the argument, a variable or a long array, holds
	load               // from an address. n is the number of the latest store that may have changed it.

	fields   // the address of the kernel's struct
	variable // the address of private memory. If that is untracked, the arguments are all that is stored there.
	field    // the address n bytes into a struct
	element  // the address of an element of n bytes: the slice or the array's address, the index, and the length
	window   // a part of a slice or an array whose elements have n bytes: that, and the two bounds
	anywhere // some address in the memory that the argument points into
)

type term struct {
	identity
	typ      types.Type
	args     []*term
	function *ssa.Function
}

// identity is what tells terms apart, with their arguments.
type identity struct {
	op   op
	tok  token.Token
	kind types.BasicKind
	n    int64
	name string
	loop *loop // of a phi; or around a load, which may give another value in each iteration
}

// terms makes them.
type terms map[termKey]*term

type termKey struct {
	identity
	args [3]*term
}

var (
	sizes    = types.SizesFor("gc", "amd64")
	boolType = types.Typ[types.Bool]
	intType  = types.Typ[types.Int]
)

func kindOf(t types.Type) types.BasicKind {
	if basic, ok := types.Default(t).Underlying().(*types.Basic); ok {
		return basic.Kind()
	}
	return types.Invalid
}

func has(kind types.BasicKind, info types.BasicInfo) bool { return types.Typ[kind].Info()&info != 0 }

func sizeOf(kind types.BasicKind) int64 { return sizes.Sizeof(types.Typ[kind]) }

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// isAddress reports whether a t is a pointer or a slice.
func isAddress(t types.Type) bool {
	return is[*types.Pointer](t.Underlying()) || is[*types.Slice](t.Underlying())
}

func elementOf(t types.Type) types.Type {
	return t.Underlying().(interface{ Elem() types.Type }).Elem()
}

// fresh returns a term that equals no other.
func fresh(o op, t types.Type, args ...*term) *term {
	return &term{identity: identity{op: o, kind: kindOf(t)}, typ: t, args: args}
}

func (all terms) make(id identity, t types.Type, args ...*term) *term {
	id.kind = kindOf(t)
	key := termKey{identity: id}
	if copy(key.args[:], args) < len(args) {
		return &term{identity: id, typ: t, args: args}
	}
	if all[key] == nil {
		all[key] = &term{identity: id, typ: t, args: args}
	}
	return all[key]
}

func (all terms) integer(t types.Type, n int64) *term {
	return all.make(identity{op: literal, n: n}, t)
}

// rebased is an address that is reached from another base in the same way.
func (all terms) rebased(address, base *term) *term {
	args := append([]*term{base}, address.args[1:]...)
	if len(args) == 3 && args[2] == all.lengthOf(address.args[0]) && base.op != anywhere {
		args[2] = all.lengthOf(base)
	}
	return all.make(address.identity, address.typ, args...)
}

func (t *term) isConstant(n int64) bool { return t.op == literal && t.name == "" && t.n == n }

// isStep reports whether t is an address within what its first argument points to.
func (t *term) isStep() bool { return t.op >= field }

// whole takes off the windows that end where their slices do.
func (t *term) whole() *term {
	for t.op == window && t.args[2].op == length && t.args[2].args[0] == t.args[0] {
		t = t.args[0]
	}
	return t
}

// root is the pointer or slice that an address is reached from.
func (t *term) root() *term {
	for t.isStep() {
		t = t.args[0]
	}
	return t
}

func (t *term) isComparison() bool {
	return t.op == binary && (t.tok == token.LSS || t.tok == token.LEQ)
}

func (all terms) binary(tok token.Token, t types.Type, x, y *term) *term {
	switch tok {
	case token.GTR:
		tok, x, y = token.LSS, y, x
	case token.GEQ:
		tok, x, y = token.LEQ, y, x
	case token.NEQ:
		return all.not(all.binary(token.EQL, t, x, y))
	}
	return all.make(identity{op: binary, tok: tok}, t, x, y)
}

func (all terms) not(x *term) *term {
	switch x.op {
	case not:
		return x.args[0]
	case literal:
		return all.integer(boolType, 1-x.n)
	}
	return all.make(identity{op: not}, boolType, x)
}

// choose is "x if condition, else y".
func (all terms) choose(condition, x, y *term) *term {
	switch {
	case x == y, condition.isConstant(1):
		return x
	case condition.op == not:
		return all.choose(condition.args[0], y, x)
	case x.op == tuple && y.op == tuple:
		parts := make([]*term, len(x.args))
		for i := range parts {
			parts[i] = all.choose(condition, x.args[i], y.args[i])
		}
		return fresh(tuple, x.typ, parts...)
	case x.kind == types.Bool && x.isConstant(1) && y.isConstant(0):
		return condition
	case x.kind == types.Bool && x.isConstant(0) && y.isConstant(1):
		return all.not(condition)
	case condition.isComparison() && has(x.kind, types.IsInteger):
		if slices.Equal(condition.args, []*term{x, y}) {
			return all.make(identity{op: least}, x.typ, x, y)
		} else if slices.Equal(condition.args, []*term{y, x}) {
			return all.make(identity{op: greatest}, x.typ, x, y)
		}
	}
	return all.make(identity{op: choice}, x.typ, condition, x, y)
}

// reachable adds to seen the terms that some roots are computed from.
func reachable(seen map[*term]bool, roots ...*term) {
	for _, t := range roots {
		if !seen[t] {
			seen[t] = true
			reachable(seen, t.args...)
		}
	}
}

// dependents returns the terms under some roots that are computed from source, which is one of them.
func dependents(source *term, roots ...*term) map[*term]bool {
	under, users := map[*term]bool{}, map[*term][]*term{}
	reachable(under, roots...)
	for t := range under {
		for _, arg := range t.args {
			users[arg] = append(users[arg], t)
		}
	}
	found := map[*term]bool{source: true}
	for work := []*term{source}; len(work) > 0; work = work[1:] {
		for _, user := range users[work[0]] {
			if !found[user] {
				found[user], work = true, append(work, user)
			}
		}
	}
	return found
}

// alike reports whether two terms are computed in the same way, as the results of two calls with loops in them are.
func alike(x, y *term, assumed map[[2]*term]bool) bool {
	if x == y || assumed[[2]*term{x, y}] {
		return true
	}
	assumed[[2]*term{x, y}] = true
	own, other := x.identity, y.identity
	own.loop, other.loop = nil, nil
	if x.op == variable {
		other.name = own.name
	}
	return own == other && slices.EqualFunc(x.args, y.args, func(a, b *term) bool { return alike(a, b, assumed) })
}

// gate is a conjunction, as in gated SSA: the conditions under which some code runs. nil is true.
type gate struct {
	condition *term
	outer     *gate
	depth     int
}

func (g *gate) size() int {
	if g == nil {
		return 0
	}
	return g.depth
}

func (g *gate) and(condition *term) *gate { return &gate{condition, g, g.size() + 1} }

// since lists the conditions that have been added to an outer gate, outermost first.
func (g *gate) since(outer *gate) (conditions []*term) {
	for ; g.size() > outer.size(); g = g.outer {
		conditions = append(conditions, g.condition)
	}
	slices.Reverse(conditions)
	return conditions
}

func common(g, h *gate) *gate {
	for g != h {
		if g.size() < h.size() {
			g, h = h, g
		}
		g = g.outer
	}
	return g
}

func (all terms) conjunction(conditions []*term) *term {
	result := all.integer(boolType, 1)
	for _, condition := range slices.Backward(conditions) {
		result = all.choose(condition, result, all.integer(boolType, 0))
	}
	return result
}
