package regalloc

import "testing"

// tracker is a target whose registers and slots hold names.
type tracker struct {
	Emitter
	regs  [4]int
	slots map[int32]int
	count int
}

func (t *tracker) Move(to, from Reg, _ Var)       { t.regs[to], t.count = t.regs[from], t.count+1 }
func (t *tracker) Load(to Reg, _ Var, slot int32) { t.regs[to], t.count = t.slots[slot], t.count+1 }
func (t *tracker) Store(from Reg, _ Var, slot int32) {
	t.slots[slot], t.count = t.regs[from], t.count+1
}

// Each of three registers and three slots takes what was in any of the six, with and without a register to spare.
func TestEveryParallelMove(t *testing.T) {
	places := []place{0, 1, 2, firstSlot + 1, firstSlot + 2, firstSlot + 3}
	const n, arrangements = 6, 6 * 6 * 6 * 6 * 6 * 6
	for _, regs := range []Set{0b111, 0b1111} {
		out := &tracker{slots: map[int32]int{}}
		a := &allocator{Program: &Program{Vars: []VarInfo{{}, {Bytes: 8}, {Bytes: 8}, {Bytes: 8}}}, out: out}
		a.Files[Integer] = File{Regs: regs, Bytes: 8}
		m := &a.mover
		m.prepare(a)
		a.vars = make([]variable, len(a.Vars))
		a.listUses()
		for arrangement := range arrangements {
			var sources [n]int
			m.busy, out.count = 0b111, 0
			for i, digits := 0, arrangement; i < n; i, digits = i+1, digits/n {
				sources[i] = digits % n
				m.add(places[i], places[sources[i]], 1)
			}
			for i := range 3 {
				out.regs[i], out.slots[m.edgeSlot(places[3+i])] = i, 3+i
			}
			moves := len(m.moves)
			m.flush()
			var got [n]int
			for i := range 3 {
				got[i], got[3+i] = out.regs[i], out.slots[m.edgeSlot(places[3+i])]
			}
			if got != sources {
				t.Fatalf("with registers %b, the places hold %v, want %v", regs, got, sources)
			}
			if sources[3] == 3 && sources[4] == 4 && sources[5] == 5 && out.count > moves+1 {
				t.Fatalf("%v took %d instructions", sources, out.count)
			}
		}
	}
}
