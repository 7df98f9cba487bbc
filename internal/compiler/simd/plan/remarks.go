package plan

import (
	"fmt"

	"github.com/kiln/kiln/internal/source"
)

// Remark says why the code for a place in the source is slow. Its text starts with a verb.
type Remark struct {
	Pos  source.Pos
	Text string
}

// Remarks says why lanes stay empty, and notes the uneven loops.
func (p *Plan) Remarks(k *Kernel) (remarks []Remark) {
	text := "loops under a mask, because work-items run different numbers of iterations: " +
		"a vector waits for its slowest lane"
	if p.IsScalar() && k.walksUnevenRows() {
		text = "loops unevenly and mostly gathers, so the kernel runs one work-item at a time"
	}
	for _, loop := range k.Loops.All {
		if k.IsUneven(loop) && (!p.IsScalar() || k.walksUnevenRows()) && loop.Header.Pos.IsKnown() {
			remarks = append(remarks, Remark{loop.Header.Pos, text})
		}
	}
	if p.ScalarLanes {
		remarks = append(remarks, Remark{k.Func.Pos, fmt.Sprintf(
			"runs %d work-items at a time in scalar registers, because it mostly looks up tables", p.Gang.Lanes())})
	} else if why := p.whyLanesStayEmpty(k); why != "" {
		remarks = append(remarks, Remark{k.Func.Pos, why})
	} else if p.IsScalar() && remarks == nil {
		remarks = append(remarks, Remark{k.Func.Pos, "runs one work-item at a time, because lanes would mostly gather"})
	}
	return remarks
}

func (p *Plan) whyLanesStayEmpty(k *Kernel) string {
	extent := p.extent(k.Facts)
	items, how := extent[0]*extent[1]*extent[2], "leaves lanes empty"
	if p.IsScalar() {
		how = "runs one work-item at a time"
	}
	switch {
	case p.Grouped && items < k.Target.Lanes && p.Yields:
		return fmt.Sprintf("%s, because groups have a size of %d and may wait for one another: use groups of %d or more",
			how, items, k.Target.Lanes)
	case p.Grouped && items < k.Target.Lanes:
		return fmt.Sprintf("%s, because groups have a size of %d and a vector cannot span them: use groups of %d or more",
			how, items, k.Target.Lanes)
	case p.IsScalar() && k.swapsInLocalMemory():
		return how + ", because lanes would make one another's compare-and-swaps fail"
	case p.IsScalar() && items < k.Target.Lanes*k.Facts.Threads:
		return fmt.Sprintf("%s, because the launch has only %d: it takes %d to fill every core's lanes",
			how, items, k.Target.Lanes*k.Facts.Threads)
	}
	return ""
}
