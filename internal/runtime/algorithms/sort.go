package algorithms

import (
	"cmp"
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sort"
)

const (
	// fewSorted is the most keys for which a plain sort is quicker.
	fewSorted = 256
	// fewOnGPU is that for a GPU, whose sort takes many launches.
	fewOnGPU = 2048
	// leastSortPart is the keys that repay a thread.
	leastSortPart = 1 << 13
	digits        = 256
)

// Sort sorts as slices.Sort does.
func Sort[T Number](ctx context.Context, q Queue, x Array[T]) error {
	if x.Len() <= fewSorted && isAtHand(x.buffer, nil) {
		slices.Sort(x.elements)
		return nil
	}
	return sortOn(ctx, q, x)
}

func sortOn[T Number](ctx context.Context, q Queue, x Array[T]) error {
	t := task{operands: []operand{output(x)}, isShort: x.Len() <= fewSorted, slowOnGPU: x.Len() <= fewOnGPU}
	t.isCounting = true
	t.plain = func() error {
		slices.Sort(x.elements)
		return nil
	}
	t.kernels = func(j *job, operands []array) error {
		switch keys := operands[0]; {
		case j.discrete == nil && slices.IsSorted(x.elements):
		case j.discrete == nil && isDescending(x.elements):
			slices.Reverse(x.elements)
		case j.discrete == nil && keys.kind.bytes >= 4 && keys.len() >= j.window(keys.kind):
			j.quicksort(keys)
		default:
			radixSort[T](j, keys, array{}, false)
		}
		return nil
	}
	return t.perform(ctx, q)
}

func isDescending[T Number](x []T) bool {
	for i := 1; i < len(x); i++ {
		if cmp.Less(x[i-1], x[i]) {
			return false
		}
	}
	return true
}

// SortByKey sorts keys stably, and moves the values with them.
func SortByKey[K, V Number](ctx context.Context, q Queue, keys Array[K], values Array[V]) error {
	switch {
	case keys.Len() != values.Len():
		return errLengths("keys", keys, "values", values)
	case overlap(keys.elements, values.elements):
		return errOverlap("keys", "values")
	case keys.Len() <= fewInserted && isAtHand(keys.buffer, values.buffer):
		sortByKeyPlain(keys.elements, values.elements)
		return nil
	}
	return sortByKeyOn(ctx, q, keys, values)
}

func sortByKeyOn[K, V Number](ctx context.Context, q Queue, keys Array[K], values Array[V]) error {
	t := task{operands: []operand{output(keys), output(values)}, isShort: keys.Len() <= fewInserted, isCounting: true}
	t.slowOnGPU = keys.Len() <= fewOnGPU
	t.plain = func() error {
		sortByKeyPlain(keys.elements, values.elements)
		return nil
	}
	t.kernels = func(j *job, operands []array) error {
		if j.discrete != nil || !slices.IsSorted(keys.elements) {
			radixSort[K](j, operands[0], operands[1], false)
		}
		return nil
	}
	return t.perform(ctx, q)
}

// fewInserted is the most pairs for which an insertion sort is quickest.
const fewInserted = 160

func sortByKeyPlain[K, V Number](keys []K, values []V) {
	if len(keys) > fewInserted {
		sort.Stable(pairs[K, V]{keys, values})
		return
	}
	values = values[:len(keys)]
	for i, key := range keys {
		carried := values[i]
		for ; i > 0 && cmp.Less(key, keys[i-1]); i-- {
			keys[i], values[i] = keys[i-1], values[i-1]
		}
		keys[i], values[i] = key, carried
	}
}

type pairs[K, V Number] struct {
	keys   []K
	values []V
}

func (p pairs[K, V]) Len() int           { return len(p.keys) }
func (p pairs[K, V]) Less(i, j int) bool { return cmp.Less(p.keys[i], p.keys[j]) }

func (p pairs[K, V]) Swap(i, j int) {
	p.keys[i], p.keys[j], p.values[i], p.values[j] = p.keys[j], p.keys[i], p.values[j], p.values[i]
}

// radixSort is stable. There may be no values. It leaves out the high digits of integers that lie close together.
func radixSort[K Number](j *job, keys, values array, descending bool) {
	var base K
	passes := sizeOf[K]()
	switch {
	case keys.len() < 2:
		return
	case isFloat[K]():
	case passes == 8 || passes > 1 && !j.isGPU:
		base = reduce[K](j, Min, keys)
		passes = divideUp(bits.Len64(uint64(reduce[K](j, Max, keys))-uint64(base)), 8)
	case keys.kind.isSigned:
		base = K(int64(-1) << (8*passes - 1))
	}
	j.radixPasses(keys, values, valueOf(base), passes, descending)
}

