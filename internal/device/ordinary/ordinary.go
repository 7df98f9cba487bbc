// Package ordinary runs a kernel by calling its own Run method, so that Go's debugger, coverage and race detector see
// it.
//
// Work-items that may wait for each other, or that the race detector is to compare, run on goroutines. Nothing that
// this package does to keep them in step may order them in the detector's eyes, other than a barrier.
package ordinary

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/workitem"
	"github.com/kiln/kiln/work"
)

// fewGoroutines is a prime, since the work-items of one goroutine cannot be seen to race and those that do are often
// a round number apart. With more than 256, the race detector remembers little.
const fewGoroutines = 127

// run is one launch.
type run struct {
	ctx     context.Context
	stop    context.CancelCauseFunc
	launch  *launch.Launch
	body    func(work.Item)
	places  func() places
	faults  *check.Collector
	stopped atomic.Bool // with work left undone

	hasBarriers, hasTrades bool
	lanes                  int // of a full sub-group
}

// Run is device.Executable's. kernel is what was compiled from body's source. A work-item that has started can be
// stopped only at a barrier or a sub-group function.
func Run(ctx context.Context, kernel *ir.Kernel, l *launch.Launch, body func(work.Item)) ([]check.Finding, error) {
	hasGroups := l.HasLocal()
	l, err := l.Prepared(kernel)
	if err != nil {
		return nil, err
	}
	r := &run{launch: l, body: body, faults: check.NewCollector(kernel, l)}
	r.places = sync.OnceValue(func() places { return placesOf(kernel) })
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	r.hasBarriers = ir.Contains(kernel.Entry.Blocks, ir.OpBarrier)
	r.hasTrades, r.lanes = ir.ContainsFunc(kernel.Entry.Blocks, tradesInSubGroup), kernel.SubGroupLanes()
	switch hasAtomics, size := ir.Contains(kernel.Entry.Blocks, ir.OpAtomic), l.GroupSize(); {
	case r.hasBarriers || r.hasTrades || hasAtomics && hasGroups:
		r.together(size * (max(3, fewGoroutines/size) | 1)) // whole groups, which may wait for their own work-items
	case hasAtomics || DetectsRaces:
		r.together(fewGoroutines)
	default:
		r.inOrder()
	}
	if address, isBad := errors.AsType[launch.BadAddress](context.Cause(r.ctx)); isBad {
		err = address
	} else if r.stopped.Load() && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		r.faults.RecordTimeout(source.Pos{}, 0, 0)
	} else if r.stopped.Load() {
		err = ctx.Err()
	}
	return r.faults.Findings(), err
}

// goesOn reports whether work that is still to be done may be.
func (r *run) goesOn() bool {
	if r.ctx.Err() != nil {
		r.stopped.Store(true)
		return false
	}
	return true
}

// inOrder runs the work-items on the caller's goroutine, where a debugger shows who launched them.
func (r *run) inOrder() {
	for number := uint64(0); number < r.launch.NumGroups() && r.goesOn(); number++ {
		g := r.newGroup(number)
		for item := 0; item < len(g.waiting) && r.goesOn(); item++ {
			g.runItem(item)
		}
	}
}

// task is a work-item that is to be run.
type task struct {
	group *group
	item  int
}

// together deals the work-items out in order to some goroutines. Those last for the whole launch, because the race
// detector soon forgets what one did that has ended.
func (r *run) together(goroutines uint64) {
	var all sync.WaitGroup
	size, groups := r.launch.GroupSize(), r.launch.NumGroups()
	queues := make([]chan task, min(goroutines, size*groups))
	for i := range queues {
		queues[i] = make(chan task, 1)
		all.Go(func() { serve(queues[i]) })
	}
	for number := uint64(0); number < groups && r.goesOn(); number++ {
		g := r.newGroup(number)
		g.isMade.Store(true) // for the detector, which does not see the queues
		for item := range size {
			unseen(func() { queues[(number*size+item)%goroutines] <- task{g, int(item)} })
		}
	}
	for _, queue := range queues {
		unseen(func() { queue <- task{} })
	}
	all.Wait()
}

func serve(queue <-chan task) {
	for t := (task{}); ; {
		if unseen(func() { t = <-queue }); t.group == nil {
			return
		}
		t.group.isMade.Load()
		t.group.runItem(t.item)
		t.group.depart(t.item, true)
		if t.group.hasBarriers { // its lock would order the goroutines
			t.group.leave()
		}
	}
}

func (g *group) runItem(item int) {
	l := g.launch
	state := &workitem.State{Number: item, Group: &g.common}
	state.Global, state.Local = asInts(l.GlobalID(g.number, uint64(item))), asInts(l.LocalID(uint64(item)))
	err := launch.CatchBadAddress(func() {
		defer g.recoverItem(item)
		g.body(*(*work.Item)(unsafe.Pointer(&state)))
	})
	if err != nil {
		g.stop(err)
	}
}

func asInts(id [3]uint64) [3]int { return [3]int{int(id[0]), int(id[1]), int(id[2])} }
