package regalloc

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// holding is a variable in a register, at the start or end of a block.
type holding struct {
	v     Var
	reg   Reg
	saved bool
}

// loop is a loop that the current block is in.
type loop struct {
	endBlock   int32
	start, end int32   // positions
	claimed    Set     // the registers that must be filled again by the next iteration
	residents  [64]Var // the invariants that it uses and keeps in registers
	firstUse   [64]int32
}

// candidate is an invariant that a loop uses.
type candidate struct {
	v        Var
	firstUse int32
	weight   int64
}

func (a *allocator) snapshot() []holding {
	if n := a.occupied.count(); cap(a.holdings)-len(a.holdings) < n {
		a.holdings = make([]holding, 0, max(n, min(16*len(a.Blocks), 1024)))
	}
	start := len(a.holdings)
	for s := a.occupied; s != 0; s &= s - 1 {
		r := s.first()
		a.holdings = append(a.holdings, holding{a.holds[r], r, a.saved.Has(r)})
	}
	return a.holdings[start:]
}

func (a *allocator) restore(state []holding) {
	for a.occupied != 0 {
		a.release(a.occupied.first())
	}
	for _, h := range state {
		a.hold(h.reg, h.v, h.saved)
	}
}

func (a *allocator) resident(r Reg) bool {
	for i := range a.loops {
		if a.loops[i].residents[r] == a.holds[r] {
			return true
		}
	}
	return false
}

// joins reports whether the edges into b may need code.
func (b *Block) joins() bool { return len(b.IR.Preds) > 1 || len(b.Phis) > 0 }

// enter decides what is in the registers at the start of block n.
func (a *allocator) enter(n int32) {
	b := &a.Blocks[n]
	a.current, a.position, a.locked = b, 2*b.Start, 0
	for len(a.loops) > 0 && a.loops[len(a.loops)-1].endBlock <= n {
		a.loops = a.loops[:len(a.loops)-1]
	}
	if n == 0 {
		return
	}
	from, competing := a.primaryPred(n)
	if a.number[b.IR.Preds[from].ID] != n-1 {
		a.restore(a.block(b.IR.Preds[from]).exit)
	}
	argRegs := make([]Reg, 0, 64)
	for _, phi := range b.Phis {
		argRegs = append(argRegs, a.vars[phi.Args[from]].reg)
	}
	a.markLiveIn(b)
	for s := a.occupied; s != 0; s &= s - 1 {
		r := s.first()
		if v := a.holds[r]; a.vars[v].tracked && !a.marked(v) || !a.vars[v].tracked && competing && !a.resident(r) {
			a.release(r)
		}
	}
	if b.loopEnd != 0 {
		a.enterLoop(n, argRegs)
	} else {
		if competing {
			a.reconcile(n)
		}
		a.placePhis(b, argRegs)
	}
	if b.joins() {
		b.entry = a.snapshot()
	}
}

// primaryPred chooses the predecessor that block n takes its registers from. It is the first that leads nowhere
// else, since that is the body of an if or the likelier arm. competing says that others are as hot.
func (a *allocator) primaryPred(n int32) (index int, competing bool) {
	b := &a.Blocks[n]
	best, ties := int32(-1), 0
	for i, pred := range b.IR.Preds {
		number := a.number[pred.ID]
		if number >= n {
			continue
		}
		score := int32(len(a.Blocks)) - number
		if pred.Kind == ir.Jump {
			score += int32(len(a.Blocks))
		}
		ties++
		if score > best {
			best, index = score, i
		}
	}
	return index, ties > 1 && !b.cold
}

// reconcile keeps block n from demanding a store or load of one hot predecessor because another happened to make it.
func (a *allocator) reconcile(n int32) {
	var unsaved, absent Set
	for _, pred := range a.Blocks[n].IR.Preds {
		if a.number[pred.ID] >= n {
			continue
		}
		var present Set
		for _, h := range a.block(pred).exit {
			r := a.vars[h.v].reg
			present |= 1 << r
			if !h.saved {
				unsaved |= 1 << r
			}
		}
		absent |= ^present
	}
	a.saved &^= unsaved
	for s := a.saved & absent; s != 0; s &= s - 1 {
		if !a.resident(s.first()) {
			a.release(s.first())
		}
	}
}

