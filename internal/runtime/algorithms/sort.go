package algorithms

import (
	"cmp"
	"context"
	"slices"
	"sort"
)

const (
	// fewSorted is the most keys for which a plain sort is quicker.
	fewSorted = 255
	// fewOnGPU is that for a GPU, whose sort takes many launches.
	fewOnGPU = 2048
	// leastSortSpan is the keys that repay a thread.
	leastSortSpan = 1 << 13
)

// Sort sorts as slices.Sort does.
func Sort[T Number](ctx context.Context, q Queue, x Array[T]) error {
	if x.Len() <= fewSorted && x.isAtHand() {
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
	case keys.Len() <= fewInserted && keys.isAtHand() && values.buffer == nil:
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
			sortPairs[K, V](j, operands[0], operands[1])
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
