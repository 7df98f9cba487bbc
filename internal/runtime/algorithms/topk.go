package algorithms

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	// fewRanked is the most elements for which the plain loop is quicker.
	fewRanked = 4096
	// fewInList is the greatest k for which a sorted list is quicker than a heap.
	fewInList = 16
	// mostInHeap is the greatest k for which the host's heap is quicker than a GPU's sort.
	mostInHeap = 512
)

// TopK finds the greatest elements, as many as values has room for, and their indices.
func TopK[T Number, I Integer](ctx context.Context, q Queue, values []T, indices []I, x Array[T]) error {
	switch last := x.Len() - 1; {
	case x.isMissing():
		return ErrNoBuffer
	case len(values) != len(indices):
		return errLengths("values", OfSlice(values), "indices", OfSlice(indices))
	case len(values) > x.Len():
		return fmt.Errorf("algo: cannot take the greatest %d of %d elements", len(values), x.Len())
	case last > 0 && int(I(last)) != last:
		return fmt.Errorf("algo: an index of type %T cannot hold %d", I(0), last)
	case overlap(values, x.elements):
		return errOverlap("values", "x")
	case overlap(indices, x.elements):
		return errOverlap("indices", "x")
	case overlap(values, indices):
		return errOverlap("values", "indices")
	case len(values) == 0:
		return nil
	case x.Len() <= fewRanked && x.isAtHand():
		topKPlain(values, indices, x.elements)
		return nil
	}
	return topKOn(ctx, q, values, indices, x)
}

func topKOn[T Number, I Integer](ctx context.Context, q Queue, values []T, indices []I, x Array[T]) error {
	t := task{operands: []operand{input(x)}, isShort: x.Len() <= fewRanked, isCounting: true}
	t.plain = func() error {
		topKPlain(values, indices, x.elements)
		return nil
	}
	t.kernels = func(j *job, operands []array) error {
		switch k, n := len(values), x.Len(); {
		case j.isGPU && k > mostInHeap, k > n/32:
			topKBySorting(j, values, indices, operands[0])
		case k > n/(4*columns) && !eager:
			topKPlain(values, indices, fetch[T](j, operands[0]))
		default:
			topKByChunks(j, values, indices, operands[0])
		}
		return nil
	}
	return t.perform(ctx, q)
}

func topKBySorting[T Number, I Integer](j *job, values []T, indices []I, x array) {
	keys, places := j.clone(x), j.ramp(x.len(), 1)
	radixSort[T](j, keys, places, true)
	copy(values, fetch[T](j, keys.slice(0, len(values))))
	for i, place := range fetch[uint32](j, places.slice(0, len(values))) {
		indices[i] = I(place)
	}
}

// topKByChunks looks only in the k chunks whose own greatest elements are greatest, since no other can have one of the
// results. A chunk's size makes the two searches equally long.
func topKByChunks[T Number, I Integer](j *job, values []T, indices []I, x array) {
	shift := max(bits.Len(uint(math.Sqrt(float64(x.len()/len(values)))))-1, bits.Len(columns-1))
	if j.isGPU && !eager {
		shift = max(shift, 9) // what a warp loads at a time
	}
	size := 1 << shift
	greatest := fetch[T](j, j.reduceChunks(maxNumber, x, size, true))
	chunks := make([]uint32, min(len(values), len(greatest)))
	topKPlain(values[:len(chunks)], chunks, greatest)
	best := heap[T, I]{values: values[:0:len(values)], indices: indices}
	best.floor, best.hasFloor = values[len(values)-1], len(chunks) == len(values) && !isNaN(values[len(values)-1])
	slices.Sort(chunks)
	var gathered []T
	if j.discrete != nil {
		all := j.result(x.kind, len(chunks)*size)
		k := kernel{file: "move", name: "gather", t: kind{bytes: x.kind.bytes}}
		j.run(k, j.stream(all), all, x, x.len(), send(j, chunks), shift)
		gathered = fetch[T](j, all)
	}
	for i, number := range chunks {
		first := int(number) * size
		if elements := elementsIn[T](x.slice(first, first+size).Bytes); gathered == nil {
			best.offer(elements, first)
		} else {
			best.offer(gathered[i*size:][:len(elements)], first)
		}
	}
	best.sort()
}

func topKPlain[T Number, I Integer](values []T, indices []I, x []T) {
	if len(values) > fewInList && len(x) > fewInserted {
		best := heap[T, I]{values: values[:0:len(values)], indices: indices}
		best.offer(x, 0)
		best.sort()
		return
	}
	indices = indices[:len(values)]
	for i := 0; i < len(x); i++ {
		at := min(i, len(values)-1)
		if i > at {
			if i = firstAbove(x, i, values[at]); i == len(x) {
				break
			}
		}
		element := x[i]
		for ; at > 0 && !(values[at-1] >= element) && !isNaN(element); at-- {
			values[at], indices[at] = values[at-1], indices[at-1]
		}
		values[at], indices[at] = element, I(i)
	}
}

// heap has the best elements so far, as many as values has capacity for. Once it is full, the worst of them is first.
type heap[T Number, I Integer] struct {
	values  []T
	indices []I
	// floor, if there is one, is known to be no greater than any of the results.
	floor    T
	hasFloor bool
}

// offer takes elements whose indices start at first, which is past those of all before.
func (h *heap[T, I]) offer(x []T, first int) {
	for ; len(h.values) < cap(h.values); x, first = x[1:], first+1 {
		for h.hasFloor && len(x) > 0 && !(x[0] >= h.floor) {
			x, first = x[1:], first+1
		}
		if len(x) == 0 {
			return
		}
		h.indices[len(h.values)] = I(first)
		if h.values = append(h.values, x[0]); len(h.values) == cap(h.values) {
			for i := len(h.values)/2 - 1; i >= 0; i-- {
				h.sink(i, len(h.values), h.values[i], h.indices[i])
			}
		}
	}
	for i := firstAbove(x, 0, h.values[0]); i < len(x); i = firstAbove(x, i+1, h.values[0]) {
		h.sink(0, len(h.values), x[i], I(first+i))
	}
}

// firstAbove is the index, from i on, of the first element that ranks above worst.
func firstAbove[T Number](x []T, i int, worst T) int {
	for ; uint(i) < uint(len(x)); i++ {
		if !(x[i] <= worst) && !isNaN(x[i]) {
			break
		}
	}
	return i
}

func isWorse[T Number, I Integer](a T, i I, b T, j I) bool {
	return a < b || a == b && i > j || a != a && (b == b || i > j) //nolint:staticcheck // tests for NaNs
}

// sink puts an element at a place or below it, among the first n.
func (h *heap[T, I]) sink(at, n int, x T, index I) {
	values, indices := h.values[:n], h.indices[:n]
	for child := 2*at + 1; child < n; at, child = child, 2*child+1 {
		if child+1 < n && isWorse(values[child+1], indices[child+1], values[child], indices[child]) {
			child++
		}
		if !isWorse(values[child], indices[child], x, index) {
			break
		}
		values[at], indices[at] = values[child], indices[child]
	}
	values[at], indices[at] = x, index
}

// sort puts the best first.
func (h *heap[T, I]) sort() {
	for last := len(h.values) - 1; last > 0; last-- {
		x, index := h.values[last], h.indices[last]
		h.values[last], h.indices[last] = h.values[0], h.indices[0]
		h.sink(0, last, x, index)
	}
}
