// Package isel is the part of instruction selection that is the same for every processor. It walks a function
// backwards, so that all of a value's users come before it, and a value that they absorbed is never made.
package isel

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// Selector is a processor's part. Its methods append to Walk.Instrs in the order that they run in.
type Selector interface {
	// Value appends the instructions for v, and returns the variable with its result.
	Value(v *ir.Value) regalloc.Var
	// Branch appends those that test the condition of b.
	Branch(b *ir.Block)
	// Copy appends an instruction that is tied to v and does nothing.
	Copy(v regalloc.Var) regalloc.Var
	// InfoFor describes the variable for a value.
	InfoFor(v *ir.Value) regalloc.VarInfo
	// SameRegister returns the value that v is a part or another view of, or nil.
	SameRegister(v *ir.Value) *ir.Value
	// Rematerialize returns the variable for v if v can be made anywhere, or else zero.
	Rematerialize(v *ir.Value) regalloc.Var
}

type valueInfo struct {
	v      regalloc.Var // zero until something needs it in a register
	uses   int32
	place  int32 // among all the function's values
	epoch  int32 // changes at each write and each block
	folded bool  // it is a read that is its user's memory operand
}

// Walk builds a regalloc.Program.
type Walk struct {
	regalloc.Program
	Current *ir.Value // that is being selected, or the condition of a branch
	Err     error

	selector Selector
	values   []valueInfo
	block    *ir.Block
	now      valueInfo // the place and epoch of Current
	// repeating is set while a value is worked out again for one of several users, when it must not read memory.
	repeating bool
}

// EstimateInstrs is a guess at the number of instructions for f.
func EstimateInstrs(f *ir.Func) int {
	n := 16
	for _, b := range f.Blocks {
		n += len(b.Values) + len(b.Values)/4 + 1
	}
	return n
}

// Function selects the instructions for f.
func (w *Walk) Function(f *ir.Func, selector Selector) {
	w.selector = selector
	w.SetBlocks(f)
	ends, room := w.countUses(f), EstimateInstrs(f)
	w.Instrs, w.Vars = make([]regalloc.Instr, 0, room), make([]regalloc.VarInfo, 1, 2*room)
	for n := range w.Blocks {
		w.phis(&w.Blocks[n])
	}
	for n := len(w.Blocks) - 1; n >= 0; n-- {
		w.selectBlock(&w.Blocks[n], ends[n])
	}
	slices.Reverse(w.Instrs)
	for n := range w.Blocks {
		b := &w.Blocks[n]
		b.Start, b.End = int32(len(w.Instrs))-b.Start, int32(len(w.Instrs))-b.End
	}
}

// countUses counts uses and numbers the values. It returns the place and epoch of each block's end.
func (w *Walk) countUses(f *ir.Func) []valueInfo {
	w.values = make([]valueInfo, f.NumValues())
	ends := make([]valueInfo, len(w.Blocks))
	var now valueInfo
	for n := range w.Blocks {
		b := w.Blocks[n].IR
		now.epoch++
		for _, v := range b.Values {
			w.values[v.ID].place, w.values[v.ID].epoch = now.place, now.epoch
			now.place++
			if v.Effect() == ir.Writes && v.Op != ir.OpPrefetch {
				now.epoch++
			}
			for _, arg := range v.Args {
				w.values[arg.ID].uses++
			}
		}
		if b.Kind == ir.Branch {
			w.values[b.Cond.ID].uses++
		}
		ends[n] = now
	}
	return ends
}

func (w *Walk) phis(b *regalloc.Block) {
	phis, preds := b.IR.Phis(), len(b.IR.Preds)
	if len(phis) == 0 {
		return
	}
	b.Phis = make([]regalloc.Phi, len(phis))
	args := make([]regalloc.Var, len(phis)*preds)
	for i, phi := range phis {
		b.Phis[i] = regalloc.Phi{Def: w.Use(phi), Args: args[i*preds:][:preds]}
		for k, arg := range phi.Args {
			// Stray bits would be neither true nor false.
			if arg.Op != ir.OpUndef || arg.Type == ir.Bool {
				b.Phis[i].Args[k] = w.Use(arg)
			}
		}
	}
}

