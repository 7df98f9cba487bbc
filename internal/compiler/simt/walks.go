package simt

// A walk is an access that each iteration of a loop moves by a constant step.

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// These keep a walk far from wrapping in 64 bits.
const maxWalkStep, maxWalkLength = 1 << 28, 1 << 31

type walk struct {
	access *ir.Value
	first  *ir.Value // its offset in the first iteration
	step   int64
}

// offsetIn builds the offset for one of the copies in an unrolled loop that is done with so many iterations.
func (w walk) offsetIn(u *unrolling, done *ir.Value, copy int64) *ir.Value {
	travel := u.With(ir.OpMul, u.widened(done), u.copies*w.step)
	return u.With(ir.OpAdd, u.Op(ir.OpAdd, w.first, travel), copy*w.step)
}

func (u *unrolling) widened(count *ir.Value) *ir.Value {
	if count.Type == ir.I64 {
		return count
	}
	return u.Convert(ir.OpZExt, ir.I64, count)
}

// walker builds the tests under which an unrolled loop's walks stay in their objects, and wrap no index.
type walker struct {
	*unrolling
	last   *ir.Value // the number of the last iteration, as an I64
	starts map[*ir.Value]*ir.Value
	safe   *ir.Value
}

func (u *unrolling) newWalker(last *ir.Value) *walker {
	w := &walker{u, last, map[*ir.Value]*ir.Value{}, u.Bool(true)}
	for _, phi := range u.Header.Phis() {
		w.starts[phi] = u.Start(phi)
	}
	return w
}

// stepOf reports whether v is a walk that every iteration makes, and its step.
func (u *unrolling) stepOf(v *ir.Value) (step int64, isWalk bool) {
	if v.Op != ir.OpLoad && v.Op != ir.OpStore || !u.loops.Dominates(v.Block, u.Latch()) {
		return 0, false
	}
	step, isWalk = analysis.IterationStep(v.Args[0], u.Loop, u.loops)
	return step, isWalk && -maxWalkStep < step && step < maxWalkStep
}

func indexOf(access *ir.Value) *ir.Value {
	index, _ := SplitConstant(access.Args[0], ir.OpMul, 1)
	return index
}

// isDense reports whether v walks through adjacent elements, of which several would fit in one access.
func (u *unrolling) isDense(v *ir.Value) bool {
	step, isWalk := u.stepOf(v)
	return isWalk && step == v.AccessBytes() && step < MaxAlign && step&(step-1) == 0 && isBuffer(v.Access().Object)
}

// chooseLead finds a dense walk whose start is not known to be aligned, unless another's is.
func (u *unrolling) chooseLead() (lead *ir.Value) {
	u.Block = u.Preheader()
	for v := range ir.Values(u.Blocks) {
		if !u.isDense(v) {
			continue
		}
		if analysis.IsMultiple(u.newWalker(u.Int(ir.I64, 0)).atStart(v.Args[0]), 2*v.AccessBytes()) {
			return nil
		}
		lead = cmp.Or(lead, v)
	}
	return lead
}

// peel puts a loop before that takes a dense walk to an aligned place, from which its copies can be one access.
func (u *unrolling) peel(lead *ir.Value, copier *ir.Copier) {
	prologue := &unrolling{Folder: u.Folder, Counted: u.Counted, loops: u.loops, copies: 1}
	prologue.countTrips()
	first := u.newWalker(u.Int(ir.I64, 0)).atStart(lead.Args[0])
	element := u.With(ir.OpDivU, build.Resize(&u.Builder, prologue.trips.Type, first), lead.AccessBytes())
	gap := u.With(ir.OpAnd, u.Op(ir.OpSub, u.Like(element, 0), element), min(u.copies, MaxAlign/lead.AccessBytes())-1)
	prologue.trips = u.Op(ir.OpMinU, prologue.trips, gap)
	last := prologue.build(copier)
	last.Values = slices.DeleteFunc(last.Values, isPoll)
	last.Succs[0].SplitEdge(1)
	u.aligned = lead
}

// findWalks checks each of a loop's walks at its two ends, so that the unrolled copies need not.
func (u *unrolling) findWalks(l *lowering) {
	trips := u.widened(u.trips)
	w := u.newWalker(u.With(ir.OpAdd, u.With(ir.OpMul, trips, u.copies), -1))
	w.expect(u.With(ir.OpLtU, trips, maxWalkLength/u.copies))
	for v := range ir.Values(u.Blocks) {
		step, isWalk := u.stepOf(v)
		isAligned := u.aligned != nil && u.isDense(v) && indexOf(v) == indexOf(u.aligned)
		if !isWalk || !v.IsChecked() && !isAligned {
			continue
		}
		first := w.atStart(v.Args[0])
		if isAligned {
			whole := u.With(ir.OpAnd, first, -step*min(u.copies, MaxAlign/u.aligned.AccessBytes()))
			w.expect(u.Op(ir.OpEq, first, whole))
			first = whole
		}
		if v.IsChecked() {
			w.expect(l.holds(&u.Builder, v.Access().Object, first, v.AccessBytes()))
			w.expect(l.holds(&u.Builder, v.Access().Object, w.atEnd(first, step), v.AccessBytes()))
		}
		u.walks = append(u.walks, walk{v, first, step})
	}
	if u.walks != nil {
		u.require(w.safe)
		u.isShort = false
	}
}

func (w *walker) expect(test *ir.Value) { w.safe = w.Op(ir.OpAnd, w.safe, test) }

// atEnd builds what an I64 with a step has become in the last iteration.
func (w *walker) atEnd(first *ir.Value, step int64) *ir.Value {
	return w.Op(ir.OpAdd, first, w.With(ir.OpMul, w.last, step))
}

// atStart builds what a value with a constant step is in the first iteration.
func (w *walker) atStart(v *ir.Value) *ir.Value {
	if w.starts[v] == nil && w.loops.Holds(w.Loop, v.Block) {
		args := make([]*ir.Value, len(v.Args))
		for i, arg := range v.Args {
			args[i] = w.atStart(arg)
		}
		w.starts[v] = w.Make(v.Op, v.Type, 0, 0, args...)
		if v.IsExtension() { // it keeps its argument's step unless that wraps
			step, _ := analysis.IterationStep(v, w.Loop, w.loops)
			w.expect(w.With(ir.OpLtU, w.starts[v], 1<<31))
			w.expect(w.With(ir.OpLtU, w.atEnd(w.starts[v], step), 1<<31))
		}
	}
	return cmp.Or(w.starts[v], v)
}