// placePhis gives registers to b's phis while they last. The others are in their slots.
func (a *allocator) placePhis(b *Block, argRegs []Reg) {
	unplaced := func(phi Phi) bool { return a.vars[phi.Def].reg == NoReg && a.vars[phi.Def].tracked }
	for _, phi := range b.Phis {
		if r := a.hint(phi.Def, a.free(phi.Def)); r != NoReg && b.loopEnd == 0 && unplaced(phi) {
			a.define(r, phi.Def)
		}
	}
	for i, phi := range b.Phis {
		if unplaced(phi) && a.free(phi.Def).Has(argRegs[i]) {
			a.define(argRegs[i], phi.Def)
		}
	}
	for _, phi := range b.Phis {
		if unplaced(phi) {
			if r := a.pick(phi.Def); r != NoReg {
				a.define(r, phi.Def)
			}
		}
	}
}

// enterLoop shares out the registers that a loop's own variables leave: first to the invariants that it uses most,
// then to those that only pass through it.
func (a *allocator) enterLoop(n int32, argRegs []Reg) {
	b := &a.Blocks[n]
	spare, crowded := a.spareRegisters(n)
	chosen := a.chooseResidents(n, &spare, &crowded)
	a.stamp++
	for _, c := range chosen {
		a.vars[c.v].mark = a.stamp
	}
	for s := a.occupied; s != 0; s &= s - 1 {
		r := s.first()
		v := a.holds[r]
		if class := a.Vars[v].Class; a.marked(v) {
			continue
		} else if spare[class] > 0 && (a.vars[v].tracked || a.resident(r)) {
			spare[class]--
		} else {
			a.release(r)
		}
	}
	a.placePhis(b, argRegs)
	l := loop{endBlock: b.loopEnd, start: 2 * b.Start, end: 2 * a.Blocks[b.loopEnd-1].End}
	for _, c := range chosen {
		r := a.vars[c.v].reg
		if r == NoReg {
			if r = a.pick(c.v); r == NoReg {
				continue
			}
			a.hold(r, c.v, true)
		}
		l.residents[r], l.firstUse[r] = c.v, c.firstUse
	}
	for s := a.occupied; s != 0; s &= s - 1 {
		// An invariant that may be evicted is stored once, before the loop.
		if v := a.holds[s.first()]; crowded[a.Vars[v].Class] && a.vars[v].block != n {
			a.saved |= 1 << s.first()
		}
	}
	l.claimed = a.occupied
	a.loops = append(a.loops, l)
}

// spareRegisters counts those that the variables defined in the loop at block n never need.
func (a *allocator) spareRegisters(n int32) (spare [classCount]int32, crowded [classCount]bool) {
	b := &a.Blocks[n]
	var invariants [classCount]int32
	for i := b.liveIn; i != 0; i = a.live[i].next {
		invariants[a.Vars[a.live[i].v].Class]++
	}
	for c := range classCount {
		most := invariants[c]
		for i := n; i < b.loopEnd; i++ {
			most = max(most, a.Blocks[i].pressure[c])
		}
		regs := int32(a.Files[c].Regs.count())
		spare[c], crowded[c] = regs-(most-invariants[c]), most >= regs
	}
	return spare, crowded
}

func (a *allocator) chooseResidents(n int32, spare *[classCount]int32, crowded *[classCount]bool) []candidate {
	all := a.invariantsUsed(n)
	slices.SortFunc(all, func(x, y candidate) int {
		return cmp.Or(cmp.Compare(y.weight, x.weight), cmp.Compare(x.v, y.v))
	})
	var wanted [classCount]int32
	for _, c := range all {
		wanted[a.Vars[c.v].Class]++
	}
	for c := range classCount {
		if wanted[c] > spare[c] {
			spare[c]-- // for the others to be loaded into
			crowded[c] = true
		}
	}
	chosen := all[:0]
	for _, c := range all {
		if class := a.Vars[c.v].Class; spare[class] > 0 {
			spare[class]--
			chosen = append(chosen, c)
		}
	}
	return chosen
}

// invariantsUsed weighs the variables that the loop at block n reads and does not define.
func (a *allocator) invariantsUsed(n int32) []candidate {
	header := &a.Blocks[n]
	list := a.candidates[:0]
	first := a.stamp + 1 // a variable's mark is this plus its place in the list
	for i := n; i < header.loopEnd; i++ {
		b := &a.Blocks[i]
		weight := int64(1) << (3 * min(b.depth-header.depth, 10))
		for j := b.Start; j < b.End; j++ {
			in := &a.Instrs[j]
			for k, v := range &in.Uses {
				if v == 0 || a.vars[v].block >= n {
					continue
				}
				info := &a.vars[v]
				if info.mark < first {
					info.mark = first + int32(len(list))
					list = append(list, candidate{v: v, firstUse: 2*j + 1})
				}
				// A memory operand costs less than a load of its own.
				list[info.mark-first].weight += weight * int64(3-2*(in.Memory>>k&1))
			}
		}
	}
	a.stamp += int32(len(list))
	a.candidates = list
	return list
}
