package deepcopy

import (
	"cmp"
	"math/bits"
	"slices"
)

// sortBy sorts items by a key. A graph can have millions of parts, so it is a radix sort.
func sortBy[T any](items []T, keyOf func(*T) uint64) {
	const handful, few, digitBits = 16, 256, 11
	type keyed struct {
		key   uint64
		index int
	}
	sorted, previous, differing := true, uint64(0), uint64(0)
	for i := range items {
		key := keyOf(&items[i])
		if i > 0 {
			sorted, differing = sorted && previous <= key, differing|(previous^key)
		}
		previous = key
	}
	if sorted {
		return
	}
	if len(items) <= handful { // as a kernel's fields are: an insertion sort needs no memory
		for i := range items {
			for ; i > 0 && keyOf(&items[i-1]) > keyOf(&items[i]); i-- {
				items[i-1], items[i] = items[i], items[i-1]
			}
		}
		return
	}
	order := make([]keyed, len(items))
	for i := range items {
		order[i] = keyed{keyOf(&items[i]), i}
	}
	if len(items) < few {
		slices.SortFunc(order, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
		differing = 0
	}
	for spare := make([]keyed, len(order)); differing != 0; order, spare = spare, order {
		shift := bits.TrailingZeros64(differing)
		differing &^= (1<<digitBits - 1) << shift
		var starts [1<<digitBits + 1]int
		for _, k := range order {
			starts[k.key>>shift%(1<<digitBits)+1]++
		}
		for digit := range 1 << digitBits {
			starts[digit+1] += starts[digit]
		}
		for _, k := range order {
			at := &starts[k.key>>shift%(1<<digitBits)]
			spare[*at] = k
			*at++
		}
	}
	// Each cycle of the permutation is carried out in place, which spares a second copy of the items.
	for start := range order {
		if order[start].index == start {
			continue
		}
		first, at := items[start], start
		for from := order[at].index; from != start; at, from = from, order[from].index {
			items[at], order[at].index = items[from], at
		}
		items[at], order[at].index = first, at
	}
}
