package algorithms

import (
	"context"
	"fmt"
	"math"
	"slices"
)

const (
	// fewCounted is the most elements for which the plain loop is quicker.
	fewCounted = 8192
	// elementsPerCount is how many elements repay the clearing and adding up of one count in a CPU's tables.
	elementsPerCount = 8
	// copiedBins is the most bins for which a CPU's table has several copies of each.
	copiedBins, copies = 1024, 4
	// localBins fit in any GPU's local memory.
	localBins = 4096
)

// binning maps an element to its bin, as (x-low) * scale / width. For integers it is all zeros.
type binning[T Number] struct{ low, high, scale, width T }

// newBinning keeps a division, since a rounded reciprocal would put some elements that are on an edge in the bin below.
// It divides both terms of the ratio by a power of two, so that the product cannot overflow.
func newBinning[T Float](bins int, low, high T) binning[T] {
	width, exponent := math.Frexp(float64(high - low))
	return binning[T]{low, high, T(math.Ldexp(float64(bins), -exponent)), T(width)}
}

// Histogram sets counts[v] to the number of elements that equal v.
func Histogram[T Integer](ctx context.Context, q Queue, counts []int, x Array[T]) error {
	if overlap(counts, x.elements) {
		return errOverlap("counts", "x")
	}
	var outside int
	var err error
	if x.Len() <= fewCounted && x.isAtHand() {
		outside = histogramPlain(counts, x.elements)
	} else {
		outside, err = histogramOn(ctx, q, counts, x, binning[T]{}, histogramPlain[T])
	}
	if outside > 0 && err == nil {
		return fmt.Errorf("algo: %d of the elements are negative or not below %d, the length of counts", outside, len(counts))
	}
	return err
}

// HistogramBetween counts the elements in equal bins from low to high.
func HistogramBetween[T Float](ctx context.Context, q Queue, counts []int, x Array[T], low, high T) error {
	b := newBinning(len(counts), low, high)
	switch {
	case overlap(counts, x.elements):
		return errOverlap("counts", "x")
	case !(low < high) || math.IsInf(float64(high-low), 0) || math.IsInf(float64(b.scale), 0) || len(counts) == 0:
		return fmt.Errorf("algo: cannot cut the range from %v to %v into %d bins", low, high, len(counts))
	case x.Len() <= fewCounted && x.isAtHand():
		b.count(counts, x.elements)
		return nil
	}
	_, err := histogramOn(ctx, q, counts, x, b, b.count)
	return err
}

// histogramOn returns the number of elements that are in no bin.
func histogramOn[T Number](
	ctx context.Context, q Queue, counts []int, x Array[T], b binning[T], plain func([]int, []T) int,
) (outside int, err error) {
	width := 1
	if len(counts) <= copiedBins {
		width = copies
	}
	least := elementsPerCount * width * len(counts)
	if !isFloat[T]() { // the kernel then gains little on one thread
		least = max(4*least, leastSpanBytes/4)
	}
	t := task{operands: []operand{input(x)}, isCounting: true, slowOnCPU: x.Len() < least}
	t.isShort = x.Len() <= fewCounted || len(counts) > maxCounted/2
	t.plain = func() error {
		outside = plain(counts, x.elements)
		return nil
	}
	t.kernels = func(j *job, operands []array) error {
		c, tables := j.cut(x.Len(), j.grain(), max(least, leastSpanBytes/8)), 1
		k := kernel{file: "histogram", name: "histogram", t: operands[0].kind}
		if j.isGPU {
			width, k.settings = 1, settings{{"LOCAL_BINS", localBins * flag(len(counts) < localBins)}}
		} else {
			width = min(width, j.lanes)
			tables, k.settings = c.spans, settings{{"COPIES", width}}
		}
		all := j.ramp(tables*(len(counts)+1)*width, 0)
		j.run(k, c, all, len(counts), operands[0], valueOf(b.low), valueOf(b.high), valueOf(b.scale), valueOf(b.width))
		outside = addTables(counts, fetch[uint32](j, all), width)
		return nil
	}
	err = t.perform(ctx, q)
	return outside, err
}

// addTables sets counts from tables that have `width` copies of each bin, and then of what is in none.
func addTables(counts []int, tables []uint32, width int) (outside int) {
	clear(counts)
	for table := range slices.Chunk(tables, (len(counts)+1)*width) {
		for first := range width {
			for bin := range counts {
				counts[bin] += int(table[bin*width+first])
			}
			outside += int(table[len(counts)*width+first])
		}
	}
	return outside
}

func histogramPlain[T Integer](counts []int, x []T) (outside int) {
	clear(counts)
	if T(0)-1 > 0 && sizeOf[T]() == 1 && len(counts) >= 256 { // every element has a bin
		for table := (*[256]int)(counts); len(x) >= 4; x = x[4:] {
			table[uint8(x[0])]++
			table[uint8(x[1])]++
			table[uint8(x[2])]++
			table[uint8(x[3])]++
		}
	}
	for bins := uint64(len(counts)); len(x) >= 4; x = x[4:] {
		a, b, c, d := uint64(x[0]), uint64(x[1]), uint64(x[2]), uint64(x[3])
		if a >= bins || b >= bins || c >= bins || d >= bins {
			break
		}
		counts[a]++
		counts[b]++
		counts[c]++
		counts[d]++
	}
	for _, element := range x {
		if uint64(element) < uint64(len(counts)) {
			counts[uint64(element)]++
		} else {
			outside++
		}
	}
	return outside
}

// count leaves out what is in no bin, and returns zero.
func (b binning[T]) count(counts []int, x []T) int {
	clear(counts)
	for _, element := range x {
		if element >= b.low && element <= b.high {
			counts[min(int((element-b.low)*b.scale/b.width), len(counts)-1)]++
		}
	}
	return 0
}
