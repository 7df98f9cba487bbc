package loops

import (
	"slices"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/ir/build"
)

// SplitIndexSets splits the iterations of inner loops into the interior, where every lane is on, passes each test and
// meets no clamp, and the edges. The interior runs in a fast copy that has none of those. The loop may be the kernel's
// own, or the loop over the gangs of a row.
//
//	before:  for (x ...) { if x < w { out[x] = checked in[min(x+1, w-1)] } }
//	after:   n = the iterations before a lane reaches w-1 or the end of in;  repeat n times { out[x] = in[x+1] }
//	         ... then one iteration of the original loop, and again
//
// It takes a function of ir.StageGroup. opt.Tidy must follow if it reports a change.
func SplitIndexSets(f *ir.Func, p *plan.Plan, facts *analysis.Facts) bool {
	return !p.IsScalar() && eachInterior(f, p, facts, func(in *interior, copier *ir.Copier) bool {
		if !repays(in.recurrences.saving, analysis.BlocksCost(in.loop.Blocks)) {
			return false
		}
		in.insert(in.build(copier, in.predicates.safeIterations()).ends)
		return true
	})
}

// eachInterior finds the interior of each loop that may repay it, and hands it to version, which reports whether it
// made a copy. The result says whether f needs tidying, which it does even if all the guards were abandoned.
func eachInterior(f *ir.Func, p *plan.Plan, facts *analysis.Facts, version func(*interior, *ir.Copier) bool) bool {
	s := survey{p, facts, ir.FindLoops(f)}
	if !slices.ContainsFunc(s.nest.All, s.isPromising) {
		return false
	}
	s.nest = build.Normalize(f)
	build.CloseLoops(f, s.nest)
	u, copier, folder := analysis.GangUniformity(f, s.nest, p.Gang), ir.NewCopier(f, f), build.NewFolder(f.Entry())
	budget := maxCopiedCost
	for _, loop := range s.nest.All {
		cost := analysis.BlocksCost(loop.Blocks)
		if cost > budget || !s.isPromising(loop) || !u.Flow(loop.Header).Reached {
			continue
		}
		c := newFastCopy(folder, loop)
		guards := &predicates{fastCopy: c, gang: u.Gang}
		in := &interior{fastCopy: c, u: u, facts: facts, writers: analysis.FindWriters(loop.Blocks, facts),
			predicates: guards, recurrences: newRecurrences(guards, u)}
		if in.followHotPath() && version(in, copier) {
			budget -= cost
		}
	}
	return true
}

// interior finds the guards and edits for one loop's fast copy.
type interior struct {
	*fastCopy
	u           *analysis.Uniformity
	facts       *analysis.Facts
	writers     *analysis.Writers // in the loop
	predicates  *predicates
	recurrences *recurrences
}

func (in *interior) holds(b *ir.Block) bool { return in.u.Loops.Holds(in.loop, b) }

// followHotPath goes through the loop, and emits guards which test that each branch on ids and counters takes its
// likely side. It reports false if an iteration of the copy could still leave the loop, would never reach the latch,
// or if no guard limits the copy's iterations.
func (in *interior) followHotPath() bool {
	in.requireEveryLane(in.Bool(true))
	header := in.loop.Header
	// By block, the predecessors that lead to it in the copy. nil stands for the entry to the loop.
	entries := map[*ir.Block][]*ir.Block{header: {nil}}
	open := 1 // the edges to blocks that have not been visited
	for _, b := range in.loop.Blocks {
		from := entries[b]
		if from == nil {
			continue
		}
		open -= len(from)
		always := open == 0 // every iteration of the copy runs b
		for _, v := range b.Values {
			if v.Op == ir.OpPhi && len(from) == 1 && b != header {
				in.recurrences.onlyInput[v] = v.Args[b.PredIndex(from[0])]
			}
			in.visit(v, always)
		}
		for _, next := range in.hotSuccessors(b, always) {
			if !in.holds(next) {
				return false
			}
			entries[next], open = append(entries[next], b), open+1
		}
	}
	in.predicates.flush()
	return len(entries[header]) > 1 && len(in.predicates.headrooms) > 0
}

// visit takes the mask off an ir.OpEnable, or the check off an access, if guards can stand in for it.
func (in *interior) visit(v *ir.Value, always bool) {
	r := in.recurrences
	switch v.Op {
	case ir.OpEnable:
		if in.canAssume(v.Args[0], true) {
			in.assume(v.Args[0], true)
			r.save(savedByMask, v, remove)
		}
	case ir.OpLoad, ir.OpStore:
		offset := v.Args[0]
		r.simplifyTerms(offset, 8)
		if !r.of(offset).affine {
			return
		}
		if v.IsChecked() {
			in.predicates.order(ir.OpLtU, r.operand(offset), operand{first: opt.AccessLimit(in.Folder, v, in.facts)})
			r.save(savedByCheck, v, func(access *ir.Value) { access.Flags &^= ir.Checked })
		}
		if v.Op == ir.OpLoad && always && r.of(offset).isInvariant() && !in.writers.Synchronises() &&
			!in.writers.MayChange(v) {
			in.hoist(v)
		}
	}
}

