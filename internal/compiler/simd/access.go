package simd

import (
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// Each access takes the cheapest form that its addresses allow: scalars, whole registers, or a lane at a time.
// The first two test all their bytes at once where a test is needed, and fall back on the last, which is exact.

func isChecked(v *ir.Value) bool { return v.Flags&ir.Checked != 0 }

func (z *vectorizer) load(v *ir.Value) []laneValue {
	if z.of(v).kind != varying {
		return z.loadScalars(v)
	}
	gather := func() []*ir.Value {
		if z.inMemoryOrder[v] {
			return reorder(z.gather(v), int(v.Count), z.zip)
		}
		return z.gather(v)
	}
	var parts []*ir.Value
	var pairs paired
	if line, pattern := z.lineOf(v); pattern == nil {
		z.remarkOn(v, gathers)
		parts = gather()
	} else {
		object, tests, m := v.Access().Object, line.guards, mask(nil)
		if z.prefetch(v, line, pattern); pattern.single {
			z.remarkOn(v, gathers)
		} else {
			z.remarkOnPattern(v, pattern)
		}
		var unmasked []*ir.Value // tests under which the mask is not needed
		bytes := stretches(line.firsts, pattern.least, pattern.most)
		harmless := z.active == nil && (!pattern.overreaches || pattern.most-pattern.least <= z.slack(object)) ||
			z.withinSlack(v.Access(), bytes)
		switch {
		case isChecked(v):
			tests = append(tests, z.inside(object, bytes)...)
		case harmless:
		case len(tests) == 0 && z.canPair(v, line, pattern) && z.liesEndToEnd(line):
			line = z.readableLine(v, line, bytes)
		case pattern.contiguous && (z.target.Traits().MaskedAccess || v.Mem.Bytes() >= 4):
			// Without mask registers a masked read can cost six plain ones, so it is kept for the edges.
			if m = z.maskFor(z.active, v.Mem.Type()); !z.target.Traits().MaskedAccess {
				unmasked = z.readable(object, bytes)
			}
		case pattern.apart && !pattern.overreaches && z.unit.Facts.IsUnbounded(object):
			tests = append(tests, z.all(z.active))
		default:
			tests = append(tests, z.readable(object, bytes)...)
		}
		if len(tests) == 0 && (harmless || m == nil) {
			pairs = z.readPairs(v, line, pattern)
		}
		read := func(m mask) func() []*ir.Value {
			return func() []*ir.Value { return z.readWindows(v, line, pattern, m) }
		}
		parts = z.choose(tests, true, func() []*ir.Value {
			if unmasked == nil {
				return read(m)()
			}
			return z.choose(unmasked, true, read(nil), read(m))
		}, gather)
	}
	elements, each := make([]laneValue, v.Count), len(parts)/int(v.Count)
	for i := range elements {
		elements[i] = laneValue{parts: parts[i*each : (i+1)*each], pairs: pairs}
	}
	return elements
}

// loadScalars loads once for the batch, or for each chunk. Floats are also loaded straight into vectors;
// whichever form is not used goes away.
func (z *vectorizer) loadScalars(v *ir.Value) []laneValue {
	object, offsets := v.Access().Object, z.inShapeOf(v, v.Args[0])
	alsoSplat := v.Mem.Type().IsFloat() && v.Flags&ir.Volatile == 0
	eachElement := func(build func(offset *ir.Value, displacement int64) (scalar, vector *ir.Value)) []*ir.Value {
		var results []*ir.Value
		for i := range int64(v.Count) {
			for j, offset := range offsets {
				if earlier := slices.Index(offsets, offset); earlier < j {
					results = append(results, results[len(results)-2*(j-earlier):][:2]...)
					continue
				}
				scalar, vector := build(offset, i*int64(v.Mem.Bytes()))
				if vector == nil {
					vector = z.splat(scalar)
				}
				results = append(results, scalar, vector)
			}
		}
		return results
	}
	var tests []*ir.Value
	isInside := func(offset *ir.Value) *ir.Value { return z.Op(ir.OpLtU, offset, z.room(object, v.AccessBytes())) }
	if bytes := stretches(offsets, 0, v.AccessBytes()-1); isChecked(v) || z.active != nil && len(offsets) > 1 && !z.withinSlack(v.Access(), bytes) {
		if tests = z.readable(object, bytes); z.unit.Facts.IsUnbounded(object) {
			tests, isInside = z.wantedOffsets(offsets)
		}
	}
	guarded := func() []*ir.Value {
		z.reportOutside(v)
		return eachElement(func(offset *ir.Value, displacement int64) (scalar, vector *ir.Value) {
			inside, start := isInside(offset), z.start(object)
			at := z.inFrame(0)
			at.base = z.Op(ir.OpSelect, inside, z.Op(ir.OpAdd, z.With(ir.OpAdd, start.base, start.displacement), offset), at.base)
			scalar = z.read(ir.OpRead, at.plus(displacement), v.Mem, 0, nil)
			return z.Op(ir.OpSelect, inside, scalar, z.Like(scalar, 0)), nil
		})
	}
	fromFrame := func() []*ir.Value {
		return eachElement(func(offset *ir.Value, displacement int64) (scalar, vector *ir.Value) {
			lane := slices.Index(offsets, offset) * z.chunk
			return z.loadedByGo(v, int(displacement)/v.Mem.Bytes(), lane*v.Mem.Type().Bytes(), 0), nil
		})
	}
	results := z.choose(tests, true, func() []*ir.Value {
		return eachElement(func(offset *ir.Value, displacement int64) (scalar, vector *ir.Value) {
			at := z.addressOf(object, offset).plus(displacement)
			scalar = z.read(ir.OpRead, at, v.Mem, 0, nil)
			if scalar.Flags = v.Flags & ir.Volatile; alsoSplat {
				vector = z.read(ir.OpReadSplat, at, v.Mem, z.chunk*4/v.Mem.Bytes(), nil)
			}
			return scalar, vector
		})
	}, func() []*ir.Value { return z.unlessOutside(v, guarded, fromFrame) })
	elements := make([]laneValue, v.Count)
	for i := range elements {
		for range offsets {
			elements[i].scalars = append(elements[i].scalars, results[0])
			if alsoSplat {
				parts := z.chunks / len(offsets) * v.Mem.Bytes() / 4
				elements[i].parts = append(elements[i].parts, slices.Repeat(results[1:2], parts)...)
			}
			results = results[2:]
		}
	}
	return elements
}

// wantedOffsets takes an offset for each chunk. It returns the tests that some active lane has each, and a way to
// ask that of one.
func (z *vectorizer) wantedOffsets(offsets []*ir.Value) (tests []*ir.Value, isWanted func(offset *ir.Value) *ir.Value) {
	isWanted = func(offset *ir.Value) *ir.Value {
		var lanes mask
		for chunk, own := range offsets {
			if own == offset {
				lanes = append(lanes, z.active[chunk])
			}
		}
		return z.any(lanes)
	}
	for _, offset := range offsets {
		tests = append(tests, isWanted(offset))
	}
	return tests, isWanted
}

func (z *vectorizer) store(v *ir.Value) {
	object := v.Access().Object
	if !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !z.of(arg).isUniform() }) {
		z.storeScalars(v)
		return
	}
	scatter := func() []*ir.Value {
		z.scatter(v)
		return nil
	}
	line, pattern := z.lineOf(v)
	if pattern == nil {
		z.remarkOn(v, scatters)
		scatter()
		return
	}
	z.prefetch(v, line, pattern)
	tests, bytes := line.guards, stretches(line.firsts, pattern.least, pattern.most)
	if isChecked(v) {
		tests = append(tests, z.inside(object, bytes)...)
	}
	// Memory that no other thread sees can be read, blended and written back, which beats a slow masked write.
	// It beats a quick one too where a read soon follows, which would wait for that to reach the cache.
	hasMasks := z.target.Traits().MaskedAccess
	blend := (!hasMasks && inFrame(object) || slices.Contains(z.program.privates, object)) && z.withinSlack(v.Access(), bytes)
	if pattern.hasGaps && !hasMasks && !blend {
		z.remarkOn(v, scatters)
		scatter()
		return
	}
	z.remarkOnPattern(v, pattern)
	write := func(m mask) func() []*ir.Value {
		return func() []*ir.Value {
			z.writeWindows(v, line, pattern, z.maskFor(m, v.Mem.Type()), blend)
			return nil
		}
	}
	if streams := z.streamTests(v, line, pattern); streams != nil {
		cached := write
		write = func(m mask) func() []*ir.Value {
			return func() []*ir.Value {
				return z.choose(append(streams, z.all(m)), false, z.streaming(cached(nil)), cached(m))
			}
		}
	}
	z.choose(tests, true, func() []*ir.Value {
		switch {
		case z.active == nil, !pattern.overlaps && (hasMasks || blend):
			return write(z.active)()
		case pattern.contiguous:
			return z.choose([]*ir.Value{z.all(z.active)}, false, write(nil), write(z.active))
		}
		return z.choose([]*ir.Value{z.all(z.active)}, false, write(nil), scatter)
	}, scatter)
}

func (z *vectorizer) storeScalars(v *ir.Value) {
	object, offset := v.Access().Object, z.first(v.Args[0], 0)
	var tests []*ir.Value
	if isChecked(v) {
		tests = append(tests, z.Op(ir.OpLtU, offset, z.room(object, v.AccessBytes())))
	}
	z.choose(tests, true, func() []*ir.Value {
		for i, x := range v.Args[1:] {
			z.write(z.addressOf(object, offset).plus(int64(i*v.Mem.Bytes())), v.Mem, z.first(x, 0), nil)
		}
		return nil
	}, func() []*ir.Value {
		if v.MayStraddle() {
			z.accessInGo(v)
		} else {
			z.request(Request{Site: v.Access().Site}, z.active, v.Args[:1])
		}
		return nil
	})
}
