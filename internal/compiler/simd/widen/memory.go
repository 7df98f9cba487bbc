package widen

import (
	"fmt"

	"github.com/kiln/kiln/internal/compiler/simd/frame"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
)

// memory gives each load and store the cheapest form that its offsets allow:
//
//	scalar   the offset is uniform: one access for the gang, or for each part
//	strided  the lanes lie at known distances: whole registers, and shuffles
//	gather   anything else: a lane at a time
//
// The first two check all their bytes with a scalar test, and fall back on an exact form if that fails.
type memory struct {
	*builder
	values   *values
	objects  *objects
	host     *host
	gatherer *gatherer
	plan     *plan.Plan
	remarks  []plan.Remark
}

// load builds a load, and returns its elements.
func (m *memory) load(v *ir.Value) []widened {
	if !m.values.u.IsVarying(v) {
		return m.loadScalars(v)
	}
	gather := func() []*ir.Value {
		if m.gatherer.inMemoryOrder[v] {
			return reorder(m.gatherer.gather(v), int(v.Count), m.zip)
		}
		return m.gatherer.gather(v)
	}
	var vectors []*ir.Value
	var other widened // the forms for bytes and shorts
	if s := m.asStrided(v); s != nil {
		vectors, other = m.loadStrided(s, gather)
	} else if !m.gatherer.analyses.Used()[v.ID] && v.Flags == ir.Checked && !v.MayStraddle() {
		m.gatherer.check(v)
		return nil
	} else {
		m.remark(v, "gathers from")
		vectors = gather()
	}
	each := len(vectors) / int(v.Count)
	return tabulate(int(v.Count), func(i int) widened {
		other.vectors = vectors[i*each:][:each]
		return other
	})
}

// loadStrided reads whole registers. They cover inactive lanes and gaps too, so it must first be sure that reading
// those cannot crash.
func (m *memory) loadStrided(s *strided, gather func() []*ir.Value) (vectors []*ir.Value, other widened) {
	v, tests, touched := s.v, s.guards, s.touched()
	m.prefetchAhead(s)
	m.remarkOnWaste(s)
	var lanes mask           // if the read is masked
	var maskless []*ir.Value // the tests under which it need not be
	switch {
	case v.IsChecked():
		tests = append(tests, m.objects.inBounds(s.object, touched)...)
	case m.active == nil && (!s.overreads || s.most-s.least <= m.objects.padding(s.object)),
		m.objects.withinPadding(v.Access(), touched):
		// Whatever is read beyond the valid lanes lies in the object or its padding.
	case len(tests) == 0 && m.canPack(s) && s.partsAreSpaced(m.parts, int64(m.lanes)):
		m.makeReadable(s, touched)
	case s.contiguous && (m.traits.MaskedAccess || v.Mem.Bytes() >= 4):
		lanes = m.maskFor(m.active, v.Mem.Type())
		if !m.traits.MaskedAccess {
			// Without mask registers a masked read can cost six plain ones, so it is kept for the edges.
			maskless = m.objects.readable(s.object, touched)
		}
	case s.byLane() && !s.overreads && m.objects.facts.IsUnbounded(s.object):
		tests = append(tests, m.all(m.active))
	default:
		tests = append(tests, m.objects.readable(s.object, touched)...)
	}
	if len(tests) == 0 && lanes == nil && m.canPack(s) {
		other.packed = s.readPacked()
	}
	if len(tests) == 0 && m.active == nil && s.spreads() {
		other.narrow = s.readSpread()
	}
	return m.chooseBetween(tests, !s.isGuess, func() []*ir.Value {
		if maskless == nil {
			return s.load(lanes)
		}
		return m.choose(maskless, func() []*ir.Value { return s.load(nil) }, func() []*ir.Value { return s.load(lanes) })
	}, gather), other
}

