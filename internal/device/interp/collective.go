package interp

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// finishCollectives carries out the earliest collective of each sub-group that has no work-item still running. It
// reports whether there was one.
func (g *group) finishCollectives() (found bool) {
	for i, s := range g.states {
		if s != gathering {
			continue
		}
		size := int(g.items[i].collective().value.Imm)
		first := i - i%size
		states := g.states[first:min(first+size, len(g.states))]
		if slices.Contains(states, ready) {
			continue
		}
		earliest := g.items[i].collective()
		for lane := range states {
			if states[lane] == gathering && g.items[first+lane].collective().rank < earliest.rank {
				earliest = g.items[first+lane].collective()
			}
		}
		g.finish(earliest, first, size)
		found = true
	}
	return found
}

// collective is the instruction at which a work-item is gathering.
func (w *item) collective() *instruction { return &w.block.instructions[w.next-1] }

// finish gives their results to the work-items of a sub-group that are at a collective. Any other counts as zeros.
func (g *group) finish(in *instruction, first, size int) {
	var present [32]*item
	var values [32]uint64
	var ballot uint64
	for lane := range min(size, len(g.items)-first) {
		if w := g.items[first+lane]; g.states[first+lane] == gathering && w.collective() == in {
			present[lane], g.states[first+lane] = w, ready
			if in.op != ir.OpSubGroupBarrier {
				values[lane] = w.registers[in.a]
				ballot |= values[lane] << lane
			}
		}
	}
	if in.op == ir.OpSubGroupPartition {
		var front, back []uint64
		for lane, w := range present[:size] {
			if w != nil && w.registers[in.b] != 0 {
				front = append(front, values[lane])
			} else {
				back = append(back, values[lane])
			}
		}
		copy(values[copy(values[:], front):], back)
	}
	for lane, w := range present {
		switch {
		case w == nil:
		case in.op == ir.OpSubGroupShuffle:
			w.registers[in.to] = values[w.registers[in.b]%uint64(size)]
		case in.op == ir.OpSubGroupBallot:
			w.registers[in.to] = ballot
		case in.op == ir.OpSubGroupPartition:
			w.registers[in.to] = values[lane]
		}
	}
}
