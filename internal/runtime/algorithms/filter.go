package algorithms

import (
	"context"
	"fmt"
)

// fewFiltered is the most elements for which the plain loop is quicker.
const fewFiltered = 6000

func errRoom(name string, room, needed int) error {
	return fmt.Errorf("algo: %s has room for %d elements, and %d are needed", name, room, needed)
}

// Filter copies the elements for which keep is true to the start of dst, and returns their number.
func Filter[T Number](ctx context.Context, q Queue, dst, src Array[T], keep Array[bool]) (int, error) {
	switch {
	case keep.Len() != src.Len():
		return 0, errLengths("keep", keep, "src", src)
	case overlapPartly(dst.elements, src.elements):
		return 0, errOverlapPartly("dst", "src")
	case src.Len() <= fewFiltered && dst.isAtHand() && src.buffer == nil && keep.buffer == nil:
		return filterPlain(dst.elements, src.elements, keep.elements)
	}
	return filterOn(ctx, q, dst, src, keep, true, 0, 0)
}

// FilterBetween is Filter for the elements from low to high.
func FilterBetween[T Number](ctx context.Context, q Queue, dst, src Array[T], low, high T) (int, error) {
	switch {
	case overlapPartly(dst.elements, src.elements):
		return 0, errOverlapPartly("dst", "src")
	case src.Len() <= fewFiltered && dst.isAtHand() && src.buffer == nil:
		return filterBetweenPlain(dst.elements, src.elements, low, high)
	}
	return filterOn(ctx, q, dst, src, Array[bool]{}, false, low, high)
}

func filterOn[T Number](
	ctx context.Context, q Queue, dst, src Array[T], keep Array[bool], isMasked bool, low, high T,
) (int, error) {
	var kept int
	mask := input(Array[uint8]{bytesOf(keep.elements), keep.buffer})
	t := task{operands: []operand{output(dst), input(src), mask}, isShort: src.Len() <= fewFiltered, isCounting: true}
	t.plain = func() (err error) {
		if isMasked {
			kept, err = filterPlain(dst.elements, src.elements, keep.elements)
		} else {
			kept, err = filterBetweenPlain(dst.elements, src.elements, low, high)
		}
		return err
	}
	t.kernels = func(j *job, operands []array) error {
		if kept = j.filter(operands[0], operands[1], operands[2], isMasked, valueOf(low), valueOf(high)); kept > dst.Len() {
			return errRoom("dst", dst.Len(), kept)
		}
		return nil
	}
	if err := t.perform(ctx, q); err != nil {
		return 0, err
	}
	return kept, nil
}

// filter counts what each span keeps, and so knows where to write it. If that is more than dst holds, it writes
// nothing.
func (j *job) filter(dst, src, keep array, isMasked bool, low, high value) (kept int) {
	c := j.cut(src.len(), j.grain(), leastSpanBytes/4)
	if dst.isAt(src) && (c.each < c.n || j.isGPU) { // one span would overwrite what another has yet to read
		src = j.clone(src)
	}
	k := kernel{file: "filter", name: "count", t: src.kind, settings: settings{{"MASKED", flag(isMasked)}}}
	ends := j.temporary(countKind, c.spans)
	if !j.isGPU && c.spans == 1 && dst.len() >= src.len() {
		k.name = "filter_alone"
		j.runGroups(k, 1, dst, ends, src, keep, low, high, src.len())
		return j.last(ends)
	}
	j.run(k, c, ends, src, keep, low, high)
	j.scanFew(Sum, ends)
	k.name = "filter"
	j.run(k, c, dst, dst.len(), ends, src, keep, low, high)
	return j.last(ends)
}

func (j *job) last(counts array) int {
	return int(fetch[uint32](j, counts.slice(counts.len()-1, counts.len()))[0])
}

// The plain loops store every element and move on only for those kept, which needs no branch. They stop at the last one
// that is kept, so that nothing is stored past the results.

func filterPlain[T Number](dst, src []T, keep []bool) (kept int, err error) {
	if len(dst) < len(src) {
		for _, holds := range keep {
			kept += flag(holds)
		}
		if kept > len(dst) {
			return 0, errRoom("dst", len(dst), kept)
		}
	}
	for len(keep) > 0 && !keep[len(keep)-1] {
		keep = keep[:len(keep)-1]
	}
	kept, src = 0, src[:len(keep)]
	i := 0
	for ; i < len(keep)-3; i += 4 {
		from, holds := (*[4]T)(src[i:]), (*[4]bool)(keep[i:])
		dst[kept], kept = from[0], kept+flag(holds[0])
		dst[kept], kept = from[1], kept+flag(holds[1])
		dst[kept], kept = from[2], kept+flag(holds[2])
		dst[kept], kept = from[3], kept+flag(holds[3])
	}
	for ; i < len(keep); i++ {
		dst[kept], kept = src[i], kept+flag(keep[i])
	}
	return kept, nil
}

func filterBetweenPlain[T Number](dst, src []T, low, high T) (kept int, err error) {
	if len(dst) < len(src) {
		for _, x := range src {
			kept += flag(x >= low) & flag(x <= high)
		}
		if kept > len(dst) {
			return 0, errRoom("dst", len(dst), kept)
		}
	}
	for len(src) > 0 && flag(src[len(src)-1] >= low)&flag(src[len(src)-1] <= high) == 0 {
		src = src[:len(src)-1]
	}
	kept = 0
	for _, x := range src {
		dst[kept] = x
		kept += flag(x >= low) & flag(x <= high)
	}
	return kept, nil
}