// store builds a store.
func (m *memory) store(v *ir.Value) {
	if m.values.u.AreUniform(v.Args) {
		m.storeScalars(v)
	} else if s := m.asStrided(v); s == nil || !m.storeStrided(s) {
		m.remark(v, "scatters to")
		m.gatherer.scatter(v)
	}
}

// storeStrided writes whole registers, under a mask where they have gaps or inactive lanes. It reports false if the
// target has no cheap way to leave the gaps alone.
func (m *memory) storeStrided(s *strided) bool {
	// Memory that no other thread sees can be read, blended and written back, which beats a slow masked write. For a
	// private array it beats a quick one too, since a read soon follows and would wait for that to reach the cache.
	hasMasks := m.traits.MaskedAccess
	s.blends = (!hasMasks && frame.Holds(s.object) || s.object.Space == ir.Private) &&
		m.objects.withinPadding(s.v.Access(), s.touched())
	if s.hasGaps && !hasMasks && !s.blends {
		if s.touchOnlyLanes(); !s.tryRecords() {
			return false
		}
	}
	v, tests := s.v, s.guards
	m.prefetchAhead(s)
	if v.IsChecked() {
		tests = append(tests, m.objects.inBounds(s.object, s.touched())...)
	}
	m.remarkOnWaste(s)
	streams := m.streamingTests(s)
	write := func(lanes mask) {
		cached := func() { s.store(m.maskFor(lanes, v.Mem.Type()), 0) }
		if streams == nil {
			cached()
			return
		}
		m.ifElse(append(streams, m.all(lanes)), common, func() { s.store(nil, ir.Streaming) }, cached)
	}
	unmasked, scatter := func() { write(nil) }, func() { m.gatherer.scatter(v) }
	m.ifElse(tests, !s.isGuess, func() {
		switch {
		case m.active == nil && s.writeSpread():
		case m.active == nil, !s.needsAllLanes && (hasMasks || s.blends):
			write(m.active)
		case s.contiguous:
			m.ifElse([]*ir.Value{m.all(m.active)}, common, unmasked, func() { write(m.active) })
		default:
			m.ifElse([]*ir.Value{m.all(m.active)}, common, unmasked, scatter)
		}
	}, scatter)
	return true
}

// remarkOnWaste notes a strided access that reads lane by lane, or that moves whole registers for a few elements.
func (m *memory) remarkOnWaste(s *strided) {
	u := m.values.u
	stride := u.Gang.Offset(u.Of(s.v.Args[0]).Stride, 1)
	if s.form == scalarised {
		m.remark(s.v, map[ir.Op]string{ir.OpLoad: "gathers from", ir.OpStore: "scatters to"}[s.v.Op])
	} else if s.hasGaps && !frame.Holds(s.object) && abs(stride) > s.v.AccessBytes() {
		m.remark(s.v, "uses only part of the memory that it moves in")
	}
}

// remark notes an access that is slow in every gang, and says why.
func (m *memory) remark(v *ir.Value, verb string) {
	u, size := m.values.u, v.Access().Object.ElemSize
	if !v.Pos.IsKnown() || u.Scalar || m.scalars {
		return
	}
	var why string
	switch stride := u.Gang.Offset(u.Of(v.Args[0]).Stride, 1); {
	case stride == 0:
		why = "the index does not step evenly from one work-item to the next"
	case stride == size && u.Gang.Size[0] < m.lanes:
		why = "a vector spans several rows of work-items: make the group wider in x"
	case size == 0 || stride%size != 0 || stride == size:
		why = fmt.Sprintf("the address steps by %d bytes from one work-item to the next", stride)
	default:
		why = fmt.Sprintf("the index steps by %d from one work-item to the next: a step of 1 is fastest", stride/size)
	}
	text := fmt.Sprintf("%s %q because %s", verb, v.Access().Object.Name, why)
	m.remarks = append(m.remarks, plan.Remark{Pos: v.Pos, Text: text})
}
