package regalloc

import (
	"cmp"
	"math/bits"
)

type allocator struct {
	*Program
	out   Emitter
	vars  []variable
	uses  []use
	live  []liveNode
	stamp int32

	current  *Block
	position int32
	loops    []loop
	holds    [64]Var
	occupied Set
	saved    Set // registers whose variables could be loaded again
	locked   Set // registers that the current instruction needs
	at       Assignment

	holdings   []holding // backs the blocks' entries and exits
	candidates []candidate
	stackBytes int32
	freeSlots  [7][]int32 // by the logarithm of their size
	mover      mover
}

// Run allocates p and emits it. It returns the fragments of code in the order to lay them out in.
func Run(p *Program, out Emitter) []Fragment {
	a := &allocator{Program: p, out: out, stackBytes: int32(p.Reserved)}
	a.mover.prepare(a)
	a.vars = make([]variable, len(p.Vars))
	a.listUses()
	a.findLiveIns()
	for n := len(p.Blocks) - 1; n >= 0; n-- {
		a.scan(&p.Blocks[n])
	}
	fragments := make([]Fragment, len(p.Blocks), 2*len(p.Blocks)+2)
	for n := range p.Blocks {
		b := &p.Blocks[n]
		a.enter(int32(n))
		fragments[n] = Fragment{Start: out.Position(), Block: b.IR}
		for i := b.Start; i < b.End; i++ {
			a.position = 2*i + 1
			a.allocate(&p.Instrs[i])
		}
		fragments[n].End = out.Position()
		b.exit = a.snapshot()
	}
	return a.layOut(fragments)
}

func (a *allocator) allocate(in *Instr) {
	at := &a.at
	a.locked = in.Clobbers
	a.Written |= in.Clobbers
	for busy := a.locked & a.occupied; busy != 0; busy &= busy - 1 {
		a.vacate(busy.first())
	}
	var missing uint8
	for k, v := range &in.Uses {
		at.Uses[k] = NoReg
		if v == 0 {
			continue
		}
		if r := a.vars[v].reg; r != NoReg {
			at.Uses[k] = r
			a.locked |= 1 << r
		} else {
			missing |= 1 << k
		}
	}
	at.Def, at.Tied, at.Memory = NoReg, -1, -1
	if missing != 0 {
		a.fetch(in, missing)
	}
	if in.Temps != [classCount]uint8{} {
		a.takeTemps(in)
	}
	switch {
	case in.Tie != 0:
		a.tie(in, missing)
	case in.Early && in.Def != 0:
		at.Def = a.take(in.Def)
	}
	for k, v := range &in.Uses {
		if v != 0 && a.vars[v].reg != NoReg && a.dies(in, k) {
			a.release(a.vars[v].reg)
		}
	}
	if in.Def != 0 && at.Def == NoReg {
		a.locked = 0
		at.Def = a.take(in.Def)
	}
	a.out.Instr(in, at)
	for last := in.last; last != 0; last &= last - 1 {
		a.recycleSlot(in.Uses[bits.TrailingZeros8(last)])
	}
	if in.Def != 0 && !in.unused {
		a.define(at.Def, in.Def)
		if !a.vars[in.Def].tracked {
			a.out.Store(at.Def, in.Def, a.slot(in.Def))
			a.saved |= 1 << at.Def
		}
	}
}

// fetch loads the uses that are in no register, except for one that can stay in memory.
func (a *allocator) fetch(in *Instr, missing uint8) {
	at := &a.at
	for k := MaxUses - 1; k >= 0; k-- {
		if (missing&in.Memory)>>k&1 != 0 && in.Tie != 1<<k && in.reads(in.Uses[k]) == 1 && !a.worthLoading(in.Uses[k]) {
			at.Memory, at.Slot = int8(k), a.slotIfAny(in.Uses[k])
			missing &^= 1 << k
			break
		}
	}
	for ; missing != 0; missing &= missing - 1 {
		k := bits.TrailingZeros8(missing)
		v := in.Uses[k]
		if a.vars[v].reg == NoReg {
			like := v
			if in.Tie == 1<<k {
				like = in.Def
			}
			r := a.take(like)
			a.out.Load(r, v, a.slotIfAny(v))
			a.hold(r, v, true)
		}
		at.Uses[k] = a.vars[v].reg
	}
}

func (in *Instr) reads(v Var) int {
	n := 0
	for _, u := range &in.Uses {
		if u == v {
			n++
		}
	}
	return n
}

// soon is a distance, in positions, within which it pays to keep what could be loaded again.
const soon = 2 * 48

func (a *allocator) worthLoading(v Var) bool {
	return a.nextUse(v) < min(a.position+soon, 2*a.current.End) && a.free(v).count() > 3
}

// dies reports whether use k's register is free once the instruction has read it.
func (a *allocator) dies(in *Instr, k int) bool {
	v := in.Uses[k]
	if a.vars[v].tracked {
		return in.last>>k&1 != 0
	}
	return !a.current.cold && a.nextUse(v)-a.position > soon && !a.resident(a.vars[v].reg)
}

func (a *allocator) takeTemps(in *Instr) {
	n := 0
	for class, count := range in.Temps {
		for range count {
			a.at.Temps[n] = a.take(a.mover.spare[class])
			n++
		}
	}
}

