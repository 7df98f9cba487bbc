package analysis

import "github.com/kiln/kiln/internal/ir"

// MaxVariables is how many variables an Affine has. What each stands for is up to its user: an id, a lane's place in
// its gang, or the number of a loop's iteration.
const MaxVariables = 6

// Affine is an integer as Constant + Steps[0]*x0 + Steps[1]*x1 + ..., for variables that count from zero.
//
// The equation holds modulo 2^w, where w is the integer's width, so sums and products need no care about overflow.
// It holds of the signed value itself only where Domain.NoWrap says so.
type Affine struct {
	Constant int64
	Steps    [MaxVariables]int64
	// Symbolic says that the constant term is the same at every point, but not known. Constant is then zero.
	Symbolic bool
}

// Invariant is an unknown integer that does not depend on the variables.
var Invariant = Affine{Symbolic: true}

// IsInvariant reports whether x does not depend on the variables.
func (x Affine) IsInvariant() bool { return x.Steps == [MaxVariables]int64{} }

func (x Affine) isConstant() bool { return !x.Symbolic && x.IsInvariant() }

// plus is x + y*factor, with each number reduced to the signed range of t.
func (x Affine) plus(y Affine, factor int64, t ir.Type) Affine {
	for i := range x.Steps {
		x.Steps[i] = ir.Signed(t, uint64(x.Steps[i]+y.Steps[i]*factor))
	}
	x.Constant, x.Symbolic = ir.Signed(t, uint64(x.Constant+y.Constant*factor)), x.Symbolic || y.Symbolic
	if x.Symbolic {
		x.Constant = 0
	}
	return x
}

// Domain is the greatest value of each variable.
type Domain [MaxVariables]int64

// spread bounds what the steps add to the constant term. It fails if that does not fit in 64 bits.
func (d Domain) spread(x Affine) (sum Interval, ok bool) {
	for i, step := range x.Steps {
		if step == 0 || d[i] == 0 {
			continue
		}
		term, fits := Exactly(step).times(Interval{0, d[i]})
		if sum, ok = sum.plus(term); !ok || !fits {
			return sum, false
		}
	}
	return sum, true
}

// NoWrap reports whether x stays within the signed range of t at every point of the domain, and so is the signed
// value of the integer that it describes. It returns that value's bounds.
func (d Domain) NoWrap(x Affine, t ir.Type) (Interval, bool) {
	spread, ok := d.spread(x)
	bounds, fits := spread.plus(Exactly(x.Constant))
	return bounds, ok && fits && !x.Symbolic && bounds.Within(anyOf(t))
}

// MaxNarrowSpread bounds how far apart the values of an ir.Narrow extension may be for it to keep their steps. With
// each of them within ±2^30, a difference that is small modulo 2^32 is then that small difference.
const MaxNarrowSpread = 1 << 27

// Apply gives the form of an arithmetic operation on integers, from the forms of its first and its last argument.
func (d Domain) Apply(v *ir.Value, x, y Affine) (Affine, bool) {
	var zero Affine
	switch t, operand := v.Type, v.Args[0].Type; {
	case v.Op.Info().Class == ir.Special || !t.IsInt() || !operand.IsInt():
		return zero, false
	case x.isConstant() && y.isConstant():
		bits := ir.Eval(v.Op, t, operand, uint64(x.Constant)&operand.Ones(), uint64(y.Constant)&operand.Ones(), 0)
		return Affine{Constant: ir.Signed(t, bits)}, true
	case x.IsInvariant() && y.IsInvariant():
		return Invariant, true
	case v.Op == ir.OpAdd:
		return x.plus(y, 1, t), true
	case v.Op == ir.OpSub:
		return x.plus(y, -1, t), true
	case v.Op == ir.OpNot:
		return Affine{Constant: -1}.plus(x, -1, t), true
	case v.Op == ir.OpMul && y.isConstant():
		return zero.plus(x, y.Constant, t), true
	case v.Op == ir.OpMul && x.isConstant():
		return zero.plus(y, x.Constant, t), true
	case v.Op == ir.OpShl && y.isConstant():
		return zero.plus(x, 1<<(y.Constant&(t.Bits()-1)), t), true
	case v.Op == ir.OpTrunc:
		return zero.plus(x, 1, t), true
	case v.IsExtension():
		return d.extend(v, x)
	}
	return zero, false
}

// extend is the one place where a form must be exact, since the bits that an extension adds depend on wrapping.
func (d Domain) extend(v *ir.Value, x Affine) (Affine, bool) {
	if bounds, ok := d.NoWrap(x, ir.I32); ok && (v.Op == ir.OpSExt || bounds.Lo >= 0) {
		return x, true
	}
	spread, ok := d.spread(x)
	narrow := ok && v.Flags&ir.Narrow != 0 && uint64(spread.Hi-spread.Lo) < MaxNarrowSpread
	return Affine{Steps: x.Steps, Symbolic: true}, narrow
}

// AffineSolver finds the forms of integers, from those of the values that they are made of.
type AffineSolver struct {
	Domain
	// Leaf gives the form of a value that its user knows, such as an id. It is asked first, except about constants.
	Leaf func(v *ir.Value) (Affine, bool)
	// IgnoreWrap takes every extension to keep its argument's form. The result is then fit for hints and costs, and
	// for code that tests at run time that nothing wraps.
	IgnoreWrap bool

	forms map[*ir.Value]*Affine
}

// Of returns the form of v, if it has one.
func (s *AffineSolver) Of(v *ir.Value) (Affine, bool) {
	form, seen := s.forms[v]
	if !seen {
		if found, ok := s.solve(v); ok {
			form = &found
		}
		if s.forms == nil {
			s.forms = map[*ir.Value]*Affine{}
		}
		s.forms[v] = form
	}
	if form == nil {
		return Affine{}, false
	}
	return *form, true
}

func (s *AffineSolver) solve(v *ir.Value) (Affine, bool) {
	if v.IsConst() || !v.Type.IsInt() {
		return Affine{Constant: v.Int()}, v.Type.IsInt()
	}
	if form, ok := s.Leaf(v); ok || v.Op.Info().Class == ir.Special {
		return form, ok
	}
	x, ok := s.Of(v.Args[0])
	if !ok || s.IgnoreWrap && v.IsExtension() {
		return x, ok
	}
	y, ok := s.Of(v.Args[len(v.Args)-1])
	if !ok {
		return y, false
	}
	return s.Apply(v, x, y)
}

// IterationStep is how much an integer grows in each iteration of a normalized loop, if that is a constant: the step of
// its affine recurrence. It takes no extension to wrap, so a proof that uses it must guard against that.
func IterationStep(v *ir.Value, loop *ir.Loop, loops *ir.Loops) (int64, bool) {
	solver := AffineSolver{IgnoreWrap: true, Leaf: func(v *ir.Value) (Affine, bool) {
		step := Step(v, loop)
		return Affine{Steps: [MaxVariables]int64{step}, Symbolic: true}, step != 0 || !loops.Holds(loop, v.Block)
	}}
	form, ok := solver.Of(v)
	return form.Steps[0], ok
}
