package regalloc

import "cmp"

// place is a register, or from firstSlot on the memory of a variable.
type place int32

const firstSlot place = 64

func (m *mover) memoryOf(v Var) place { return firstSlot + place(cmp.Or(m.vars[v].home, v)) }

// move is one of a set that must seem to happen at once. v is the variable that arrives.
type move struct {
	to, from place
	v        Var
	done     bool
}

// mover makes the code on an edge.
type mover struct {
	*allocator
	// Variables as wide as any of their class. The slot of one breaks a cycle, and that of the other keeps a
	// register that is borrowed to copy between slots.
	spare, borrowed [classCount]Var

	moves   []move
	readers []int32 // for each place, the moves that have yet to read it
	writer  []int32 // for each place, one more than the number of the move that writes it
	busy    Set     // registers that hold something before or after
	lent    Set     // those among them that have been borrowed, and are still to be given back
}

func (m *mover) prepare(a *allocator) {
	m.allocator = a
	for c := range classCount {
		info := VarInfo{Class: c, Bytes: a.Files[c].Bytes}
		m.spare[c], m.borrowed[c] = a.NewVar(info), a.NewVar(info)
	}
	m.readers = make([]int32, int(firstSlot)+len(a.Vars))
	m.writer = make([]int32, len(m.readers))
}

func (m *mover) placeOf(v Var) place {
	if r := m.vars[v].reg; r != NoReg {
		return place(r)
	}
	return m.memoryOf(v)
}

// unsaved reports whether v is only in a register.
func (m *mover) unsaved(v Var) bool { return (m.occupied &^ m.saved).Has(m.vars[v].reg) }

// connect emits the code for the edge into block n from its predecessor number pred.
func (m *mover) connect(n int32, pred int) {
	b := &m.Blocks[n]
	m.restore(m.block(b.IR.Preds[pred]).exit)
	m.markLiveIn(b)
	m.busy = 0
	for _, h := range b.entry {
		m.busy |= 1 << h.reg
		source, info := h.v, &m.vars[h.v]
		if info.block == n && info.phi != 0 {
			source = b.Phis[info.phi-1].Args[pred]
		} else if !h.saved {
			info.mark = 0
		}
		if source != 0 {
			m.add(place(h.reg), m.placeOf(source), h.v)
		}
	}
	for s := m.occupied &^ m.saved; s != 0; s &= s - 1 {
		if v := m.holds[s.first()]; m.marked(v) {
			m.add(m.memoryOf(v), place(s.first()), v)
		}
	}
	for _, phi := range b.Phis {
		if arg := phi.Args[pred]; m.vars[phi.Def].defReg == NoReg && arg != 0 && (arg != phi.Def || m.unsaved(arg)) {
			m.add(m.memoryOf(phi.Def), m.placeOf(arg), phi.Def)
		}
	}
	m.flush()
}

func (m *mover) add(to, from place, v Var) {
	if to == from {
		return
	}
	m.moves = append(m.moves, move{to: to, from: from, v: v})
	m.readers[from]++
	m.writer[to] = int32(len(m.moves))
	if from < firstSlot {
		m.busy |= 1 << from
	}
}

// flush emits the moves in an order in which none overwrites what another has yet to read.
func (m *mover) flush() {
	for i := range m.moves {
		m.unwind(i)
	}
	for i := range m.moves {
		if !m.moves[i].done {
			m.breakCycle(i)
		}
	}
	m.giveBack(m.lent)
	for _, mv := range m.moves {
		m.writer[mv.to] = 0
	}
	m.moves = m.moves[:0]
}

// unwind emits move i if it is ready, and then each that this makes ready.
func (m *mover) unwind(i int) {
	for i >= 0 && !m.moves[i].done && m.readers[m.moves[i].to] == 0 {
		mv := &m.moves[i]
		m.copy(mv.to, mv.from, mv.v)
		mv.done = true
		m.readers[mv.from]--
		i = int(m.writer[mv.from]) - 1
	}
}

// breakCycle sets the source of move i aside, which lets the rest of its cycle go first.
func (m *mover) breakCycle(i int) {
	mv := &m.moves[i]
	spare, busy := m.spare[m.Vars[mv.v].Class], m.busy
	aside := m.memoryOf(spare)
	if free := m.regsFor(spare) &^ m.busy; free != 0 {
		aside = place(free.first())
		m.busy |= 1 << aside
	}
	m.copy(aside, mv.from, spare)
	next := int(m.writer[mv.from]) - 1
	m.readers[mv.from]--
	m.readers[aside]++
	mv.from = aside
	m.unwind(next)
	m.busy = busy
}

func (m *mover) copy(to, from place, v Var) {
	if from < firstSlot {
		m.giveBack(1 << from)
	}
	if to < firstSlot {
		m.Written, m.lent = m.Written|1<<to, m.lent&^(1<<to)
	}
	switch {
	case to < firstSlot && from < firstSlot:
		m.out.Move(Reg(to), Reg(from), v)
	case to < firstSlot:
		m.out.Load(Reg(to), Var(from-firstSlot), m.edgeSlot(from))
	case from < firstSlot:
		m.out.Store(Reg(from), Var(to-firstSlot), m.edgeSlot(to))
	case m.regsFor(v)&^m.busy != 0:
		through := place((m.regsFor(v) &^ m.busy).first())
		m.copy(through, from, v)
		m.copy(to, through, v)
	default:
		through := place(m.regsFor(v).first())
		if !m.lent.Has(Reg(through)) {
			m.copy(m.memoryOf(m.borrowed[m.Vars[v].Class]), through, v)
		}
		m.copy(through, from, v)
		m.copy(to, through, v)
		m.lent |= 1 << through
	}
}

// giveBack restores those of some registers that are lent.
func (m *mover) giveBack(regs Set) {
	for _, v := range m.borrowed {
		if r := m.lent & regs & m.regsFor(v); r != 0 {
			m.copy(place(r.first()), m.memoryOf(v), v)
		}
	}
}

func (m *mover) edgeSlot(p place) int32 {
	v := Var(p - firstSlot)
	m.vars[v].global = true
	return m.slotIfAny(v)
}
