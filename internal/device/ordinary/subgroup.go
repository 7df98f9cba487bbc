package ordinary

// Sub-groups. Trading values must not order work-items in the race detector's eyes, nor seem to it a race. So all that
// a sub-group shares travels by value, through channels that it does not see.

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/workitem"
)

// tradesInSubGroup reports whether v is a call that work-items of a sub-group make together.
func tradesInSubGroup(v *ir.Value) bool {
	return v.Op == ir.OpCall && v.Aux.(*ir.Func).Name == "sub_group_barrier"
}

type subGroup struct {
	state   chan trading // holds it while no work-item does
	replies []chan reply // by lane
	fences  atomic.Int32 // is seen by the detector
}

// trading says where each lane of a sub-group has stopped, by masks.
type trading struct {
	waiting, parked, ended uint32 // for a trade, at a barrier, and for good
	places                 [len(workitem.Lanes{})]place
	offers                 workitem.Lanes
}

// place is the outermost of a goroutine's calls, from the first on. One that is earlier in the source is mostly less.
type place [32]uintptr

type reply struct {
	offers  workitem.Lanes
	present int
}

func (g *group) makeSubGroups() {
	for first := 0; first < len(g.waiting); first += g.common.Lanes {
		s := &subGroup{state: make(chan trading, 1)}
		for range min(g.common.Lanes, len(g.waiting)-first) {
			s.replies = append(s.replies, make(chan reply, 1))
		}
		unseen(func() { s.state <- trading{} })
		g.subGroups = append(g.subGroups, s)
	}
}

// change alters the state. Once no lane is running, those at the earliest trade go on.
func (s *subGroup) change(alter func(*trading)) {
	unseen(func() {
		t := <-s.state
		if alter(&t); t.waiting != 0 && bits.OnesCount32(t.waiting|t.parked|t.ended) == len(s.replies) {
			s.release(&t)
		}
		s.state <- t
	})
}

func (s *subGroup) release(t *trading) {
	earliest := t.places[bits.TrailingZeros32(t.waiting)]
	for lane := range s.replies {
		if t.waiting>>lane&1 != 0 && slices.Compare(t.places[lane][:], earliest[:]) < 0 {
			earliest = t.places[lane]
		}
	}
	var r reply
	var present []chan reply
	for lane, replies := range s.replies {
		if t.waiting>>lane&1 != 0 && t.places[lane] == earliest {
			r.offers[lane], present = t.offers[lane], append(present, replies)
			t.waiting &^= 1 << lane
		}
	}
	r.present = len(present)
	for _, replies := range present {
		replies <- r
	}
}

func (g *group) Trade(item int, purpose workitem.Purpose, offer uint64) workitem.Lanes {
	s, lane, here := g.subGroups[item/g.common.Lanes], item%g.common.Lanes, ownCalls()
	if !g.goesOn() {
		panic(abandoned{})
	}
	if purpose == workitem.Fence {
		s.fences.Add(1)
		defer s.fences.Load()
	}
	s.change(func(t *trading) {
		t.waiting, t.offers[lane], t.places[lane] = t.waiting|1<<lane, offer, place{}
		for i := range min(len(here), len(place{})) {
			t.places[lane][i] = here[len(here)-1-i]
		}
	})
	var r reply
	unseen(func() { r = <-s.replies[lane] })
	if r.present < len(s.replies) && purpose != workitem.Step {
		site := g.places().site(check.BarrierDivergence, check.AtSubGroup, here)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.faults.Record(check.Fault{Site: site, Group: g.number, Interval: g.interval, Item: uint64(item),
			Details: [4]int64{int64(r.present), int64(len(s.replies))}})
	}
	return r.offers
}

// depart keeps a work-item's sub-group from waiting for it, until the next barrier is passed or for good.
func (g *group) depart(item int, forGood bool) {
	if g.subGroups == nil {
		return
	}
	g.subGroups[item/g.common.Lanes].change(func(t *trading) {
		if bit := uint32(1) << (item % g.common.Lanes); forGood {
			t.ended |= bit
		} else {
			t.parked |= bit
		}
	})
}
