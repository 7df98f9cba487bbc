package simd

// This file notes where the pass had to settle for slow code, so that a profile can say why.

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

type remarkKind uint8

const (
	gathers remarkKind = iota
	scatters
	skips
	masksLoop
	runsAlone
	takesRounds
)

// Remark is a place whose code is slow. It is worded only on demand.
type Remark struct {
	Pos    source.Pos
	kind   remarkKind
	object *ir.Object
	step   int64 // in bytes from one work-item to the next; 0 if it is uneven
	narrow bool  // a vector holds several rows of work-items
}

func (r Remark) String() string {
	switch r.kind {
	case masksLoop:
		return "loops under a mask, because work-items go round different numbers of times: a vector waits for its slowest lane"
	case runsAlone:
		return "loops unevenly and mostly gathers, so the kernel runs one work-item at a time"
	case takesRounds:
		return "has a barrier that could not be proved uniform, so each work-item keeps a resume point: " +
			"make the conditions round it the same for the whole group"
	}
	verb := [...]string{gathers: "gathers from", scatters: "scatters to", skips: "uses only part of the memory that it moves in"}[r.kind]
	switch size := r.object.ElemSize; {
	case r.step == 0:
		return fmt.Sprintf("%s %q because the index does not step evenly from one work-item to the next", verb, r.object.Name)
	case r.narrow && r.step == size:
		return fmt.Sprintf("%s %q because a vector spans several rows of work-items: make the group wider in x", verb, r.object.Name)
	case size == 0 || r.step%size != 0 || r.step == size:
		return fmt.Sprintf("%s %q because the address steps by %d bytes from one work-item to the next", verb, r.object.Name, r.step)
	}
	return fmt.Sprintf("%s %q because the index steps by %d from one work-item to the next: a step of 1 is fastest",
		verb, r.object.Name, r.step/r.object.ElemSize)
}

// remarkOnPattern notes an access that moves whole registers of a buffer for some of their elements.
func (z *vectorizer) remarkOnPattern(v *ir.Value, p *pattern) {
	if s := z.of(v.Args[0]); p.hasGaps && !inFrame(v.Access().Object) && s.kind != varying && abs(z.batch.offset(s.step, 1)) > v.AccessBytes() {
		z.remarkOn(v, skips)
	}
}

// remarkOn notes an access that is slow in every batch.
func (z *vectorizer) remarkOn(v *ir.Value, kind remarkKind) {
	if r := (Remark{Pos: v.Pos, kind: kind, object: v.Access().Object}); v.Pos.IsKnown() && !z.isOneItem {
		if s := z.of(v.Args[0]); s.kind != varying && r.object.Space != ir.Private {
			r.step, r.narrow = z.batch.offset(s.step, 1), z.batch.Size[0] < z.batch.Chunk
		}
		z.program.Remarks = append(z.program.Remarks, r)
	}
}

// remarkOnLoops notes the loops that lanes leave at different times.
func (p *plan) remarkOnLoops() {
	kind := masksLoop
	if p.batch.Lanes() == 1 {
		kind = runsAlone
	}
	for _, loop := range p.shapes.loops.All {
		if p.shapes.isUneven(loop) && loop.Header.Pos.IsKnown() {
			p.remarks = append(p.remarks, Remark{Pos: loop.Header.Pos, kind: kind})
		}
	}
}

// remarkOnRounds notes that the kernel needs the general scheme for barriers, at the first that is the source's own.
func (p *plan) remarkOnRounds(c *cut) {
	if i := slices.IndexFunc(c.stops, func(s *stop) bool { return s.site != nil }); i >= 0 && !c.together {
		p.remarks = append(p.remarks, Remark{Pos: c.stops[i].site.Pos, kind: takesRounds})
	}
}
