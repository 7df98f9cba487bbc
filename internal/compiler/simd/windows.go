package simd

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/ir"
)

// pattern covers the elements that a chunk's lanes touch with windows: runs of adjacent elements, one register each.
// Shuffles take the elements between the windows and the lanes.
type pattern struct {
	parts       []partPattern // for each register of the chunk
	least, most int64         // the first and last byte in any window, from the first lane's offset
	contiguous  bool          // each register is one window, in order
	repeated    bool          // all lanes touch the same elements
	hasGaps     bool          // some window holds an element that no lane touches
	overlaps    bool          // lanes of one register touch the same element
	overreaches bool          // some such element lies outside the span of those that are touched
	// Lanes that are apart have no windows. They move records, or else single elements.
	apart, single bool
	stacked       int // chunks whose elements make a record together
}

// partPattern counts in elements, from the chunk's first lane's.
type partPattern struct {
	starts  []int64 // of each lane
	windows []int64
	stride  int // from lane to lane, if that is one power of two and the windows lie end to end; else 0
}

// patternOf returns nil if going lane by lane is better.
func (z *vectorizer) patternOf(v *ir.Value, l line) *pattern {
	size, count := int64(v.Mem.Bytes()), int64(v.Count)
	switch {
	case slices.ContainsFunc(l.distances, func(distance int64) bool { return distance%size != 0 }):
		return nil
	case l.isFlat() && v.Op == ir.OpStore:
		return nil
	case l.isFlat():
		return &pattern{most: v.AccessBytes() - 1, repeated: true}
	}
	least, most := l.reach()
	most += v.AccessBytes() - 1
	p := &pattern{least: least, most: most, contiguous: count == 1}
	_, lead := splitConstant(l.firsts[0])
	lanes := z.chunk * 4 / v.Mem.Type().Bytes()
	var all []int64
	for distances := range slices.Chunk(l.distances, lanes) {
		part := partPattern{starts: make([]int64, lanes)}
		var touched []int64
		for lane, distance := range distances {
			part.starts[lane] = distance / size
			p.contiguous = p.contiguous && part.starts[lane] == part.starts[0]+int64(lane)
			for element := range count {
				touched = append(touched, part.starts[lane]+element)
			}
		}
		slices.Sort(touched)
		touched = slices.Compact(touched)
		if part.cover(touched, count, lead/size); len(part.windows) > max(int(count)*4/3, lanes/2) || z.prefersRecords(v, &part) {
			return z.apartPattern(v, l)
		}
		p.hasGaps = p.hasGaps || len(touched) < lanes*len(part.windows)
		p.least = min(p.least, part.windows[0]*size)
		p.most = max(p.most, (part.windows[len(part.windows)-1]+int64(lanes))*size-1)
		p.parts, all = append(p.parts, part), append(all, touched...)
	}
	p.overreaches, p.overlaps = p.least < least || p.most > most, len(all) < z.chunk*int(count)
	return p
}

// cover lays windows over the touched elements. If it takes no more of them, they go where those of the neighbouring
// fields would, counting from an element that is lead before the first lane's: then they end with the records, and
// a read finds what a write left in one piece.
func (part *partPattern) cover(touched []int64, count, lead int64) {
	lanes := int64(len(part.starts))
	var aligned []int64
	for _, element := range touched {
		if last := len(part.windows) - 1; last < 0 || element >= part.windows[last]+lanes {
			part.windows = append(part.windows, element)
		}
		aligned = append(aligned, (element+lead)&-lanes-lead)
	}
	if aligned = slices.Compact(aligned); len(aligned) == len(part.windows) {
		part.windows = aligned
	}
	stride := part.starts[1] - part.starts[0]
	for lane, start := range part.starts {
		if start != part.starts[0]+int64(lane)*stride {
			return
		}
	}
	if part.starts[0]-part.windows[0]+count <= stride && bits.OnesCount64(uint64(stride)) == 1 &&
		len(part.windows) == int(stride) && part.windows[stride-1] == part.windows[0]+(stride-1)*lanes {
		part.stride = int(stride)
	}
}

