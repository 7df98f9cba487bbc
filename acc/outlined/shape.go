package outlined

// Counting a nest's iterations, and sharing them among work-items. The innermost loop runs across the lanes.

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unsafe"
)

// Span is the values of a loop's variable.
type Span struct {
	First, Step, Count int
	// wraps is the number of steps that takes the variable past the range of its type, or zero if none does.
	wraps uint64
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Range is the span of a range loop over an integer.
func Range[T integer](n T) Span { return Until(0, n) }

// Elements is the span of a range loop over a slice.
func Elements[S ~[]E, E any](slice S) Span { return Span{Step: 1, Count: len(slice)} }

// Until is the span of "for i := first; i < end; i++".
func Until[T integer](first, end T) Span {
	if first >= end {
		return Span{}
	}
	return Span{First: int(first), Step: 1, Count: int(min(uint64(end)-uint64(first), math.MaxInt))}
}

// Within reports whether each value of a span, whose step is one, is an index of a slice.
func Within[S ~[]E, E any](s Span, slice S) bool {
	return s.First >= 0 && s.Count <= len(slice)-s.First
}

// Plus is a counter's value after some steps of one.
func Plus[T integer](first T, steps int) T { return first + T(steps) }

// Times multiplies two counts, and gives the greatest int if the product is greater.
func Times(a, b int) int {
	high, low := bits.Mul(uint(a), uint(b))
	if high != 0 || low > math.MaxInt {
		return math.MaxInt
	}
	return int(low)
}

// From is a span with no end, whose step is sign times size.
func From[T integer](first T, sign int, size T) Span {
	s := Span{First: int(first), Step: sign * int(size), Count: math.MaxInt}
	s.wraps = stepsToWrap(first, s.Step)
	return s
}

func stepsToWrap[T integer](from T, step int) uint64 {
	least := T(0)
	if ^least < 0 {
		least = 1 << (8*unsafe.Sizeof(from) - 1)
	}
	distance, stride := uint64(^least)-uint64(from), uint64(step)
	if step < 0 {
		distance, stride = uint64(from)-uint64(least), -stride
	}
	return min(steps(distance, stride), math.MaxInt) + 1
}

// steps spares the usual stride a division.
func steps(distance, stride uint64) uint64 {
	if stride <= 1 {
		return distance
	}
	return distance / stride
}

// While ends a span where "from relation to" first fails, as from moves by the span's step.
func While[T integer](s Span, from T, relation string, to T) Span {
	isUp := relation[0] == '<' || relation == "!=" && from < to
	isClosed := relation == "<=" || relation == ">="
	distance, stride := uint64(to)-uint64(from), uint64(s.Step)
	if !isUp {
		distance, stride = -distance, -stride
	}
	switch {
	case from == to && !isClosed, from != to && isUp != (from < to):
		return Span{}
	case int64(stride) <= 0, relation == "!=" && distance%stride != 0:
		return s // countsOf refuses it, unless another test ends it
	case !isClosed:
		distance--
	}
	s.Count = min(s.Count, int(min(steps(distance, stride), math.MaxInt-1))+1)
	s.wraps = min(s.wraps, stepsToWrap(from, s.Step))
	return s
}

const (
	maxIterations = min(1<<60, math.MaxInt-1)
	maxGroup      = 256
	// minGroups is enough for the cores to share, where there are that many iterations.
	minGroups = 64
)

// countsOf appends to counts. It fails for a loop that does not end where its spans say.
func countsOf(counts []int, spans []Span) (all []int, ok bool) {
	total := 1
	for _, s := range spans {
		if total = Times(total, s.Count); total > maxIterations || s.wraps > 0 && uint64(s.Count) >= s.wraps {
			return counts, false
		}
		counts = append(counts, s.Count)
	}
	return counts, true
}

type ndrange struct{ global, group [3]int }

func (s ndrange) items() int { return product(s.global[:]) }

func product(counts []int) int {
	total := 1
	for _, n := range counts {
		total *= n
	}
	return total
}

func divideUp(n, by int) int { return (n + by - 1) / by }

// groupAlong returns a power of two, from least to most, that pads n little and leaves enough groups in total.
func groupAlong(n, total, least, most int) int {
	size := min(most, 1<<bits.Len(uint(n-1)))
	for size > least && (divideUp(n, size)*size-n > n/8 || total/size < minGroups) {
		size /= 2
	}
	return size
}

// spread gives each iteration a work-item. Loops outside the innermost two share the last dimension.
func spread(counts []int) ndrange {
	size := [3]int{1, 1, 1}
	for i, n := range counts {
		size[min(len(counts)-1-i, 2)] *= n
	}
	total := product(counts)
	x := groupAlong(size[0], total, 16, maxGroup)
	y := groupAlong(size[1], total/x, 1, maxGroup/x)
	return ndrange{[3]int{divideUp(size[0], x) * x, divideUp(size[1], y) * y, size[2]}, [3]int{x, y, 1}}
}

// spellIteration gives the counters' values in a work-item of spread: "y = 3, x = 5".
func spellIteration(counters []string, spans []Span, id [3]uint64) string {
	var parts []string
	for i, s := range slices.Backward(spans) {
		dimension := min(len(spans)-1-i, 2)
		if counters[i] != "" {
			parts = slices.Insert(parts, 0, fmt.Sprintf("%s = %d", counters[i], s.First+int(id[dimension])%s.Count*s.Step))
		}
		id[dimension] /= uint64(s.Count)
	}
	return strings.Join(parts, ", ")
}
