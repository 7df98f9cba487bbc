package algorithms

import (
	"math"
	"math/bits"
)

const (
	digits = 256
	// leadingDigits tell nearly all keys apart, unless they are far from random.
	leadingDigits = 4
)

// radix is a stable sort of some keys, with their values if they have any.
type radix struct {
	*job
	given, spare [2]array // the keys and the values
	base         value    // no key is less, if they are integers
	descending   bool
}

// newRadix also returns the number of digits, without the high ones of integers that lie close together.
func newRadix[K Number](j *job, keys, values array) (r radix, base K, passes int) {
	switch passes = sizeOf[K](); {
	case keys.len() < 2:
		return radix{job: j}, 0, 0
	case isFloat[K]():
	case passes == 8 || passes > 1 && !j.isGPU:
		base = reduce[K](j, Min, keys)
		passes = divideUp(bits.Len64(uint64(reduce[K](j, Max, keys))-uint64(base)), 8)
	case keys.kind.isSigned:
		base = K(int64(-1) << (8*passes - 1))
	}
	r = radix{job: j, given: [2]array{keys, values}, base: valueOf(base)}
	if r.spare[0] = j.temporary(keys.kind, keys.len()); values.Bytes != nil {
		r.spare[1] = j.temporary(values.kind, values.len())
	}
	return r, base, passes
}

func radixSort[K Number](j *job, keys, values array, descending bool) {
	r, _, passes := newRadix[K](j, keys, values)
	r.descending = descending
	r.sort(0, passes)
}

// sortPairs has a CPU sort long keys by their leading digits, and then each run in which those are equal.
func sortPairs[K, V Number](j *job, keys, values array) {
	r, base, passes := newRadix[K](j, keys, values)
	if j.discrete != nil || passes <= leadingDigits+1 || j.Threads > 8 {
		r.sort(0, passes)
		return
	}
	rest := passes - leadingDigits
	r.sort(rest, passes)
	leading := func(key K) uint64 { // as in kernels/radix.cl
		switch size := math.Float64bits(float64(key)) << 1 >> 1; {
		case !isFloat[K]():
			return uint64(key-base) >> (8 * rest)
		case isNaN(key):
			return 0
		case key < 0:
			return (1<<63 - size) >> (8 * rest)
		default:
			return (1<<63 + size) >> (8 * rest)
		}
	}
	all, carried := elementsIn[K](keys.Bytes), elementsIn[V](values.Bytes)
	for from, to := 0, 1; from < len(all) && j.err == nil; from, to = to, to+1 {
		for first := leading(all[from]); to < len(all) && leading(all[to]) == first; {
			to++
		}
		if to-from > fewInserted {
			run, mark := r, len(j.pieces)
			run.given = [2]array{keys.slice(from, to), values.slice(from, to)}
			run.spare = [2]array{r.spare[0].slice(from, to), r.spare[1].slice(from, to)}
			run.sort(0, rest)
			j.dropTemporaries(mark)
		} else if to-from > 1 {
			sortByKeyPlain(all[from:to], carried[from:to])
		}
	}
}

// sort makes a pass for each digit from first up to end.
func (r radix) sort(first, end int) {
	if first == end {
		return
	}
	from, to := r.given, r.spare
	k, c := r.plan()
	counts := r.temporary(countKind, digits*c.spans)
	for digit := first; digit < end; digit++ {
		k.name = "count"
		r.runGroups(k, c.spans, counts, from[0], r.base, 8*digit, c.n, c.each)
		if r.discrete == nil {
			scanPlain(Sum, true, elementsIn[uint32](counts.Bytes), elementsIn[uint32](counts.Bytes))
		} else {
			r.scan(Sum, true, counts, counts)
		}
		k.name = "scatter"
		r.runGroups(k, c.spans, to[0], to[1], counts, from[0], from[1], r.base, 8*digit, c.n, c.each)
		from, to = to, from
	}
	for i := range from {
		if (end-first)%2 == 1 && from[i].Bytes != nil {
			r.copy(to[i], from[i])
		}
	}
}

// plan cuts the keys among whole groups.
func (r radix) plan() (kernel, cut) {
	keys, values := r.given[0], r.given[1]
	carries := flag(values.Bytes != nil)
	k := kernel{file: "radix", t: keys.kind, u: kind{bytes: max(values.kind.bytes, 1)}, wide: 4 - carries}
	c, perThread := r.cut(keys.len(), r.grain(), 4*leastSortSpan), 0
	if r.isGPU {
		switch perThread = 16; {
		case r.subGroups == 1 || eager:
			perThread = 2 // each key costs many barriers
		case max(k.t.bytes, k.u.bytes) == 8:
			perThread, k.wide = 12, 3-carries
		}
		// Groups that each take one tile write side by side, which lets the cache join their short pieces.
		const mostPerUnit = 256
		c.each = roundUp(divideUp(c.n, r.Threads*mostPerUnit), wideGroup*perThread)
		if eager {
			c.each *= 2
		}
		c.spans = divideUp(c.n, c.each)
	}
	k.settings = settings{{"CARRIES", carries}, {"DESCENDING", flag(r.descending)}, {"KEYS", perThread}}
	return k, c
}