// tie puts one of the uses in a register that may be overwritten.
func (a *allocator) tie(in *Instr, loaded uint8) {
	const (
		copied = iota
		reloadable
		dead
		hinted
	)
	at, best := &a.at, -1
	for k := range MaxUses {
		if in.Tie>>k&1 == 0 || at.Uses[k] == NoReg {
			continue
		}
		score := copied
		if a.dies(in, k) {
			score = dead
			if in.Tie != 1<<k && a.hint(in.Def, 1<<at.Uses[k]) != NoReg {
				score = hinted
			}
		} else if loaded>>k&1 != 0 {
			score = reloadable
		}
		if score > best {
			best, at.Tied = score, int8(k)
		}
	}
	from := at.Uses[at.Tied]
	if best != copied {
		at.Def = from
		a.release(from)
		return
	}
	at.Def = a.take(in.Def)
	a.out.Move(at.Def, from, in.Uses[at.Tied])
	at.Uses[at.Tied] = at.Def
}

func (a *allocator) regsFor(v Var) Set { return a.Files[a.Vars[v].Class].Regs }

func (a *allocator) free(v Var) Set { return a.regsFor(v) &^ a.occupied &^ a.locked }

// take locks an empty register that suits v, evicting if it must.
func (a *allocator) take(v Var) Reg {
	r := a.pick(v)
	if r == NoReg {
		r = a.victim(a.regsFor(v) &^ a.locked)
		a.evict(r)
	}
	a.locked |= 1 << r
	a.Written |= 1 << r
	return r
}

// pick returns the free register that suits v best, or NoReg.
func (a *allocator) pick(v Var) Reg {
	free := a.free(v)
	if free == 0 {
		return NoReg
	}
	if r := a.hint(v, free); r != NoReg {
		return r
	}
	if len(a.loops) > 0 {
		if unclaimed := free &^ a.loops[len(a.loops)-1].claimed; unclaimed != 0 {
			free = unclaimed
		}
	}
	return free.first()
}

// hint returns a register among these in which v would reach a phi without a move, or NoReg.
func (a *allocator) hint(v Var, among Set) Reg {
	const reach = 4
	phi := a.vars[v].feeds
	for step := 0; phi != 0 && step < reach; step++ {
		info := &a.vars[phi]
		if info.defReg != NoReg {
			if among.Has(info.defReg) {
				return info.defReg
			}
			break
		}
		args := a.Blocks[info.block].Phis[info.phi-1].Args
		for _, arg := range args[:min(len(args), reach)] {
			if r := a.vars[arg].defReg; among.Has(r) {
				return r
			}
		}
		phi = info.feeds
	}
	return NoReg
}

func (a *allocator) victim(among Set) Reg {
	best, furthest := NoReg, int64(-1)
	for ; among != 0; among &= among - 1 {
		r := among.first()
		distance := a.distance(r)
		if a.saved.Has(r) {
			distance += distance / 2
		}
		if distance > furthest {
			best, furthest = r, distance
		}
	}
	return best
}

// distance says how long it will be until register r is read. Leaving a loop counts as very long.
func (a *allocator) distance(r Reg) int64 {
	const loopExit = 1 << 24
	v := a.holds[r]
	next, exits := a.nextUse(v), int64(0)
	for i := len(a.loops) - 1; i >= 0 && next > a.loops[i].end; i-- {
		if l := &a.loops[i]; l.residents[r] == v {
			return exits + int64(l.end-a.position) + int64(l.firstUse[r]-l.start)
		}
		exits += loopExit
	}
	return exits + int64(next-a.position)
}

func (a *allocator) evict(r Reg) {
	if v := a.holds[r]; !a.saved.Has(r) {
		a.out.Store(r, v, a.slot(v))
	}
	a.release(r)
}

// vacate empties r, by a move if there is room.
func (a *allocator) vacate(r Reg) {
	v, saved := a.holds[r], a.saved.Has(r)
	to := a.pick(v)
	if to == NoReg {
		a.evict(r)
		return
	}
	a.out.Move(to, r, v)
	a.release(r)
	a.hold(to, v, saved)
}

func (a *allocator) hold(r Reg, v Var, saved bool) {
	a.holds[r], a.vars[v].reg = v, r
	a.occupied |= 1 << r
	a.Written |= 1 << r
	if saved {
		a.saved |= 1 << r
	}
}

func (a *allocator) define(r Reg, v Var) {
	a.hold(r, v, false)
	a.vars[v].defReg = r
}

func (a *allocator) release(r Reg) {
	a.vars[a.holds[r]].reg, a.holds[r] = NoReg, 0
	a.occupied &^= 1 << r
	a.saved &^= 1 << r
}

// slot returns v's place on the stack. Variables that live within one block share a few.
func (a *allocator) slot(v Var) int32 {
	const line = 64
	v = cmp.Or(a.vars[v].home, v)
	info := &a.vars[v]
	if info.slot >= 0 {
		return info.slot
	}
	size := a.Vars[v].Bytes
	free := &a.freeSlots[bits.TrailingZeros8(size)]
	if info.global { // it may be live in any block, so it shares with nothing
		info.slot = (a.stackBytes + int32(size) - 1) &^ (int32(size) - 1)
		a.stackBytes = info.slot + int32(size)
		return info.slot
	}
	if len(*free) == 0 {
		start := (a.stackBytes + line - 1) &^ (line - 1)
		a.stackBytes = start + line
		for at := a.stackBytes - int32(size); at >= start; at -= int32(size) {
			*free = append(*free, at)
		}
	}
	info.slot, *free = (*free)[len(*free)-1], (*free)[:len(*free)-1]
	return info.slot
}

func (a *allocator) recycleSlot(v Var) {
	if info := &a.vars[v]; info.slot >= 0 && !info.global {
		free := &a.freeSlots[bits.TrailingZeros8(a.Vars[v].Bytes)]
		*free = append(*free, info.slot)
	}
}

// slotIfAny returns the slot of v, or -1 if v is rematerialised. A load may be the first to ask, since the store may be
// on an edge, whose code is made later.
func (a *allocator) slotIfAny(v Var) int32 {
	if a.vars[v].block < 0 {
		return -1
	}
	return a.slot(v)
}