func picksBy(lanes int, pick func(lane int) int) []uint64 {
	picks := make([]uint64, lanes)
	for lane := range picks {
		picks[lane] = uint64(pick(lane))
	}
	return picks
}

// readWindows returns the parts of each element in turn. Only a contiguous pattern may have a mask.
func (z *vectorizer) readWindows(v *ir.Value, l line, p *pattern, m mask) []*ir.Value {
	if p.apart {
		return z.readApart(v, l, p)
	}
	size, halves := int64(v.Mem.Bytes()), v.Mem.Type().Bytes()/4
	lanes, parts := z.chunk/halves, z.chunks*halves
	results := make([]*ir.Value, int(v.Count)*parts)
	for i := range parts {
		first := l.firsts[i/halves]
		at := z.addressOf(v.Access().Object, first)
		var windows []*ir.Value
		twin := slices.Index(l.firsts, first)*halves + i%halves
		if m != nil {
			twin = i
		}
		if !p.repeated && twin == i {
			for _, start := range p.parts[i%halves].windows {
				window := z.read(ir.OpRead, at.plus(start*size), v.Mem, lanes, m.part(i))
				window.Flags = v.Flags & ir.Volatile
				windows = append(windows, window)
			}
		}
		for element := range int(v.Count) {
			switch result := &results[element*parts+i]; {
			case twin != i:
				*result = results[element*parts+twin]
			case p.repeated:
				*result = z.splat(z.read(ir.OpRead, at.plus(int64(element)*size), v.Mem, 0, nil))
			case z.inMemoryOrder[v]:
				*result = windows[element]
			default:
				*result = z.pickLanes(&p.parts[i%halves], windows, element)
			}
		}
	}
	return results
}

// pickLanes takes one element of each lane out of the windows.
func (z *vectorizer) pickLanes(part *partPattern, windows []*ir.Value, element int) *ir.Value {
	lanes := len(part.starts)
	if part.stride != 0 {
		return z.unzipOne(windows, int(part.starts[0]-part.windows[0])+element)
	}
	sources, owners := make([]origin, lanes), make([]origin, lanes)
	distinct := true
	for lane, start := range part.starts {
		window, place := part.place(start + int64(element))
		s := origin{windows[window], place}
		distinct = distinct && (owners[s.lane].vector == nil || owners[s.lane] == s)
		sources[lane], owners[s.lane] = s, s
	}
	if !distinct || z.target.Traits().MaskedAccess {
		return z.assemble(sources)
	}
	// The wanted elements sit in different lanes, so cheap blends can bring them into one register first.
	blended := z.assemble(owners)
	return z.Shuffle(blended, blended, picksBy(lanes, func(lane int) int { return sources[lane].lane }))
}

// origin is a lane of a vector. Without a vector, any value will do.
type origin struct {
	vector *ir.Value
	lane   int
}

// assemble builds a vector from lanes of others, taking in one more vector with each shuffle.
func (z *vectorizer) assemble(sources []origin) *ir.Value {
	var vectors []*ir.Value
	for _, s := range sources {
		if s.vector != nil && !slices.Contains(vectors, s.vector) {
			vectors = append(vectors, s.vector)
		}
	}
	result := vectors[0]
	for i := min(1, len(vectors)-1); i < len(vectors); i++ {
		result = z.Shuffle(result, vectors[i], picksBy(len(sources), func(lane int) int {
			switch s := sources[lane]; {
			case i <= 1 && s.vector == vectors[0]:
				return s.lane
			case s.vector == vectors[i]:
				return len(sources) + s.lane
			}
			return lane
		}))
	}
	return result
}