// hoist makes a loop-invariant load once, among the guards, so that later guards can use its result. The guards before
// it have shown that the first iteration would make it.
func (in *interior) hoist(load *ir.Value) {
	r := in.recurrences
	offset := r.first(load.Args[0])
	in.predicates.flush()
	elements := in.Load(load.Mem, int(load.Count), offset, load.Access(), 0)
	for _, v := range load.Block.Values {
		if v.Op == ir.OpExtract && v.Args[0] == load {
			element := elements[v.Imm]
			r.firsts[v], r.known[v] = element, recurrence{analysis.Invariant, v.Type.IsInt()}
			in.edit(v, func(extract *ir.Value) { extract.ReplaceWith(element) })
		}
	}
}

// hotSuccessors settles b's branch if it can, and returns where the copy may go from b.
func (in *interior) hotSuccessors(b *ir.Block, always bool) []*ir.Block {
	if b.Kind != ir.Branch {
		return b.Succs
	}
	for _, side := range in.likelySides(b, always) {
		if !in.canAssume(b.Cond, side == 0) {
			continue
		}
		in.assume(b.Cond, side == 0)
		in.takeOnly(b, side)
		if other := b.Succs[1-side]; !in.u.IsUniform(b.Cond) && !other.Cold {
			in.recurrences.saving += savedByMask
		} else if in.holds(other) || other.Cold {
			in.recurrences.saving += savedByScalar
		}
		return b.Succs[side:][:1]
	}
	return b.Succs
}

// likelySides orders the sides of a branch that are worth assuming: the one that stays in the loop, the one that is not
// cold, or else the one with more work.
func (in *interior) likelySides(b *ir.Block, always bool) []int {
	if side := slices.IndexFunc(b.Succs, func(next *ir.Block) bool { return !in.holds(next) || next.Cold }); side >= 0 {
		return []int{1 - side}
	}
	if !always {
		return nil
	}
	var work [2]int
	for side, next := range b.Succs {
		for i, below := range in.loop.Blocks {
			if len(next.Preds) == 1 && in.u.Loops.Dominates(next, below) {
				work[side] += analysis.BlocksCost(in.loop.Blocks[i : i+1])
			}
		}
	}
	switch {
	case in.u.IsUniform(b.Cond) && min(work[0], work[1]) > plan.MaxUnskippedCost:
		return nil // The branch costs little, and either side may be the usual one.
	case work[0] < work[1]:
		return []int{1, 0}
	}
	return []int{0, 1}
}

// canAssume reports whether guards can show that cond is as wanted throughout the copy. Each of its terms must come
// from outside the loop, or compare an affine recurrence with an invariant.
func (in *interior) canAssume(cond *ir.Value, wanted bool) bool {
	can := cond.Op != ir.OpNever
	analysis.EachPart(cond, wanted, func(term *ir.Value, holds bool) {
		switch {
		case !in.holds(term.Block):
		case term.Op.Info().Class != ir.IntCompare:
			can = false
		default:
			x, y := in.recurrences.of(term.Args[0]), in.recurrences.of(term.Args[1])
			// A value that moves equals an invariant in one iteration at most.
			equates := term.Op == ir.OpEq && holds || term.Op == ir.OpNe && !holds
			can = can && x.affine && y.affine &&
				(x.isInvariant() && y.isInvariant() || (x.isInvariant() || y.isInvariant()) && !equates)
		}
	})
	return can
}

// assume emits guards which test that a condition is as wanted, and makes its terms constants in the copy. canAssume
// must have accepted it.
func (in *interior) assume(cond *ir.Value, wanted bool) {
	analysis.EachPart(cond, wanted, func(term *ir.Value, holds bool) {
		if !in.holds(term.Block) {
			in.requireEveryLane(in.Op(ir.OpEq, term, in.Bool(holds)))
			return
		}
		op, swap := term.Op, false
		if !holds {
			op, swap = op.Opposite()
		}
		x, y := in.recurrences.operand(term.Args[0]), in.recurrences.operand(term.Args[1])
		if swap {
			x, y = y, x
		}
		if op == ir.OpEq || op == ir.OpNe {
			in.predicates.equality(op, x, y)
		} else {
			in.predicates.order(op, x, y)
		}
		in.edit(term, func(copied *ir.Value) { copied.ReplaceWith(in.Bool(holds)) })
	})
}

// requireEveryLane emits a guard which tests that all the lanes of the gang are on, and that cond holds in each.
func (in *interior) requireEveryLane(cond *ir.Value) {
	if !in.u.Scalar {
		cond = in.Emit(ir.OpEvery, ir.Bool, cond)
	}
	in.require(cond)
}
