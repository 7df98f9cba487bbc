package simt

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// demoteToSlots is build.DemoteAll for code that is about to be entered at resume points, each of which has one
// predecessor. The values that are live at those share a few variables, the slots. With one each, all would be carried
// through all points, and the code would grow with the square of their number.
func demoteToSlots(f *ir.Func, resumes []*ir.Block) {
	first := len(f.Vars)
	build.DemoteAll(f)
	live := liveVariables(f, first)
	slots := map[ir.Type][]int{}
	for _, resume := range resumes {
		before, after, rest := ir.NewBuilder(resume.Preds[0]), ir.NewBuilder(resume), resume.Values
		resume.Values = nil
		taken := map[ir.Type]int{}
		for _, variable := range live[resume.ID] {
			t := f.Vars[variable].Type
			if taken[t] == len(slots[t]) {
				slots[t] = append(slots[t], f.NewVar("", t))
			}
			slot := slots[t][taken[t]]
			taken[t]++
			before.Set(slot, before.Get(variable))
			after.Set(variable, after.Get(slot))
		}
		resume.Values = append(resume.Values, rest...)
	}
}

// liveVariables lists for each block, in order, the variables from first on that are live at its start.
func liveVariables(f *ir.Func, first int) [][]int {
	type place struct {
		block    *ir.Block
		variable int
	}
	sets, readFirst := map[place]bool{}, make([][]*ir.Block, len(f.Vars))
	for v := range ir.Values(f.Blocks) {
		if at := (place{v.Block, int(v.Imm)}); v.Op == ir.OpVarSet {
			sets[at] = true
		} else if v.Op == ir.OpVarGet && !sets[at] {
			readFirst[v.Imm] = append(readFirst[v.Imm], v.Block)
		}
	}
	live := make([][]int, f.NumBlocks())
	for variable := first; variable < len(f.Vars); variable++ {
		for work := readFirst[variable]; len(work) > 0; work = work[1:] {
			b := work[0]
			if _, known := slices.BinarySearch(live[b.ID], variable); known {
				continue
			}
			live[b.ID] = append(live[b.ID], variable)
			for _, pred := range b.Preds {
				if !sets[place{pred, variable}] {
					work = append(work, pred)
				}
			}
		}
	}
	return live
}
