package widen

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Accesses whose offset is uniform, in the gang or in each part. They stay scalar.

// loadScalars loads once for the gang, or for each part. A float is also loaded straight into every lane of a vector,
// and whichever form is not used is removed as dead code.
func (m *memory) loadScalars(v *ir.Value) []widened {
	object, offsets := v.Access().Object, m.values.inFormOf(v, v.Args[0])
	broadcasts, perPart := v.Mem.Type().IsFloat() && v.Flags&ir.Volatile == 0 && !m.scalars, vectorsPerPart(v.Mem.Type())
	// readAll returns a scalar and a vector for each offset of each element.
	readAll := func(read func(offset *ir.Value, displacement int64) []*ir.Value) func() []*ir.Value {
		return func() (results []*ir.Value) {
			for element := range int64(v.Count) {
				start := len(results)
				for i, offset := range offsets {
					if earlier := slices.Index(offsets, offset); earlier < i {
						results = append(results, results[start+2*earlier:][:2]...)
					} else {
						results = append(results, read(offset, element*int64(v.Mem.Bytes()))...)
					}
				}
			}
			return results
		}
	}
	tests, isValid := m.scalarTests(v, offsets)
	direct := readAll(func(offset *ir.Value, displacement int64) []*ir.Value {
		at := m.objects.address(object, offset).plus(displacement)
		scalar := m.read(at, v.Mem, 0, nil, v.Flags&ir.Volatile)
		if broadcasts {
			return []*ir.Value{scalar, m.access(ir.OpReadSplat, scalar.Type, at, v.Mem, m.lanes/perPart)}
		}
		return []*ir.Value{scalar, m.splat(scalar)}
	})
	// An offset that is not valid reads the start of the frame instead, and gives zero.
	guarded := readAll(func(offset *ir.Value, displacement int64) []*ir.Value {
		valid, start, at := isValid(offset), m.objects.start(object), m.inFrame(0)
		at.base = m.Op(ir.OpSelect, valid, m.Op(ir.OpAdd, m.With(ir.OpAdd, start.base, start.displacement), offset), at.base)
		scalar := m.read(at.plus(displacement), v.Mem, 0, nil, 0)
		scalar = m.Op(ir.OpSelect, valid, scalar, m.Like(scalar, 0))
		return []*ir.Value{scalar, m.splat(scalar)}
	})
	fromFrame := readAll(func(offset *ir.Value, displacement int64) []*ir.Value {
		scalar := m.gatherer.loadedByGo(v, int(displacement)/v.Mem.Bytes(), slices.Index(offsets, offset)*m.lanes, 0)
		return []*ir.Value{scalar, m.splat(scalar)}
	})
	results := m.choose(tests, direct, func() []*ir.Value {
		return m.gatherer.unlessOutside(v, func() []*ir.Value {
			m.gatherer.check(v)
			return guarded()
		}, fromFrame)
	})
	return tabulate(int(v.Count), func(int) (element widened) {
		for range offsets {
			element.scalars = append(element.scalars, results[0])
			if broadcasts {
				element.vectors = append(element.vectors, repeat(results[1], m.parts/len(offsets)*perPart)...)
			}
			results = results[2:]
		}
		return element
	})
}

// scalarTests returns the tests under which all the scalar offsets of a load can be read, and a way to test one.
// Even an unchecked load may need some, since a part with no active lane may have any offset.
func (m *memory) scalarTests(v *ir.Value, offsets []*ir.Value) (tests []*ir.Value, isValid func(*ir.Value) *ir.Value) {
	object, touched := v.Access().Object, cover(offsets, 0, v.AccessBytes()-1)
	if !v.IsChecked() && (m.active == nil || len(offsets) == 1 || m.objects.withinPadding(v.Access(), touched)) {
		return nil, nil
	}
	if !m.objects.facts.IsUnbounded(object) {
		return m.objects.inBounds(object, touched), func(offset *ir.Value) *ir.Value {
			return m.Op(ir.OpLtU, offset, m.objects.limit(object, v.AccessBytes()))
		}
	}
	// In memory of no known size, an offset is valid if an active lane has it.
	isValid = func(offset *ir.Value) *ir.Value {
		var lanes mask
		for part, own := range offsets {
			if own == offset {
				lanes = append(lanes, m.active[part])
			}
		}
		return m.any(lanes)
	}
	return tabulate(len(offsets), func(i int) *ir.Value { return isValid(offsets[i]) }), isValid
}

// storeScalars builds a store whose offset and data are uniform.
func (m *memory) storeScalars(v *ir.Value) {
	object, offset := v.Access().Object, m.values.first(v.Args[0], 0)
	var tests []*ir.Value
	if v.IsChecked() {
		tests = append(tests, m.Op(ir.OpLtU, offset, m.objects.limit(object, v.AccessBytes())))
	}
	m.ifElse(tests, rare, func() {
		for i, x := range v.Args[1:] {
			m.write(m.objects.address(object, offset).plus(int64(i*v.Mem.Bytes())), v.Mem, m.values.first(x, 0), nil, 0)
		}
	}, func() {
		if v.MayStraddle() {
			m.gatherer.accessInGo(v)
		} else {
			m.host.fault(v.Access().Site, m.active, v.Args[:1])
		}
	})
}
