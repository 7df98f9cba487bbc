package algorithms

import (
	"math/rand/v2"
	"slices"
)

// heldRows is how many rows of keys a CPU sorts in its registers.
func (j *job) heldRows(k kind) int {
	if j.hasManyRegisters() && k.bytes == 4 {
		return 16
	}
	return max(8, j.lanes)
}

func (j *job) window(k kind) int { return j.heldRows(k) * j.lanes }

// quicksort is for a CPU, and for at least a window of keys that have 32 or 64 bits.
func (j *job) quicksort(x array) {
	k := kernel{file: "quicksort", name: "recode", t: x.kind, settings: settings{{"HELD", j.heldRows(x.kind)}}}
	if k.t.isFloat = false; x.kind.isFloat {
		j.run(k, j.stream(x), x, 0)
		defer j.run(k, j.stream(x), x, 1)
	}
	switch k.t {
	case kindOf[int32]():
		quicksort[int32](j, k, x)
	case kindOf[uint32]():
		quicksort[uint32](j, k, x)
	case kindOf[int64]():
		quicksort[int64](j, k, x)
	default:
		quicksort[uint64](j, k, x)
	}
}

// unsorted is a range of keys.
type unsorted[I Integer] struct {
	from, to int
	pivot    I
	// peels says that the pivot is one more than the least key, so that the front of a split needs no more sorting.
	peels bool
}

// quicksort splits the long ranges until there are enough for all the threads, and then has each sort some.
func quicksort[I Integer](j *job, k kernel, x array) {
	keys, window, longest := elementsIn[I](x.Bytes), j.window(x.kind), x.len()
	if eager {
		longest = max(x.len()/3, window)
	} else if j.Threads > 1 {
		longest = max(x.len()/(j.Threads*spansPerThread), leastSortSpan)
	}
	var long []unsorted[I]
	var ready []int64
	add := func(from, to int) {
		switch {
		case to-from > longest:
			long = append(long, unsorted[I]{from: from, to: to, pivot: samplePivot(keys[from:to])})
		case to-from >= window:
			ready = append(ready, int64(from), int64(to))
		default:
			slices.Sort(keys[from:to])
		}
	}
	for add(0, len(keys)); len(long) > 0 && j.err == nil; {
		ranges := long
		long = nil
		for i, middle := range split(j, k, x, ranges) {
			switch r := ranges[i]; {
			case r.peels:
				add(middle, r.to)
			case middle > r.from:
				add(r.from, middle)
				add(middle, r.to)
			case r.pivot+1 > r.pivot: // or else all are the greatest of their type
				long = append(long, unsorted[I]{r.from, r.to, r.pivot + 1, true})
			}
		}
	}
	if k.name = "quicksort"; len(ready) > 0 {
		j.runGroups(k, len(ready)/2, x, send(j, ready), rand.Int())
	}
}

func samplePivot[I Integer](keys []I) I {
	var sample [31]I
	for i := range sample {
		sample[i] = keys[rand.IntN(len(keys))]
	}
	slices.Sort(sample[:])
	return sample[len(sample)/2]
}

// splitSpan is one group's share of a split, as kernels/quicksort.cl has it.
type splitSpan struct{ from, to, pivot, middle int64 }

// split moves each range's keys that are below its pivot to its front, and returns where those end. While the ranges
// are fewer than the threads, it splits spans of them, and then swaps what is on the wrong side.
func split[I Integer](j *job, k kernel, x array, ranges []unsorted[I]) (middles []int) {
	each := max(x.len()/j.Threads, 8*leastSortSpan)
	if eager {
		each = 2 * j.window(x.kind)
	}
	spansOf := func(r unsorted[I]) int { return max((r.to-r.from+each/4)/each, 1) }
	var spans []splitSpan
	for _, r := range ranges {
		bound := func(i int) int64 { return int64(r.from) + int64(r.to-r.from)*int64(i)/int64(spansOf(r)) }
		for i := range spansOf(r) {
			spans = append(spans, splitSpan{from: bound(i), to: bound(i + 1), pivot: int64(r.pivot)})
		}
	}
	k.name = "split_spans"
	if j.runGroups(k, len(spans), x, send(j, bytesOf(spans))); j.err != nil {
		return nil
	}
	var swaps []int64
	for _, r := range ranges {
		middle := int64(r.from)
		for _, p := range spans[:spansOf(r)] {
			middle += p.middle - p.from
		}
		middles, swaps = append(middles, int(middle)), appendSwaps(swaps, spans[:spansOf(r)], middle)
		spans = spans[spansOf(r):]
	}
	if k.name = "swap"; len(swaps) > 0 {
		j.runGroups(k, len(swaps)/3, x, send(j, swaps))
	}
	return middles
}

// appendSwaps pairs the backs of the spans that lie before the middle with the fronts that lie after it. A swap is two
// places and a length.
func appendSwaps(swaps []int64, spans []splitSpan, middle int64) []int64 {
	var from, to int64 // what is left of a front
	next := 0
	for _, p := range spans {
		for at, end := p.middle, min(p.to, middle); at < end; {
			for ; from >= to; next++ {
				from, to = max(spans[next].from, middle), spans[next].middle
			}
			length := min(end-at, to-from, 8*leastSortSpan)
			swaps, at, from = append(swaps, at, from, length), at+length, from+length
		}
	}
	return swaps
}
