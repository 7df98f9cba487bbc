package analysis

import "github.com/kiln/kiln/internal/ir"

// Features is what a function of ir.StageCore makes use of.
type Features struct {
	Barriers    bool // it has barriers or yields
	Yields      bool
	LocalMemory bool
	GroupIDs    bool // it reads its local id or its group's
	Collectives bool // it has operations across a sub-group
	MayWait     bool // it reads memory that another work-item may be about to change
	Reports     bool // it may have to say which work-item it is, for a fault or a timeout
}

// FindFeatures looks through f as it is now.
func FindFeatures(f *ir.Func) (has Features) {
	for v := range ir.Values(f.Blocks) {
		switch v.Op {
		case ir.OpBarrier, ir.OpYield:
			has.Barriers, has.Reports, has.Yields = true, true, has.Yields || v.Op == ir.OpYield
		case ir.OpFault, ir.OpPoll:
			has.Reports = true
		case ir.OpSubGroupShuffle, ir.OpSubGroupBallot, ir.OpSubGroupPartition, ir.OpSubGroupBarrier:
			has.Collectives = true
		case ir.OpLocalID, ir.OpGroupID:
			has.GroupIDs = true
		case ir.OpLoad, ir.OpStore, ir.OpAtomic:
			has.LocalMemory = has.LocalMemory || v.Access().Object.Space == ir.Local
			has.MayWait = has.MayWait || v.Op == ir.OpAtomic || v.Flags&ir.Volatile != 0
			has.Reports = has.Reports || v.Flags&ir.Checked != 0
		}
	}
	return has
}

// NeedsGroupSize reports whether a kernel can tell how its work-items are grouped, so that its code depends on that.
func (has Features) NeedsGroupSize() bool {
	return has.Barriers || has.LocalMemory || has.GroupIDs || has.Collectives || has.MayWait
}
