package simt

// Reporting a fault takes code, registers and a branch after each run of checks, in the many launches that have none.
// Where running a launch twice does no harm, its threads only remember that they have faulted. If one has, the host
// replays the launch with code that reports.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
)

func mayFault(v *ir.Value) bool { return v.Op == ir.OpFault || v.IsChecked() }

// deferReports has a kernel that can be replayed leave its reports to the replay.
//
//	ok = i < size; x = load(a, i) if ok; if (!ok) log the fault; store(b, j, x);
//	=>
//	ok = i < size; x = load(a, i) if ok; faulted |= !ok; store(b, j, x) if !faulted; if (faulted) ask for a replay;
func (l *lowering) deferReports() (changed bool) {
	l.Log.Deferred = l.MayReplay && ir.ContainsFunc(l.Func.Blocks, mayFault) && l.isIdempotent()
	isSilenced := func(v *ir.Value) bool { return v.IsChecked() && l.Silenced(v.Access().Site) } // and so needs its zero
	l.mayStray = l.Log.Deferred && !ir.ContainsFunc(l.Func.Blocks, isSilenced) && !l.othersSteer()
	return false // lowerEffects makes the change
}

// isIdempotent reports whether a whole launch leaves the same results after one that was given up at any of its polls.
func (l *lowering) isIdempotent() bool {
	// A thread that gives up would leave the others of its group to go on with what it has not written.
	cooperates := l.barrierMode == hardwareBarriers || analysis.FindFeatures(l.Func).Collectives
	if l.barrierMode > hardwareBarriers || cooperates && ir.Contains(l.Func.Blocks, ir.OpPoll) {
		return false
	}
	return !ir.ContainsFunc(l.Func.Blocks, func(v *ir.Value) bool {
		return v.Op == ir.OpPrint || v.Op == ir.OpAtomic || v.Flags&ir.Volatile != 0 && isBuffer(v.Access().Object) ||
			v.Op == ir.OpLoad && isBuffer(v.Access().Object) && !l.IsInvariant(v)
	})
}

// othersSteer reports whether what others write or shuffle may decide where a thread stores, or whether it does.
// If not, a wrong value that reaches it can only be stored where the replay will store the right one.
func (l *lowering) othersSteer() bool {
	if has := analysis.FindFeatures(l.Func); !has.LocalMemory && !has.Collectives {
		return false
	}
	var work []*ir.Value
	for _, b := range l.Func.Blocks {
		if b.Cond != nil {
			work = append(work, b.Cond)
		}
		for _, v := range b.Values {
			if v.Op == ir.OpStore && isBuffer(v.Access().Object) {
				work = append(work, v.Args[0])
			}
		}
	}
	for seen := map[*ir.Value]bool{}; len(work) > 0; work = work[1:] {
		if v := work[0]; v.Op == ir.OpLoad && !isBuffer(v.Access().Object) || v.IsCollective() {
			return true
		} else if !seen[v] {
			seen[v], work = true, append(work, v.Args...)
		}
	}
	return false
}

// askForReplay stops the launch if this thread has faulted.
func (l *lowering) askForReplay(b *ir.Builder) {
	faulted := b.Get(l.faulted)
	l.setFlag(b, l.log, headerReplay, faulted)
	l.setFlag(b, l.log, headerStopped, faulted)
	l.setFlag(b, l.signal, 4*SignalLogged, faulted)
}
