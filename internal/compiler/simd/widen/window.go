package widen

import (
	"math/bits"
	"slices"

	"github.com/kiln/kiln/internal/compiler/simd/match"
	"github.com/kiln/kiln/internal/compiler/simd/plan"
	"github.com/kiln/kiln/internal/ir"
)

// A window is a register's worth of adjacent elements in memory. An access with a short stride moves the windows that
// cover its elements, and shuffles take the elements between the windows and the lanes.
//
//	before:  v = gather a[2*i]                       4 lanes
//	after:   w0 = read a[2*i : 2*i+4];  w1 = read a[2*i+4 : 2*i+8]
//	         v = shuffle w0, w1, [0 2 4 6]

// maxIrregularWindows is the most windows, with no regular stride, that are quicker to shuffle than records are.
const maxIrregularWindows = 4

// windowCover is the windows for one vector of lanes. It counts in elements, from that of the part's first lane.
type windowCover struct {
	starts  []int64 // the first element of each lane
	windows []int64 // the first element of each window, in rising order
	touched int     // how many different elements the lanes have
	stride  int     // from lane to lane, if that is a power of two and the windows lie end to end; otherwise 0
}

// coverElements lays windows over count elements from each of starts. It prefers windows that are aligned, counting
// from an element lead before the first lane's, if that takes no more of them. Accesses to neighbouring fields then
// use the same windows, and a read finds in one piece what a write left.
func coverElements(starts []int64, count, lead int64) windowCover {
	c, lanes := windowCover{starts: starts}, int64(len(starts))
	var touched, aligned []int64
	for _, start := range starts {
		for element := range count {
			touched = append(touched, start+element)
		}
	}
	slices.Sort(touched)
	for _, element := range slices.Compact(touched) {
		if last := len(c.windows) - 1; last < 0 || element >= c.windows[last]+lanes {
			c.windows = append(c.windows, element)
		}
		aligned, c.touched = append(aligned, (element+lead)&-lanes-lead), c.touched+1
	}
	if aligned = slices.Compact(aligned); len(aligned) == len(c.windows) {
		c.windows = aligned
	}
	if stride := starts[1] - starts[0]; c.hasStride(stride) && starts[0]-c.windows[0]+count <= stride &&
		bits.OnesCount64(uint64(stride)) == 1 && len(c.windows) == int(stride) &&
		c.windows[stride-1] == c.windows[0]+(stride-1)*lanes {
		c.stride = int(stride)
	}
	return c
}

func (c *windowCover) hasStride(stride int64) bool {
	for lane, start := range c.starts {
		if start != c.starts[0]+int64(lane)*stride {
			return false
		}
	}
	return true
}

// find returns the window that holds an element, and its lane there.
func (c *windowCover) find(element int64) (window, lane int) {
	window, found := slices.BinarySearch(c.windows, element)
	if !found {
		window--
	}
	return window, int(element - c.windows[window])
}

// tryWindows gives the access the windowed form, unless that takes too many windows.
func (s *strided) tryWindows() bool {
	size, count, lanes := int64(s.v.Mem.Bytes()), int(s.v.Count), s.lanes/vectorsPerPart(s.v.Mem.Type())
	_, lead := match.PlusConstant(s.offsets.firsts[0])
	var covers []windowCover
	for distances := range slices.Chunk(s.offsets.distances, lanes) {
		c := coverElements(tabulate(lanes, func(lane int) int64 { return distances[lane] / size }), int64(count), lead/size)
		// Without mask registers, picking from two whole registers takes two shuffles, one of them slow.
		slowShuffles := c.stride == 0 && len(c.windows) > maxIrregularWindows || !s.traits.MaskedAccess &&
			s.v.Op == ir.OpLoad && len(c.windows) >= count &&
			(s.v.AccessBytes()%plan.QuadBytes == 0 || len(c.windows) > maxIrregularWindows)
		if len(c.windows) > max(count*4/3, lanes/2) || slowShuffles && !s.inMemoryOrder && s.transposes(s.v, count) {
			return false
		}
		covers = append(covers, c)
	}
	s.form, s.covers, s.contiguous = windowed, covers, count == 1
	least, most := s.least, s.most
	for _, c := range covers {
		s.contiguous = s.contiguous && c.hasStride(1)
		s.hasGaps = s.hasGaps || c.touched < lanes*len(c.windows)
		s.needsAllLanes = s.needsAllLanes || c.touched < lanes*count
		s.least, s.most = min(s.least, c.windows[0]*size), max(s.most, (c.windows[len(c.windows)-1]+int64(lanes))*size-1)
	}
	s.overreads = s.least < least || s.most > most
	return true
}

// loadWindows builds a windowed or broadcast load.
func (s *strided) loadWindows(m mask) []*ir.Value {
	v, firsts := s.v, s.offsets.firsts
	size, perPart := int64(v.Mem.Bytes()), vectorsPerPart(v.Mem.Type())
	vectors := s.parts * perPart
	results := make([]*ir.Value, int(v.Count)*vectors)
	for i := range vectors {
		at := s.partAddress(i / perPart)
		// Parts with one offset share the loads of the first of them, unless each has a mask.
		twin := slices.Index(firsts, firsts[i/perPart])*perPart + i%perPart
		if m != nil {
			twin = i
		}
		var windows []*ir.Value
		if s.form == windowed && twin == i {
			for _, start := range s.covers[i%perPart].windows {
				windows = append(windows, s.read(at.plus(start*size), v.Mem, s.lanes/perPart, m.at(i), v.Flags&ir.Volatile))
			}
		}
		for element := range int(v.Count) {
			switch result := &results[element*vectors+i]; {
			case twin != i:
				*result = results[element*vectors+twin]
			case s.form == broadcast:
				*result = s.splat(s.read(at.plus(int64(element)*size), v.Mem, 0, nil, 0))
			case s.inMemoryOrder:
				*result = windows[element]
			default:
				*result = s.covers[i%perPart].toLanes(s.builder, windows, element)
			}
		}
	}
	return results
}