func (w *Walk) selectBlock(b *regalloc.Block, end valueInfo) {
	b.End = int32(len(w.Instrs))
	w.block, w.Current, w.now = b.IR, b.IR.Cond, end
	if b.IR.Kind == ir.Branch {
		w.selector.Branch(b.IR)
		slices.Reverse(w.Instrs[b.End:])
	}
	for _, v := range slices.Backward(b.IR.Values[len(b.Phis):]) {
		info := w.values[v.ID]
		if info.folded ||
			v.Effect() != ir.Writes && (info.v == 0 || w.Vars[info.v].Rematerialized || w.selector.SameRegister(v) != nil) {
			continue
		}
		start := len(w.Instrs)
		w.Current, w.now = v, info
		if result := w.selector.Value(v); info.v != 0 {
			w.assignResult(result, info.v, start)
		}
		slices.Reverse(w.Instrs[start:])
	}
	b.Start = int32(len(w.Instrs))
}

// assignResult makes the instructions from start on leave their result in v.
func (w *Walk) assignResult(result, v regalloc.Var, start int) {
	if len(w.Instrs) == start || w.Instrs[len(w.Instrs)-1].Def != result {
		result = w.selector.Copy(result)
	}
	w.Instrs[len(w.Instrs)-1].Def = v
	if int(result) == len(w.Vars)-1 {
		w.Vars = w.Vars[:result]
	}
}

// Refuse records that v cannot be compiled, and returns a variable to go on with.
func (w *Walk) Refuse(v *ir.Value) regalloc.Var {
	w.Err = fmt.Errorf("cannot compile %v of type %v with %d lanes (v%d)", v.Op, v.Type, v.Lanes, v.ID)
	return w.NewVar(w.selector.InfoFor(v))
}

// Use returns the variable that holds v, which will now have to be worked out.
func (w *Walk) Use(v *ir.Value) regalloc.Var {
	info := &w.values[v.ID]
	if info.v == 0 {
		if whole := w.selector.SameRegister(v); whole != nil {
			info.v = w.Use(whole)
		} else if info.v = w.selector.Rematerialize(v); info.v == 0 {
			info.v = w.NewVar(w.selector.InfoFor(v))
		}
	}
	return info.v
}

// IsUsed reports whether anything uses the result of v.
func (w *Walk) IsUsed(v *ir.Value) bool { return w.values[v.ID].v != 0 }

// FoldRead says that a read becomes a memory operand of its user, and so needs no instruction.
func (w *Walk) FoldRead(read *ir.Value) { w.values[read.ID].folded = true }

// reach is how far a value may be moved to be folded into its user. Further, its operands would crowd the registers.
const reach = 32

func (w *Walk) isNear(v *ir.Value) bool {
	return v.Block == w.block && w.now.place-w.values[v.ID].place <= reach
}

// Foldable reports whether v may be computed by its user, here, and so nowhere else.
func (w *Walk) Foldable(v *ir.Value) bool {
	info := &w.values[v.ID]
	return info.uses == 1 && info.v == 0 && w.isNear(v) && !w.repeating
}

// Is reports whether v is a foldable op.
func (w *Walk) Is(v *ir.Value, op ir.Op) bool { return v.Op == op && w.Foldable(v) }

// UnchangedSince reports whether a read may be made here. A volatile one, which starts an epoch itself, goes only
// into the next value.
func (w *Walk) UnchangedSince(read *ir.Value) bool {
	info := &w.values[read.ID]
	if read.Flags&ir.Volatile != 0 {
		return info.epoch+1 == w.now.epoch && w.values[w.Current.ID].place == info.place+1 && w.now.place <= info.place+2
	}
	return info.epoch == w.now.epoch
}

// Test has test examine the scalar Bool v without its negations, and reports whether their number is odd.
// If near, test may work the value out again from its arguments, even though others use it.
func (w *Walk) Test(v *ir.Value, test func(inner *ir.Value, near bool)) (negated bool) {
	inner, negated := Strip(v, ir.OpNot)
	for ; ; v = v.Args[0] {
		w.repeating = w.repeating || !w.Foldable(v)
		if v == inner {
			break
		}
	}
	test(inner, w.isNear(inner))
	w.repeating = false
	return negated
}