func (j *job) radixPasses(keys, values array, base value, passes int, descending bool) {
	carries := values.Bytes != nil
	from, to := [2]array{keys, values}, [2]array{j.temporary(keys.kind, keys.len())}
	if carries {
		to[1] = j.temporary(values.kind, values.len())
	}
	k := kernel{file: "radix", t: keys.kind, u: kind{bytes: max(values.kind.bytes, 1)}, isWide: true}
	c, perThread := j.cut(keys.len(), j.grain(), 4*leastSortPart), 0
	if j.isGPU {
		perThread = 16
		if max(keys.kind.bytes, values.kind.bytes) == 8 {
			perThread = 12
		}
		if j.subGroups == 1 || eager {
			perThread = 2 // each key costs many barriers
		}
		const groupsPerUnit = 8
		c.each = roundUp(divideUp(c.n, j.Threads*groupsPerUnit), wideGroup*perThread)
		c.parts = divideUp(c.n, c.each)
	}
	k.settings = settings{{"CARRIES", flag(carries)}, {"DESCENDING", flag(descending)}, {"KEYS", perThread}}
	counts := j.temporary(countKind, digits*c.parts)
	for pass := range passes {
		k.name = "count"
		j.runGroups(k, c.parts, counts, from[0], base, 8*pass, c.n, c.each)
		if j.discrete == nil {
			scanPlain(Sum, true, elementsIn[uint32](counts.Bytes), elementsIn[uint32](counts.Bytes))
		} else {
			j.scan(Sum, true, counts, counts)
		}
		k.name = "scatter"
		j.runGroups(k, c.parts, to[0], to[1], counts, from[0], from[1], base, 8*pass, c.n, c.each)
		from, to = to, from
	}
	for i := 0; passes%2 == 1 && i < 1+flag(carries); i++ {
		j.copy(to[i], from[i])
	}
}

// heldRows is how many rows of keys a CPU sorts in its registers.
func (j *job) heldRows(k kind) int {
	if j.hasManyRegisters() && k.bytes == 4 {
		return 16
	}
	return 8
}

func (j *job) window(k kind) int { return j.heldRows(k) * j.lanes }

// quicksort is for a CPU. It splits the longest ranges side by side until all the threads have enough, and sorts those.
func (j *job) quicksort(x array) {
	k, isFloat := kernel{file: "quicksort", t: x.kind, settings: settings{{"HELD", j.heldRows(x.kind)}}}, x.kind.isFloat
	recode := func(back int) {
		if k.name = "recode"; isFloat {
			j.run(k, j.stream(x), x, back)
		}
	}
	k.t.isFloat = false
	recode(0)
	k.name = "quicksort"
	longest := x.len()
	if eager {
		longest = max(x.len()/3, j.window(x.kind))
	} else if j.Threads > 1 {
		longest = max(x.len()/(j.Threads*partsPerThread), leastSortPart)
	}
	var ready []int64
	for long := []int64{0, int64(x.len())}; len(long) > 0 && j.err == nil; {
		if long[1]-long[0] <= int64(longest) { // only at first
			ready = long
			break
		}
		middles := slices.Clone(long)
		j.runGroups(k, len(long)/2, x, send(j, middles), 1, rand.Int())
		var next []int64
		for i := range long {
			from, to := min(long[i], middles[i]), max(long[i], middles[i])
			if to-from > int64(longest) {
				next = append(next, from, to)
			} else if to-from >= int64(j.window(x.kind)) {
				ready = append(ready, from, to)
			} else {
				sortIntegers(k.t, x.slice(int(from), int(to)).Bytes)
			}
		}
		long = next
	}
	if len(ready) > 0 {
		j.runGroups(k, len(ready)/2, x, send(j, ready), 0, rand.Int())
	}
	recode(1)
}

func sortIntegers(k kind, bytes []byte) {
	switch k {
	case kindOf[int32]():
		slices.Sort(elementsIn[int32](bytes))
	case kindOf[uint32]():
		slices.Sort(elementsIn[uint32](bytes))
	case kindOf[int64]():
		slices.Sort(elementsIn[int64](bytes))
	default:
		slices.Sort(elementsIn[uint64](bytes))
	}
}
