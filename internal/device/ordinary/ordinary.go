// Package ordinary runs a kernel by calling its own Run method, so that Go's debugger, coverage and race detector see
// it.
//
// Work-items that may wait for each other, or that the race detector is to compare, each have a goroutine. Nothing that
// this package does to keep them in step may order them in the detector's eyes, other than a barrier.
package ordinary

import (
	"context"
	"errors"
	"runtime"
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

// run is one launch.
type run struct {
	ctx     context.Context
	stop    context.CancelCauseFunc
	launch  *launch.Launch
	body    func(work.Item)
	places  func() places
	faults  *check.Collector
	stopped atomic.Bool // with work left undone
}

// Run is device.Executable's. kernel is what was compiled from body's source. A work-item that has started can be
// stopped only at a barrier.
func Run(ctx context.Context, kernel *ir.Kernel, l *launch.Launch, body func(work.Item)) ([]check.Finding, error) {
	l, err := l.Prepared(kernel)
	if err != nil {
		return nil, err
	}
	r := &run{launch: l, body: body, faults: check.NewCollector(kernel, l)}
	r.places = sync.OnceValue(func() places { return placesOf(kernel) })
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	if DetectsRaces || ir.Contains(kernel.Entry.Blocks, ir.OpBarrier, ir.OpAtomic) {
		r.together()
	} else {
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

// together starts the groups in order, a few at a time.
func (r *run) together() {
	var all sync.WaitGroup
	room := make(chan struct{}, runtime.GOMAXPROCS(0)+1)
	for number := uint64(0); number < r.launch.NumGroups() && r.goesOn(); number++ {
		unseen(func() { room <- struct{}{} })
		g := r.newGroup(number)
		for item := range g.waiting {
			all.Go(func() {
				defer func() {
					if g.leave() {
						unseen(func() { <-room })
					}
				}()
				g.runItem(item)
			})
		}
	}
	all.Wait()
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
