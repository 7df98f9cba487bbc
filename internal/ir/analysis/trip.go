package analysis

import "github.com/kiln/kiln/internal/ir"

// Trip bounds the integers of one iteration of a normalized loop. Unlike Ranges, it looks only at what it is asked
// about, and knows which iteration that is.
type Trip struct {
	facts  *Facts
	loops  *ir.Loops
	loop   *ir.Loop
	before *Trip // nil in the first iteration
	known  map[*ir.Value]Interval
}

// FirstTrip starts at a loop's first iteration.
func FirstTrip(loop *ir.Loop, loops *ir.Loops, facts *Facts) *Trip {
	return &Trip{facts, loops, loop, nil, map[*ir.Value]Interval{}}
}

// Next is the iteration after t.
func (t *Trip) Next() *Trip { return &Trip{t.facts, t.loops, t.loop, t, map[*ir.Value]Interval{}} }

// Takes reports whether a branch is sure to go to this side, if the iteration gets there.
func (t *Trip) Takes(b *ir.Block, side int) bool { return t.takes(b, side, 2*refineDepth) }

func (t *Trip) takes(b *ir.Block, side, depth int) bool {
	return t.of(b.Cond, depth) == Exactly(int64(1-side))
}

func (t *Trip) of(v *ir.Value, depth int) Interval {
	if v.IsConst() && IsBounded(v.Type) {
		return Exactly(v.Int())
	} else if depth <= 0 || !IsBounded(v.Type) {
		return anyOf(v.Type)
	}
	s, isKnown := t.known[v]
	if !isKnown {
		s = t.transfer(v, depth-1)
		t.known[v] = s
	}
	return s
}

func (t *Trip) transfer(v *ir.Value, depth int) Interval {
	switch v.Op {
	case ir.OpGlobalID, ir.OpLocalID, ir.OpGroupID, ir.OpInput:
		return t.facts.intervalOf(v)
	case ir.OpSelect:
		if truth := t.of(v.Args[0], depth); truth.Lo == truth.Hi {
			return t.of(v.Args[2-truth.Lo], depth)
		}
		return t.of(v.Args[1], depth).union(t.of(v.Args[2], depth))
	case ir.OpPhi:
		return t.join(v, depth)
	}
	if v.Op.Info().Class == ir.Special || !IsBounded(v.Args[0].Type) {
		return anyOf(v.Type)
	}
	return intervalOf(v.Op, v.Type, t.of(v.Args[0], depth), t.of(v.Args[len(v.Args)-1], depth))
}

func (t *Trip) join(phi *ir.Value, depth int) Interval {
	b := phi.Block
	switch {
	case b == t.loop.Header && t.before == nil:
		return t.of(t.loop.Start(phi), depth)
	case b == t.loop.Header:
		return t.before.of(t.loop.Next(phi), depth)
	case t.loops.Of(b) != t.loop:
		return anyOf(phi.Type)
	}
	s, isReached := anyOf(phi.Type), false
	for i, from := range b.Preds {
		if t.avoids(from, b, depth) {
			continue
		}
		if arg := t.of(phi.Args[i], depth); isReached {
			s = s.union(arg)
		} else {
			s, isReached = arg, true
		}
	}
	return s
}

// avoids reports whether the iteration cannot follow an edge, by the branches that lead straight to it.
func (t *Trip) avoids(from, to *ir.Block, depth int) bool {
	for ; depth > 0 && t.loops.Of(from) == t.loop; from, to, depth = from.Preds[0], from, depth-1 {
		for side, other := range from.Succs {
			if other != to && t.takes(from, side, depth) {
				return true
			}
		}
		if len(from.Preds) != 1 {
			break
		}
	}
	return false
}
