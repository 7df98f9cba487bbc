package loops

import (
	"cmp"

	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

// Affine recurrences under run-time predicates, as in LLVM's predicated scalar evolution. Within a fast copy, an
// integer is taken to be
//
//	first + stride·(the lane's place in the gang) + step·(the iteration's number)
//
// Sums and constant multiples keep that form by themselves. These keep it under a predicate, and are then made cheaper
// in the copy:
//
//	sext x, zext x   while x is far from wrapping        becomes a narrow extension
//	min(x, c)        while x <= c; likewise max          becomes x
//	x / d, x % d     while the quotient stays some q     become q and x - q*d

// maxIterations bounds one run of a fast copy, and so how far an affine I32 can move while it is taken not to wrap.
const maxIterations = 1 << 12

// recurrence is how an integer differs between the lanes and the iterations of a fast copy. The variables of its form
// are the lane's place in each dimension, and then the iteration's number.
type recurrence struct {
	form   analysis.Affine
	affine bool // false if there is no form
}

var invariant = recurrence{analysis.Invariant, true}

func (r recurrence) stride() ir.Stride { return ir.Stride(r.form.Steps[:3]) }
func (r recurrence) step() int64       { return r.form.Steps[3] }

// isInvariant reports whether the integer is the same in all lanes and iterations.
func (r recurrence) isInvariant() bool { return r.affine && r.form.IsInvariant() }

// operand is an affine integer, with its value in the first lane of the first iteration.
type operand struct {
	recurrence
	first *ir.Value
}

// recurrences analyses the integers of one loop. Asking for a value's recurrence builds nothing. Asking for its first
// value commits the copy to the predicates that the recurrence rests on.
type recurrences struct {
	*fastCopy
	predicates *predicates
	u          *analysis.Uniformity
	onlyInput  map[*ir.Value]*ir.Value // of each phi that has only one left in the copy
	known      map[*ir.Value]recurrence
	firsts     map[*ir.Value]*ir.Value
	saving     int // in each iteration, by all the edits so far
}

func newRecurrences(p *predicates, u *analysis.Uniformity) *recurrences {
	return &recurrences{fastCopy: p.fastCopy, predicates: p, u: u, onlyInput: map[*ir.Value]*ir.Value{},
		known: map[*ir.Value]recurrence{}, firsts: map[*ir.Value]*ir.Value{}}
}

// save is edit for a change that saves something.
func (r *recurrences) save(saving int, v *ir.Value, change func(copied *ir.Value)) {
	if r.u.IsUniform(v) && v.Effect() == ir.Pure {
		saving = savedByScalar
	}
	r.saving += saving
	r.edit(v, change)
}

func (r *recurrences) operand(v *ir.Value) operand { return operand{r.of(v), r.first(v)} }

// of is v's recurrence.
func (r *recurrences) of(v *ir.Value) recurrence {
	x, found := r.known[v]
	if !found {
		x = r.derive(v)
		// The predicates add up strides and steps, which must not overflow there.
		within := func(n, limit int64) bool { return -limit < n && n < limit }
		for _, stride := range x.stride() {
			x.affine = x.affine && within(stride, analysis.MaxNarrowSpread/256)
		}
		x.affine = x.affine && within(x.step(), analysis.MaxStride)
		r.known[v] = x
	}
	return x
}

func (r *recurrences) derive(v *ir.Value) recurrence {
	switch {
	case !v.Type.IsInt():
		return recurrence{}
	case !r.u.Loops.Holds(r.loop, v.Block):
		return recurrence{r.u.AffineOf(v), r.u.Of(v).Kind == analysis.GangAffine}
	case r.starts[v] != nil:
		form := r.u.AffineOf(v)
		form.Steps[3] = analysis.Step(v, r.loop)
		return recurrence{form, r.u.Of(v).Kind == analysis.GangAffine && form.Steps[3] != 0}
	case r.onlyInput[v] != nil:
		return r.of(r.onlyInput[v])
	case v.Op.Info().Class == ir.Special:
		return recurrence{}
	}
	x, y := r.of(v.Args[0]), r.of(v.Args[len(v.Args)-1])
	if !x.affine || !y.affine {
		return recurrence{}
	}
	domain, inCopy := r.u.Domain(), *v
	domain[3] = maxIterations - 1
	if v.IsExtension() {
		inCopy.Flags |= ir.Narrow // assumeNoWrap sees to that
	}
	least, most := r.u.Gang.OffsetBounds(x.stride(), r.u.Gang.Lanes())
	switch form, ok := domain.Apply(&inCopy, x.form, y.form); {
	case ok:
		return recurrence{form, true}
	case match.IsClamp(v) && (x.isInvariant() || y.isInvariant()):
		return r.of(v.Args[r.usualSide(v)])
	case !y.isInvariant() || !dividesSeldom(v, max(abs(x.step()), most-least, 4)):
		return recurrence{}
	case match.IsRemainder(v):
		return x
	}
	return invariant
}

// dividesSeldom reports whether v is a quotient or remainder whose quotient may stay the same for minIterations, when
// the dividend moves by so much in each. An id that is split into x and y is the usual case.
func dividesSeldom(v *ir.Value, move int64) bool {
	by := v.Args[len(v.Args)-1]
	constant, divides := match.Divisor(v.Op, by)
	return divides && (!by.IsConst() || constant >= minIterations*move)
}

// usualSide is the argument that a minimum or maximum mostly gives. That is the one that moves, except in a minimum
// with a uniform count of what is left, as in min(n-i, 8).
func (r *recurrences) usualSide(clamp *ir.Value) int {
	side := 0
	if r.of(clamp.Args[0]).isInvariant() {
		side = 1
	}
	_, isMin := match.ClampOrder(clamp.Op)
	if x := r.of(clamp.Args[side]); isMin && x.stride() == (ir.Stride{}) && x.step() < 0 {
		return 1 - side
	}
	return side
}

// simplifyTerms commits to the recurrences of an offset's terms, even if the whole has none, so that the copy does
// without their clamps and divisions.
func (r *recurrences) simplifyTerms(v *ir.Value, depth int) {
	switch {
	case !r.u.Loops.Holds(r.loop, v.Block) || r.u.Of(v).Kind == analysis.GangAffine || depth == 0:
	case r.of(v).affine:
		r.first(v)
	case v.Op == ir.OpAdd || v.Op == ir.OpSub || v.Op == ir.OpMul || v.IsExtension():
		for _, arg := range v.Args {
			r.simplifyTerms(arg, depth-1)
		}
	}
}

// first builds an affine value for the first lane of the first iteration, with the predicates that it needs.
func (r *recurrences) first(v *ir.Value) *ir.Value {
	if r.firsts[v] == nil {
		r.firsts[v] = r.buildFirst(v)
	}
	return r.firsts[v]
}

func (r *recurrences) buildFirst(v *ir.Value) *ir.Value {
	switch {
	case v.IsFloating():
		return v
	case !r.u.Loops.Holds(r.loop, v.Block) || r.starts[v] != nil:
		return r.Make(ir.OpFirst, v.Type, 0, 0, cmp.Or(r.starts[v], v))
	case r.onlyInput[v] != nil:
		return r.first(r.onlyInput[v])
	}
	x, y := r.operand(v.Args[0]), r.operand(v.Args[len(v.Args)-1])
	switch {
	case x.isInvariant() && y.isInvariant():
	case v.IsExtension() && v.Flags&ir.Narrow == 0:
		r.assumeNoWrap(v, x)
	case match.IsClamp(v):
		return r.assumeUnclamped(v)
	case dividesSeldom(v, 4):
		return r.assumeOneQuotient(v, x, y.first)
	}
	return r.Make(v.Op, v.Type, 0, 0, []*ir.Value{x.first, y.first}[:len(v.Args)]...)
}

func (r *recurrences) assumeNoWrap(extension *ir.Value, x operand) {
	limit := int64(match.NoWrapLimit)
	if extension.Op == ir.OpSExt {
		x.first, limit = r.With(ir.OpAdd, x.first, limit), 2*limit
	}
	r.predicates.order(ir.OpLtU, x, operand{first: r.Int(ir.I32, limit)})
	r.save(savedByScalar, extension, func(copied *ir.Value) { copied.Op, copied.Flags = ir.OpSExt, ir.Narrow })
}

func (r *recurrences) assumeUnclamped(clamp *ir.Value) *ir.Value {
	side := r.usualSide(clamp)
	usual, other := r.operand(clamp.Args[side]), r.operand(clamp.Args[1-side])
	if order, isMin := match.ClampOrder(clamp.Op); isMin {
		r.predicates.order(order, usual, other)
	} else {
		r.predicates.order(order, other, usual)
	}
	r.save(savedByClamp, clamp, func(copied *ir.Value) { copied.ReplaceWith(copied.Args[side]) })
	return usual.first
}

func (r *recurrences) assumeOneQuotient(v *ir.Value, x operand, divisor *ir.Value) *ir.Value {
	if constant, _ := match.Divisor(v.Op, v.Args[1]); v.Args[1].IsConst() {
		divisor = r.Int(v.Type, constant)
	}
	r.require(r.Op(ir.OpLtS, r.Int(v.Type, 0), divisor))
	r.predicates.order(ir.OpLeS, operand{first: r.Int(v.Type, 0)}, x)
	quotient := r.Op(ir.OpDivU, x.first, divisor)
	multiple := r.Op(ir.OpMul, quotient, divisor)
	x.first = r.Op(ir.OpSub, x.first, multiple)
	r.predicates.order(ir.OpLtU, x, operand{first: divisor})
	if match.IsRemainder(v) {
		r.save(savedByDivision, v, func(copied *ir.Value) { copied.Op, copied.Args[1] = ir.OpSub, multiple })
		return x.first
	}
	r.save(savedByDivision, v, func(copied *ir.Value) { copied.ReplaceWith(quotient) })
	return quotient
}