// storeWindows builds a windowed store.
func (s *strided) storeWindows(m mask, flags ir.Flags) {
	v, perPart := s.v, len(s.covers)
	for i := range s.parts * perPart {
		c := &s.covers[i%perPart]
		windows := tabulate(int(v.Count), func(element int) *ir.Value { return s.values.vectors(v.Args[1+element])[i] })
		masks := make([]*ir.Value, v.Count)
		if !s.inMemoryOrder {
			windows, masks = c.toWindows(s.builder, windows)
		}
		if !isOn(m.at(i)) {
			masks = c.maskToWindows(s.builder, m[i], v, masks)
		}
		for j, window := range windows {
			at, written := s.partAddress(i/perPart).plus(c.windows[j]*int64(v.Mem.Bytes())), masks[j]
			if s.blends && !isOn(written) && !isOff(written) {
				window, written = s.Op(ir.OpSelect, written, window, s.read(at, v.Mem, int(window.Lanes), nil, 0)), nil
			}
			s.write(at, v.Mem, window, written, flags)
		}
	}
}

// toLanes takes one element of each lane out of the windows.
func (c *windowCover) toLanes(b *builder, windows []*ir.Value, element int) *ir.Value {
	if c.stride != 0 {
		return b.unzipOne(windows, int(c.starts[0]-c.windows[0])+element)
	}
	sources, byPlace := make([]laneOf, len(c.starts)), make([]laneOf, len(c.starts))
	distinct := true
	for lane, start := range c.starts {
		window, place := c.find(start + int64(element))
		source := laneOf{windows[window], place}
		distinct = distinct && (byPlace[place].vector == nil || byPlace[place] == source)
		sources[lane], byPlace[place] = source, source
	}
	if !distinct || b.traits.MaskedAccess {
		return b.assemble(sources)
	}
	// No two wanted elements have one place in their windows, so cheap blends can bring them into one register first.
	blended := b.assemble(byPlace)
	return b.shuffle(blended, blended, func(lane int) int { return sources[lane].lane })
}

// toWindows puts each lane's elements in their windows. With each window comes a mask of the places that were filled,
// or nil if all were.
func (c *windowCover) toWindows(b *builder, elements []*ir.Value) (windows, filled []*ir.Value) {
	lanes, filled := len(c.starts), make([]*ir.Value, len(c.windows))
	if c.stride == len(elements) {
		return b.zip(elements), filled
	}
	// If no two lanes of a vector land at one place in their windows, one shuffle of it and cheap blends will do.
	placed := make([]*ir.Value, len(elements))
	for element, vector := range elements {
		if picks := c.permutation(element); picks != nil && !b.traits.MaskedAccess {
			placed[element] = b.Shuffle(vector, vector, picks)
		}
	}
	for i, window := range c.windows {
		sources, isFilled := make([]laneOf, lanes), make([]uint64, lanes)
		for lane, start := range c.starts {
			for element, vector := range elements {
				switch place := start + int64(element) - window; {
				case place < 0 || place >= int64(lanes):
				case placed[element] != nil:
					sources[place], isFilled[place] = laneOf{placed[element], int(place)}, 1
				default:
					sources[place], isFilled[place] = laneOf{vector, lane}, 1
				}
			}
		}
		windows = append(windows, b.assemble(sources))
		if slices.Contains(isFilled, 0) {
			filled[i] = b.Vector(ir.Bool, isFilled)
		}
	}
	return windows, filled
}

// permutation gives, for each place in a window, the lane whose element lands there. It is nil if several do.
func (c *windowCover) permutation(element int) []uint64 {
	picks, taken := make([]uint64, len(c.starts)), uint64(0)
	for lane, start := range c.starts {
		_, place := c.find(start + int64(element))
		picks[place], taken = uint64(lane), taken|1<<place
	}
	if bits.OnesCount64(taken) < len(picks) {
		return nil
	}
	return picks
}

// maskToWindows turns the mask of a store's lanes into one for each window, given the places that are filled in each.
// Masks cannot be shuffled, so it goes by way of integers.
func (c *windowCover) maskToWindows(b *builder, m, store *ir.Value, filled []*ir.Value) []*ir.Value {
	if c.stride == 1 || isOff(m) {
		return repeat(m, len(filled))
	}
	t := ir.I32
	if store.Mem.Bytes() == 8 {
		t = ir.I64
	}
	zero := b.Floating(ir.OpConst, t, m.Lanes, 0)
	windows, _ := c.toWindows(b, repeat(b.Op(ir.OpSelect, m, b.Like(zero, t.Ones()), zero), int(store.Count)))
	for i, window := range windows {
		windows[i] = b.Op(ir.OpLtS, window, zero)
		if filled[i] != nil {
			windows[i] = b.Op(ir.OpAnd, windows[i], filled[i])
		}
	}
	return windows
}
