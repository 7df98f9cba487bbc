package simt

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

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

// firstOffset builds a walk's offset in the first iteration.
func (u *unrolling) firstOffset(v *ir.Value) *ir.Value {
	return opt.NewWalker(u.Folder, u.Counted, u.loops, u.Int(ir.I64, 1), 1).AtStart(v.Args[0])
}

func indexOf(access *ir.Value) *ir.Value {
	index, _ := SplitConstant(access.Args[0], ir.OpMul, 1)
	return index
}

// isDense reports whether v walks through adjacent elements, of which several would fit in one access.
func (u *unrolling) isDense(v *ir.Value) bool {
	step, isWalk := opt.WalkStep(v, u.Loop, u.loops)
	return isWalk && step == v.AccessBytes() && step < MaxAlign && step&(step-1) == 0 && isBuffer(v.Access().Object)
}

// chooseLead finds a dense walk whose start is not known to be aligned, unless another's is.
func (u *unrolling) chooseLead() (lead *ir.Value) {
	u.Block = u.Preheader()
	for v := range ir.Values(u.Blocks) {
		if !u.isDense(v) {
			continue
		}
		if analysis.IsMultiple(u.firstOffset(v), 2*v.AccessBytes()) {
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
	first := u.firstOffset(lead)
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
	w := opt.NewWalker(u.Folder, u.Counted, u.loops, u.trips, u.copies)
	for v := range ir.Values(u.Blocks) {
		step, isWalk := opt.WalkStep(v, u.Loop, u.loops)
		isAligned := u.aligned != nil && u.isDense(v) && indexOf(v) == indexOf(u.aligned)
		if !isWalk || !v.IsChecked() && !isAligned {
			continue
		}
		first := w.AtStart(v.Args[0])
		if isAligned {
			whole := u.With(ir.OpAnd, first, -step*min(u.copies, MaxAlign/u.aligned.AccessBytes()))
			w.Require(u.Op(ir.OpEq, first, whole))
			first = whole
		}
		if v.IsChecked() {
			w.RequireInside(v, first, step, l.Facts)
		}
		u.walks = append(u.walks, walk{v, first, step})
	}
	if u.walks != nil {
		u.require(w.Safe)
		u.isShort = false
	}
}
