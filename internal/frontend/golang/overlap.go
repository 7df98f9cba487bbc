package golang

import (
	"fmt"
	"sync"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/frontend/golang/taint"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
)

// CertainRace finds a write through one slice that another work-item is sure to meet through a second one. The launch's
// values must still hold their Go addresses.
func (k *Kernel) CertainRace(l *launch.Launch) []check.Finding {
	if k.strided == nil {
		return nil
	}
	inputs := func(in ir.Input) int64 { return int64(l.Input(k.Kernel, in)) }
	accesses, first := k.strided(), int64(l.Offset[0])
	for i := range accesses {
		for j := 0; accesses[i].Op == ir.OpStore && j < len(accesses); j++ {
			write, other := &accesses[i], &accesses[j]
			own, others, meet := write.Meets(other, first, first+int64(l.Global[0])-1, inputs)
			if !meet || write.Start == other.Start {
				continue
			}
			written, used := k.slotAt(write.Start), k.slotAt(other.Start)
			return []check.Finding{{
				Kind: check.DataRace, Pos: write.Pos, Count: 1, WorkItem: [3]uint64{uint64(own), l.Offset[1], l.Offset[2]},
				Message: fmt.Sprintf("%s and %s overlap, so work-item %d would write through %s what work-item %d uses through %s",
					written, used, own, written, others, used),
				Notes: []string{"the launch was not made: work-items run in no order, so give it a copy of one of them"},
			}}
		}
	}
	return nil
}

// slotAt names the slice or pointer whose address an input is, or gives "".
func (k *Kernel) slotAt(in ir.Input) string {
	return lists.Find(k.Slots, func(s Slot) bool {
		return (s.Kind == Flat || s.Kind == Linked) && in.Kind == ir.InputValue && s.Holder == int(in.Index) &&
			s.Offset == uintptr(in.Offset)
	}).Name
}

// noteAccesses leaves the analysis to the first launch whose slices overlap.
func (k *Kernel) noteAccesses(code *taint.Kernel) {
	k.strided = sync.OnceValue(func() []taint.Strided {
		var comments check.Allowances
		return lists.Filter(code.StridedAccesses(), func(s taint.Strided) bool {
			return k.slotAt(s.Start) != "" && !comments.Allows(s.Pos, check.DataRace)
		})
	})
}
