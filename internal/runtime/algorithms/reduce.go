package algorithms

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Op says how two elements are combined.
type Op uint8

// The operations, as kernels/common.cl numbers them.
const (
	Sum Op = iota
	Min
	Max
	maxNumber // passes over NaNs
)

func errOp(op Op) error { return fmt.Errorf("algo: %d is no operation: use Sum, Min or Max", op) }

var errEmpty = errors.New("kiln: an empty slice or buffer has no least or greatest element")

func combine[T Number](op Op, a, b T) T {
	switch op {
	case Sum:
		return a + b
	case Min:
		return min(a, b)
	}
	return max(a, b)
}

// A sum of floats is that of its chunks' sums, until no more than one chunk is left for the host. So its rounding
// depends only on its length. kernels/reduce.cl has the order within a chunk.
const (
	chunk   = 4096
	columns = 64
)

// Reduce combines all the elements.
func Reduce[T Number](ctx context.Context, q Queue, op Op, x Array[T]) (T, error) {
	switch {
	case op > Max:
		return 0, errOp(op)
	case op != Sum && x.Len() == 0 && !x.isMissing():
		return 0, errEmpty
	case x.Len() <= chunk && x.isAtHand():
		return reduceFew(op, x.elements), nil
	}
	return reduceOn(ctx, q, op, x)
}

func reduceOn[T Number](ctx context.Context, q Queue, op Op, x Array[T]) (T, error) {
	var total T
	t := task{operands: []operand{input(x)}, isShort: x.Len() <= chunk}
	t.slowOnCPU = !isFloat[T]() && op == Sum && x.Len() <= 2*chunk
	t.plain = func() error {
		total = reducePlain(op, x.elements)
		return nil
	}
	t.kernels = func(j *job, operands []array) error {
		total = reduce[T](j, op, operands[0])
		return nil
	}
	if err := t.perform(ctx, q); err != nil {
		return 0, err
	}
	return total, nil
}

func reduce[T Number](j *job, op Op, x array) T {
	for x.len() > chunk {
		x = j.reduceChunks(op, x, chunk, x.len() <= chunk*chunk)
	}
	return reduceFew(op, fetch[T](j, x))
}

// reduceChunks combines each chunk of x. The size is a multiple of columns.
func (j *job) reduceChunks(op Op, x array, size int, isResult bool) array {
	totals := j.take(x.kind, divideUp(x.len(), size), isResult)
	c := j.cut(x.len(), size, leastSpanBytes/int(x.kind.bytes))
	if j.isGPU && size >= chunk {
		c = cut{x.len(), roundUp(totals.len(), j.subGroups), size}
	}
	j.run(kernel{file: "reduce", name: "reduce", t: x.kind, op: op}, c, totals, x, size)
	return totals
}

func reduceFew[T Number](op Op, x []T) T {
	if op != Sum {
		return extreme(op, x)
	}
	var a, b, c, d T
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d = a+x[0], b+x[1], c+x[2], d+x[3]
	}
	for _, last := range x {
		a += last
	}
	return a + b + (c + d)
}

// extreme spares most floats Go's min and max, which take several steps.
func extreme[T Number](op Op, x []T) T {
	best := x[0]
	if op == Min {
		for _, element := range x {
			if !isFloat[T]() || !(element > best) {
				best = min(best, element)
			}
		}
		return best
	}
	for _, element := range x {
		if !isFloat[T]() || !(element < best) {
			best = max(best, element)
		}
	}
	return best
}

// reducePlain rounds as the kernels do.
func reducePlain[T Number](op Op, x []T) T {
	if len(x) <= chunk || op != Sum || !isFloat[T]() {
		return reduceFew(op, x)
	}
	var totals []T
	for piece := range slices.Chunk(x, chunk) {
		var sums [columns]T
		for i, element := range piece {
			sums[uint(i)%columns] += element
		}
		for half := columns / 2; half > 0; half /= 2 {
			for i := range half {
				sums[i] += sums[i+half]
			}
		}
		totals = append(totals, sums[0])
	}
	return reducePlain(op, totals)
}

// fewSearched is the most elements whose extreme the host looks for by itself.
const fewSearched = 3000

// ArgExtreme finds the first NaN, or else the first element that is the least or the greatest.
func ArgExtreme[T Number](ctx context.Context, q Queue, op Op, x Array[T]) (int, error) {
	switch {
	case x.Len() == 0 && !x.isMissing():
		return -1, errEmpty
	case x.Len() <= fewSearched && x.isAtHand():
		return argExtremePlain(op, x.elements), nil
	}
	return argExtremeOn(ctx, q, op, x)
}

func argExtremeOn[T Number](ctx context.Context, q Queue, op Op, x Array[T]) (int, error) {
	var index int
	t := task{operands: []operand{input(x)}, isShort: x.Len() <= fewSearched}
	t.plain = func() error {
		index = argExtremePlain(op, x.elements)
		return nil
	}
	t.kernels = func(j *job, operands []array) error {
		index = argExtreme[T](j, op, operands[0])
		return nil
	}
	if err := t.perform(ctx, q); err != nil {
		return -1, err
	}
	return index, nil
}

// argExtreme finds the chunk that has the extreme, and then looks only there.
func argExtreme[T Number](j *job, op Op, x array) int {
	size := chunk
	if eager {
		size = columns
	} else if !j.isGPU {
		size = 512
	}
	first := 0
	if x.len() > size {
		first = size * argExtreme[T](j, op, j.reduceChunks(op, x, size, x.len() <= size*size))
	}
	return first + argExtremePlain(op, fetch[T](j, x.slice(first, first+size)))
}

func argExtremePlain[T Number](op Op, x []T) (index int) {
	best := x[0]
	if op == Min {
		for i, element := range x {
			if !(element >= best) { // or it is a NaN
				if best, index = element, i; isNaN(element) {
					break
				}
			}
		}
		return index
	}
	for i, element := range x {
		if !(element <= best) {
			if best, index = element, i; isNaN(element) {
				break
			}
		}
	}
	return index
}

func isNaN[T Number](x T) bool { return x != x }
