package ordinary

// Barriers and local memory.

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/workitem"
)

// group is a workitem.Meeting.
type group struct {
	*run
	common    workitem.Group
	number    uint64
	isMade    atomic.Bool
	shared    atomic.Pointer[shared]
	subGroups []*subGroup // nil if they trade nothing

	mu             sync.Mutex
	waiting        []calls // by work-item; nil for one that is running or has ended
	arrived, ended int
	interval       uint64
	released       *release
}

// calls is the return addresses of a goroutine. A compiled kernel has a copy of a function for each such path to it.
type calls []uintptr

func ownCalls() calls {
	for size := 32; ; size *= 4 {
		if all := make(calls, size); runtime.Callers(1, all) < size {
			return all[:slices.Index(all, 0)]
		}
	}
}

// release ends one wait at a barrier.
type release struct {
	done    chan struct{}
	isFinal bool // the launch has been stopped
}

func (r *run) newGroup(number uint64) *group {
	l := r.launch
	g := &group{run: r, number: number, waiting: make([]calls, l.GroupSize())}
	g.common = workitem.Group{
		ID: asInts(l.GroupID(number)), Size: asInts(l.Local), GlobalSize: asInts(l.Global), Offset: asInts(l.Offset),
		Lanes: r.lanes, Meeting: g,
	}
	if r.hasTrades {
		g.makeSubGroups()
	}
	return g
}

func (g *group) Barrier(item int) {
	here := ownCalls()
	g.depart(item, false)
	g.mu.Lock()
	if g.arrived++; g.arrived == 1 {
		g.released = &release{done: make(chan struct{})}
	}
	g.waiting[item] = here
	released := g.released
	g.releaseIfAllCame()
	g.mu.Unlock()
	if <-released.done; released.isFinal {
		panic(abandoned{})
	}
}

// abandoned is the panic that ends a work-item of a launch that has been stopped.
type abandoned struct{}

// leave follows the end of a work-item.
func (g *group) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended++
	g.releaseIfAllCame()
}

func (g *group) releaseIfAllCame() {
	if g.arrived == 0 || g.arrived+g.ended < len(g.waiting) {
		return
	}
	g.released.isFinal = !g.goesOn()
	isElsewhere := func(other calls) bool { return !slices.Equal(other, g.waiting[0]) }
	if !g.released.isFinal && slices.ContainsFunc(g.waiting, isElsewhere) {
		g.recordDivergence()
	}
	clear(g.waiting)
	for _, s := range g.subGroups {
		s.change(func(t *trading) { t.parked = 0 })
	}
	g.arrived, g.interval = 0, g.interval+1
	close(g.released.done)
}

func (g *group) recordDivergence() {
	parked := make([]*ir.Site, len(g.waiting))
	for item, here := range g.waiting {
		first := slices.IndexFunc(g.waiting, func(other calls) bool { return slices.Equal(other, here) })
		if parked[item] = parked[first]; first == item && here != nil {
			parked[item] = g.places().site(check.BarrierDivergence, "", here)
		}
	}
	g.faults.RecordDivergence(g.number, g.interval, parked)
}

// shared is a list of local memory. It has no lock, which would order the work-items that took it.
type shared struct {
	place  calls
	memory any
	next   *shared
}

func (g *group) Shared(create func() any) any {
	for here := ownCalls(); ; {
		first := g.shared.Load()
		for s := first; s != nil; s = s.next {
			if slices.Equal(s.place, here) {
				return s.memory
			}
		}
		g.shared.CompareAndSwap(first, &shared{here, create(), first})
	}
}