// writeWindows writes a store's elements. A pattern that overlaps may have no mask.
func (z *vectorizer) writeWindows(v *ir.Value, l line, p *pattern, m mask, blend bool) {
	if p.apart {
		z.writeApart(v, l, p)
		return
	}
	size, halves := int64(v.Mem.Bytes()), len(p.parts)
	for i := range z.chunks * halves {
		part, elements := &p.parts[i%halves], make([]*ir.Value, v.Count)
		for element := range elements {
			elements[element] = z.vector(v.Args[1+element])[i]
		}
		windows, lanes := elements, make([]*ir.Value, len(elements))
		if !z.inMemoryOrder[v] {
			windows, lanes = z.fillWindows(part, elements)
		}
		if !isOn(m.part(i)) {
			lanes = z.spreadMask(part, m[i], v.Mem.Type().Bytes(), len(elements), lanes)
		}
		for j, window := range windows {
			at, written := z.addressOf(v.Access().Object, l.firsts[i/halves]).plus(part.windows[j]*size), lanes[j]
			if blend && !isOn(written) && !isOff(written) {
				window, written = z.Op(ir.OpSelect, written, window, z.read(ir.OpRead, at, v.Mem, int(window.Lanes), nil)), nil
			}
			z.write(at, v.Mem, window, written)
		}
	}
}

// spreadMask takes a mask to the places in the windows where its lanes' elements are.
func (z *vectorizer) spreadMask(part *partPattern, m *ir.Value, bytes, count int, filled []*ir.Value) []*ir.Value {
	if part.stride == 1 || isOff(m) {
		return slices.Repeat([]*ir.Value{m}, len(filled))
	}
	t := ir.I32
	if bytes == 8 {
		t = ir.I64
	}
	zero := z.Floating(ir.OpConst, t, m.Lanes, 0)
	windows, _ := z.fillWindows(part, slices.Repeat([]*ir.Value{z.Op(ir.OpSelect, m, z.Like(zero, t.Ones()), zero)}, count))
	for i, window := range windows {
		if windows[i] = z.Op(ir.OpLtS, window, zero); filled[i] != nil {
			windows[i] = z.Op(ir.OpAnd, windows[i], filled[i])
		}
	}
	return windows
}

// fillWindows puts the lanes' elements in their windows. With each comes a mask of the filled places, or nil for all.
func (z *vectorizer) fillWindows(part *partPattern, elements []*ir.Value) (windows, filled []*ir.Value) {
	lanes := len(part.starts)
	filled = make([]*ir.Value, len(part.windows))
	if part.stride == len(elements) {
		return z.zip(elements), filled
	}
	// Where a register's lanes all land in different places of their windows, one shuffle of it and blends will do.
	moved := make([]*ir.Value, len(elements))
	for element, vector := range elements {
		if picks := part.landings(element); picks != nil && !z.target.Traits().MaskedAccess {
			moved[element] = z.Shuffle(vector, vector, picks)
		}
	}
	for i, windowStart := range part.windows {
		sources, flags := make([]origin, lanes), make([]uint64, lanes)
		for lane, start := range part.starts {
			for element, vector := range elements {
				if place := start + int64(element) - windowStart; place >= 0 && place < int64(lanes) {
					if sources[place], flags[place] = (origin{vector, lane}), 1; moved[element] != nil {
						sources[place] = origin{moved[element], int(place)}
					}
				}
			}
		}
		windows = append(windows, z.assemble(sources))
		if slices.Contains(flags, 0) {
			filled[i] = z.Vector(ir.Bool, flags)
		}
	}
	return windows, filled
}

// place is the window that holds an element, and where.
func (part *partPattern) place(element int64) (window, lane int) {
	window, found := slices.BinarySearch(part.windows, element)
	if !found {
		window--
	}
	return window, int(element - part.windows[window])
}

// landings gives, for each place of a window, the lane whose element goes there, or nil if there are several.
func (part *partPattern) landings(element int) []uint64 {
	picks, taken := make([]uint64, len(part.starts)), uint64(0)
	for lane, start := range part.starts {
		_, place := part.place(start + int64(element))
		picks[place], taken = uint64(lane), taken|1<<place
	}
	if bits.OnesCount64(taken) < len(picks) {
		return nil
	}
	return picks
}
