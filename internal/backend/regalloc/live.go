package regalloc

import (
	"cmp"
	"math"
	"slices"
)

// variable is what is known of a Var.
type variable struct {
	block     int32 // that defines it; -1 if it is rematerialised
	next, end int32 // its uses that are still to come, in allocator.uses
	slot      int32 // -1 until it needs one
	mark      int32 // a stamp, for sets
	feeds     Var   // a phi whose register it would best have
	home      Var   // a loop's phi whose slot it shares, or zero
	phi       int32 // one more than its place among its block's phis, or zero
	reg       Reg
	defReg    Reg  // the register that it was defined in
	tracked   bool // where it is live is known; if not, it can be loaded anywhere
	global    bool // it is live on some edge
	isHome    bool
}

// use is a place where a variable is read. Instruction i is at 2i+1, and a phi's argument is read at the even
// position that ends the predecessor.
type use struct{ position, block int32 }

const never = math.MaxInt32

// liveNode is a member of a list of variables. Node zero ends each list.
type liveNode struct {
	v    Var
	next int32
}

// outgoing calls visit for each argument that b gives to a phi.
func (a *allocator) outgoing(b *Block, visit func(arg Var, phi Var, to *Block)) {
	for _, succ := range b.IR.Succs {
		if to := a.block(succ); len(to.Phis) > 0 {
			i := succ.PredIndex(b.IR)
			for _, phi := range to.Phis {
				if phi.Args[i] != 0 {
					visit(phi.Args[i], phi.Def, to)
				}
			}
		}
	}
}

// listUses finds each variable's definition, and its uses in rising order.
func (a *allocator) listUses() {
	for n := range a.Blocks {
		b := &a.Blocks[n]
		for i, phi := range b.Phis {
			v := &a.vars[phi.Def]
			v.block, v.phi, v.global = int32(n), int32(i+1), true
		}
		for i := b.Start; i < b.End; i++ {
			in := &a.Instrs[i]
			a.vars[in.Def].block = int32(n)
			for _, v := range &in.Uses {
				if v != 0 {
					a.vars[v].end++
				}
			}
		}
		a.outgoing(b, func(arg, _ Var, _ *Block) { a.vars[arg].end++ })
	}
	total := int32(0)
	for i := range a.vars {
		v := &a.vars[i]
		v.next, v.end, total = total, total, total+v.end
		v.slot, v.reg, v.defReg = -1, NoReg, NoReg
		if a.Vars[i].Rematerialized {
			v.block = -1
		}
	}
	a.uses = make([]use, total)
	add := func(v Var, position, block int32) {
		a.uses[a.vars[v].end] = use{position, block}
		a.vars[v].end++
	}
	for n := range a.Blocks {
		b := &a.Blocks[n]
		for i := b.Start; i < b.End; i++ {
			for _, v := range &a.Instrs[i].Uses {
				if v != 0 {
					add(v, 2*i+1, int32(n))
				}
			}
		}
		a.outgoing(b, func(arg, _ Var, _ *Block) {
			a.vars[arg].global = true
			add(arg, 2*b.End, int32(n))
		})
	}
}

// findLiveIns lists the variables that are live into each block. Its own phis are not among them.
func (a *allocator) findLiveIns() {
	const atLeast, perInstr, shortLife = 1 << 15, 4, 4
	budget := cmp.Or(a.LiveBudget, atLeast+perInstr*len(a.Instrs))
	a.live = make([]liveNode, 1, 16*len(a.Blocks))
	var reached []int32
	for i := range a.vars {
		v, before := &a.vars[i], len(a.live)
		if v.block < 0 {
			continue
		}
		limit := max(budget-before, shortLife)
		reached = a.walkBack(Var(i), reached[:0], limit)
		v.global, v.tracked = v.global || len(reached) > 0, len(reached) <= limit
		if !v.tracked {
			for _, n := range reached {
				a.Blocks[n].liveIn = a.live[a.Blocks[n].liveIn].next
			}
			a.live, budget = a.live[:before], 0
		}
	}
}

