package analysis

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Uniformity says how each value varies between the lanes of a gang, and which branches and loops are divergent.
// The two depend on each other, so they are solved together: variation.go has the rules for values, and
// divergence.go those for control flow.
//
// The function must be normalized and its loops closed, so that a value leaves a divergent loop only through a phi.
type Uniformity struct {
	Gang  ir.Gang
	Loops *ir.Loops
	Order []*ir.Block // the order in which the blocks run, which is Loops.Layout
	// Scalar says that one work-item runs at a time. Gang is then one register wide, and its other lanes serve only
	// for the iterations of vectorised inner loops.
	Scalar bool

	variations []Variation // by value
	flows      []Flow      // by block
	divergent  []bool      // by loop
	// The alignments of values in the first lane of each part, and of the gang. A work-group has neither.
	partAlignment, gangAlignment Alignment
	mayChange                    func(load *ir.Value) bool // only for a work-group
	changed                      bool
}

// GroupUniformity analyses a function of ir.StageCore, with a whole work-group as the gang. Its work-items need not run
// in lock step between barriers, so a load is uniform only if mayChange denies that anything writes its memory.
func GroupUniformity(f *ir.Func, loops *ir.Loops, size [3]int, mayChange func(load *ir.Value) bool) *Uniformity {
	u := &Uniformity{Gang: ir.Gang{Size: size}, Loops: loops, mayChange: mayChange}
	return u.solve(f)
}

// BoxUniformity is GroupUniformity for each of the boxes of one size that tile a group.
func BoxUniformity(f *ir.Func, loops *ir.Loops, box [3]int, facts *Facts) *Uniformity {
	u := &Uniformity{Gang: ir.Gang{Size: box}, Loops: loops, mayChange: FindWriters(f.Blocks, facts).MayChange}
	if lanes := u.Gang.Lanes(); lanes&(lanes-1) == 0 {
		var localID, globalID [3]uint8
		for d, extent := range box {
			localID[d] = uint8(bits.TrailingZeros(uint(extent)))
			if offset, known := facts.Input(ir.InputGlobalOffset, d); known {
				globalID[d] = min(localID[d], uint8(bits.TrailingZeros64(uint64(offset))))
			}
		}
		u.Gang.PartLanes, u.gangAlignment = lanes, findAlignment(f, [3]uint8{}, localID, globalID)
		u.partAlignment = u.gangAlignment
	}
	return u.solve(f)
}

// GangUniformity analyses a function of ir.StageGroup, whose lanes run in lock step. Gang sizes are powers of two.
func GangUniformity(f *ir.Func, loops *ir.Loops, gang ir.Gang) *Uniformity {
	u := &Uniformity{Gang: gang, Loops: loops, Scalar: gang.Lanes() == 1}
	if gang.Lanes() < gang.PartLanes { // The lanes beyond the gang's are never on.
		u.Gang.Size[0] = gang.PartLanes
	}
	zeros := [3]uint8{64, 64, 64}
	u.gangAlignment = FindAlignment(f, zeros)
	for part := range gang.Parts() {
		for d, at := range gang.Place(part * gang.PartLanes) {
			zeros[d] = min(zeros[d], uint8(bits.TrailingZeros64(uint64(at))))
		}
	}
	u.partAlignment = u.gangAlignment
	if gang.Parts() > 1 {
		u.partAlignment = FindAlignment(f, zeros)
	}
	return u.solve(f)
}

// solve starts from the hope that everything is uniform, and weakens that until nothing changes.
func (u *Uniformity) solve(f *ir.Func) *Uniformity {
	u.Order, u.divergent = u.Loops.Layout(), make([]bool, len(u.Loops.All))
	u.variations, u.flows = make([]Variation, f.NumValues()), make([]Flow, f.NumBlocks())
	for rank, b := range u.Order {
		u.flows[b.ID].Rank = rank
	}
	for u.changed = true; u.changed; {
		u.changed = false
		u.propagate()
	}
	return u
}

// StartsOnMultiple reports whether v is affine over the gang, and a multiple of the gang's lanes in the first.
func (u *Uniformity) StartsOnMultiple(v *ir.Value) bool {
	return u.Of(v).Kind == GangAffine && int(u.gangAlignment.Of(v)) >= bits.TrailingZeros(uint(u.Gang.Lanes()))
}

// Of is how v varies between lanes.
func (u *Uniformity) Of(v *ir.Value) Variation {
	if v.IsFloating() {
		return uniform
	}
	return u.variations[v.ID]
}

// IsUniform reports whether v is the same in all lanes.
func (u *Uniformity) IsUniform(v *ir.Value) bool { return u.Of(v) == uniform }

// AreUniform reports whether each of values is the same in all lanes.
func (u *Uniformity) AreUniform(values []*ir.Value) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return !u.IsUniform(v) })
}

// IsVarying reports whether nothing is known of how v differs between lanes.
func (u *Uniformity) IsVarying(v *ir.Value) bool { return u.Of(v).Kind == Varying }

// IsPartUniform reports whether v is the same in all the lanes of each part.
func (u *Uniformity) IsPartUniform(v *ir.Value) bool {
	return !u.IsVarying(v) && u.withinPart(u.Of(v).Stride) == ir.Stride{}
}

// PartAlignment is the number of low bits of v that are zero in the first lane of every part.
func (u *Uniformity) PartAlignment(v *ir.Value) uint8 { return u.partAlignment.Of(v) }

// IsCoherent reports whether a condition only compares affine values, so that neighbouring lanes seldom disagree.
func (u *Uniformity) IsCoherent(cond *ir.Value) bool { return u.isCoherent(cond, 4) }

func (u *Uniformity) isCoherent(v *ir.Value, depth int) bool {
	return !u.IsVarying(v) || depth > 0 && v.Type == ir.Bool && v.Effect() == ir.Pure && v.Op != ir.OpSelect &&
		u.isCoherent(v.Args[0], depth-1) && u.isCoherent(v.Args[len(v.Args)-1], depth-1)
}

// Flow is where the other lanes may be while b runs.
func (u *Uniformity) Flow(b *ir.Block) *Flow { return &u.flows[b.ID] }

// IsConvergent reports whether b is always reached by all lanes together, or by none.
func (u *Uniformity) IsConvergent(b *ir.Block) bool { return len(u.flows[b.ID].Pending) == 0 }

// IsDivergent reports whether lanes may leave a loop in different iterations.
func (u *Uniformity) IsDivergent(loop *ir.Loop) bool { return u.divergent[loop.Index] }

// IsUneven reports whether neighbouring lanes may run very different numbers of a loop's iterations.
func (u *Uniformity) IsUneven(loop *ir.Loop) bool {
	return u.IsDivergent(loop) && slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool {
		return u.Loops.Leaves(loop, b) && !u.IsCoherent(b.Cond)
	})
}
