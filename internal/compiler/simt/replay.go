package simt

// Reporting a fault takes code, registers and a branch after each run of checks, in the many launches that have none.
// Where running a launch twice does no harm, its threads only remember that they have faulted. If one has, the host
// replays the launch with code that reports.

import (
	"github.com/kiln/kiln/internal/ir"
)

func mayFault(v *ir.Value) bool { return v.Op == ir.OpFault || v.IsChecked() }

// deferReports has a kernel that can be replayed leave its reports to the replay.
//
//	ok = i < size; x = load(a, i) if ok; if (!ok) log the fault; store(b, j, x);
//	=>
//	faulted |= i >= size; x = load(a, min(i, size-1)); store(b, j, x) if !faulted; if (faulted) ask for a replay;
func (l *lowering) deferReports() (changed bool) {
	l.Log.Deferred = l.MayReplay && ir.ContainsFunc(l.Func.Blocks, mayFault) && l.isIdempotent()
	needsZeros := func(v *ir.Value) bool { // others read what it writes, or its fault asks for no replay
		return v.IsAccess() && v.Access().Object.Space == ir.Local || v.IsChecked() && l.Silenced(v.Access().Site)
	}
	l.mayStray = l.Log.Deferred && !ir.ContainsFunc(l.Func.Blocks, needsZeros)
	return false // lowerEffects makes the change
}

// isIdempotent reports whether a whole launch leaves the same results after one that was given up at any of its polls.
func (l *lowering) isIdempotent() bool {
	// A thread that gives up would leave the others of its group to go on with what it has not written.
	if l.barrierMode > hardwareBarriers || l.barrierMode == hardwareBarriers && ir.Contains(l.Func.Blocks, ir.OpPoll) {
		return false
	}
	return !ir.ContainsFunc(l.Func.Blocks, func(v *ir.Value) bool {
		return v.Op == ir.OpPrint || v.Op == ir.OpAtomic || v.Flags&ir.Volatile != 0 && isBuffer(v.Access().Object) ||
			v.Op == ir.OpLoad && isBuffer(v.Access().Object) && !l.IsInvariant(v)
	})
}

// confine keeps an access of a thread that may stray from doing harm, and returns its guard. Once the thread has
// faulted it stores nothing, and what it loads does not matter. Clamping an index takes less time than a guard does.
func (e *effects) confine(b *ir.Builder, t *transfer, inside *ir.Value, align int64) (guard *ir.Value) {
	if t.Op == ir.OpStore && t.object.Space != ir.Private {
		return b.Op(ir.OpNot, b.Get(e.faulted))
	}
	if inside != nil {
		if offset := e.clamped(b, *t, align); offset != nil {
			t.offset, inside = offset, nil
		}
	}
	return inside
}

// askForReplay stops the launch if this thread has faulted.
func (l *lowering) askForReplay(b *ir.Builder) {
	faulted := b.Get(l.faulted)
	l.setFlag(b, l.log, headerReplay, faulted)
	l.setFlag(b, l.log, headerStopped, faulted)
	l.setFlag(b, l.signal, 4*SignalLogged, faulted)
}