// walkBack makes v live into the blocks between its definition and its uses, and lists them. It gives up past limit.
func (a *allocator) walkBack(v Var, reached []int32, limit int) []int32 {
	info := &a.vars[v]
	reach := func(n int32) {
		if b := &a.Blocks[n]; n != info.block && (b.liveIn == 0 || a.live[b.liveIn].v != v) {
			a.live = append(a.live, liveNode{v, b.liveIn})
			b.liveIn, reached = int32(len(a.live)-1), append(reached, n)
		}
	}
	for _, u := range a.uses[info.next:info.end] {
		reach(u.block)
	}
	for i := 0; i < len(reached) && len(reached) <= limit; i++ {
		for _, pred := range a.Blocks[reached[i]].IR.Preds {
			reach(a.number[pred.ID])
		}
	}
	return reached
}

// markLiveIn makes the marked variables those that are live into b.
func (a *allocator) markLiveIn(b *Block) {
	a.stamp++
	for n := b.liveIn; n != 0; n = a.live[n].next {
		a.vars[a.live[n].v].mark = a.stamp
	}
}

func (a *allocator) marked(v Var) bool { return a.vars[v].mark == a.stamp }

// scan goes backwards through b to find where variables die, which phis they feed, and the most that are live.
func (a *allocator) scan(b *Block) {
	var live [classCount]int32
	a.stamp++
	markLive := func(v Var) bool {
		if a.marked(v) || !a.vars[v].tracked {
			return false
		}
		a.vars[v].mark = a.stamp
		live[a.Vars[v].Class]++
		return true
	}
	for _, succ := range b.IR.Succs {
		for n := a.block(succ).liveIn; n != 0; n = a.live[n].next {
			markLive(a.live[n].v)
		}
	}
	a.outgoing(b, func(arg, phi Var, to *Block) {
		markLive(arg)
		v := &a.vars[arg]
		if !v.tracked || arg == phi {
			return
		}
		// A loop's phi matters most, and then the nearest.
		if v.feeds == 0 || !b.cold && (to.loopEnd != 0 || a.vars[v.feeds].block > a.vars[phi].block) {
			v.feeds = phi
		}
	})
	b.pressure = live
	for i := b.End - 1; i >= b.Start; i-- {
		in := &a.Instrs[i]
		var extra [classCount]int32
		if in.Def != 0 && a.vars[in.Def].tracked {
			class := a.Vars[in.Def].Class
			if in.unused = !a.marked(in.Def); !in.unused {
				live[class]--
			}
			if in.Early {
				extra[class]++
			}
			a.shareSlot(in.Def)
		}
		for k, v := range &in.Uses {
			if v != 0 && markLive(v) {
				in.last |= 1 << k
				if in.Tie>>k&1 != 0 && in.Tie&in.last == 1<<k {
					a.vars[v].feeds = a.vars[in.Def].feeds
				}
			}
		}
		for c := range classCount {
			extra[c] += int32((in.Clobbers & a.Files[c].Regs).count())
			b.pressure[c] = max(b.pressure[c], live[c]+extra[c]+int32(in.Temps[c]))
		}
	}
	for i := 0; i < len(b.Phis) && b.loopEnd == 0; i++ {
		a.shareSlot(b.Phis[i].Def)
	}
}

// shareSlot lets a variable that a loop passes to its next iteration be spilled straight to the phi's slot, if the phi
// is dead where the variable is defined. The marked variables are those live there.
func (a *allocator) shareSlot(v Var) {
	info := &a.vars[v]
	phi := &a.vars[info.feeds]
	header := &a.Blocks[phi.block]
	if info.feeds != 0 && phi.block <= info.block && info.block < header.loopEnd && phi.tracked && !phi.isHome &&
		!a.marked(info.feeds) && slices.Contains(header.Phis[phi.phi-1].Args, v) && a.Vars[v] == a.Vars[info.feeds] &&
		len(header.IR.Preds) == 2 {
		info.home, phi.isHome = info.feeds, true
	}
}

// nextUse is the position of v's first use after the current one.
func (a *allocator) nextUse(v Var) int32 {
	info := &a.vars[v]
	for ; info.next < info.end; info.next++ {
		if position := a.uses[info.next].position; position > a.position {
			return position
		}
	}
	return never
}
