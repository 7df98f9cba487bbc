package algorithms

// Each algorithm against the plain loop, on seeded random data.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var ctx = context.Background()

// trial is one test's input.
type trial[T Number] struct {
	*testing.T
	*rig
	*rand.Rand
	x []T
}

// The styles of data.
const (
	small = iota // whole numbers, so few that many are equal and that floats add exactly
	anyBits
	special // mostly the least and greatest of the type, zeros and NaNs
	styles
)

func randomData[T Number](r *rand.Rand, n, style int) []T {
	x := make([]T, n)
	bytes := bytesOf(x)
	for i := range bytes {
		bytes[i] = byte(r.Uint32())
	}
	top := uint64(1) << (8*sizeOf[T]() - 1)
	rare := []T{0, 1, T(top), T(top - 1), T(2*top - 1)}
	if isFloat[T]() {
		rare = []T{0, 1, T(math.Copysign(0, -1)), T(math.Inf(-1)), T(math.Inf(1)), T(math.NaN())}
	}
	first := r.IntN(len(rare))
	rare = rare[first : first+1+r.IntN(len(rare)-first)]
	for i := range x {
		switch style {
		case small:
			x[i] = T(r.IntN(19) - 9)
		case special:
			x[i] = rare[r.IntN(len(rare))]
		}
	}
	return x
}

// tryType runs a test for each length and style, if the rig makes that much effort.
func tryType[T Number](t *testing.T, r *rig, needed effort, test func(trial[T], int)) {
	if r.effort < needed {
		return
	}
	t.Run(fmt.Sprintf("%T", T(0)), func(t *testing.T) {
		for i, n := range r.lengths {
			for style := range styles {
				if n > 100_000 && style != i%styles && !r.device.Info().IsGPU {
					continue
				}
				random := rand.New(rand.NewPCG(uint64(n), uint64(style)))
				skipped := random.IntN(4) // so that the slice is not aligned
				test(trial[T]{t, r, random, randomData[T](random, n+skipped, style)[skipped:]}, style)
			}
		}
	})
}

func (t trial[T]) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("length %d: %v", len(t.x), err)
	}
}

// expect tells zeros of different signs apart, but not NaNs.
func expect[T, E Number](t trial[E], what string, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("length %d: %s has %d elements, want %d", len(t.x), what, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] && !(isNaN(got[i]) && isNaN(want[i])) ||
			got[i] == 0 && math.Signbit(float64(got[i])) != math.Signbit(float64(want[i])) {
			t.Fatalf("length %d: %s[%d] is %v, want %v", len(t.x), what, i, got[i], want[i])
		}
	}
}

// exactOps are those whose results do not depend on the order.
func exactOps[T Number](style int) []Op {
	if isFloat[T]() && style == anyBits {
		return []Op{Min, Max}
	}
	return []Op{Sum, Min, Max}
}

func scanLoop[T Number](op Op, x []T) (scanned []T) {
	var total T
	for i, element := range x {
		if total = combine(op, total, element); i == 0 && op != Sum {
			total = element
		}
		scanned = append(scanned, total)
	}
	return scanned
}

func TestReduce(t *testing.T) {
	onEachDevice(t, func(t *testing.T, r *rig) {
		tryType(t, r, least, tryReduce[float32])
		tryType(t, r, usual, tryReduce[int8])
		tryType(t, r, thorough, tryReduce[float64])
		tryType(t, r, thorough, tryReduce[int32])
		tryType(t, r, thorough, tryReduce[uint16])
		tryType(t, r, thorough, tryReduce[uint32])
		tryType(t, r, thorough, tryReduce[int64])
		tryType(t, r, thorough, tryReduce[uint64])
	})
}

func tryReduce[T Number](t trial[T], style int) {
	if len(t.x) == 0 {
		return
	}
	for _, op := range exactOps[T](style) {
		got, err := Reduce(ctx, t.rig, op, OfSlice(t.x))
		t.must(err)
		want := scanLoop(op, t.x)[len(t.x)-1]
		expect(t, fmt.Sprint("operation ", op), []T{got}, []T{want})
		if op != Sum {
			index, err := ArgExtreme(ctx, t.rig, op, OfSlice(t.x))
			t.must(err)
			first := slices.IndexFunc(t.x, func(x T) bool { return cmp.Compare(x, want) == 0 })
			expect(t, fmt.Sprint("the index for operation ", op), []int{index}, []int{first})
		}
	}
	if isFloat[T]() && style == small { // a sum that rounds is the same everywhere
		for i := range t.x {
			t.x[i] = T(t.NormFloat64())
		}
		got, err := Reduce(ctx, t.rig, Sum, OfSlice(t.x))
		t.must(err)
		expect(t, "the rounded sum", []T{got}, []T{reducePlain(Sum, t.x)})
	}
}

func TestScan(t *testing.T) {
	onEachDevice(t, func(t *testing.T, r *rig) {
		tryType(t, r, least, tryScan[float32])
		tryType(t, r, thorough, tryScan[float64])
		tryType(t, r, thorough, tryScan[uint8])
		tryType(t, r, thorough, tryScan[int16])
		tryType(t, r, thorough, tryScan[uint32])
		tryType(t, r, thorough, tryScan[int64])
	})
}

// outputFor is a copy of x or, if inPlace, x itself.
func outputFor[T Number](x []T, inPlace bool) []T {
	if inPlace {
		return x
	}
	return slices.Repeat([]T{77}, len(x))
}

func tryScan[T Number](t trial[T], style int) {
	for _, op := range exactOps[T](style) {
		src, want := slices.Clone(t.x), scanLoop(op, t.x)
		dst := outputFor(src, op == Sum && t.IntN(2) == 0)
		t.must(Scan(ctx, t.rig, op, false, OfSlice(dst), OfSlice(src)))
		expect(t, fmt.Sprint("the scan by operation ", op), dst, want)
		if op == Sum {
			dst = slices.Clone(t.x)
			t.must(Scan(ctx, t.rig, op, true, OfSlice(dst), OfSlice(dst)))
			expect(t, "the exclusive scan", dst, append([]T{0}, want...)[:len(dst)])
		}
	}
}

func TestFilter(t *testing.T) {
	onEachDevice(t, func(t *testing.T, r *rig) {
		tryType(t, r, least, tryFilter[float32])
		tryType(t, r, thorough, tryFilter[float64])
		tryType(t, r, thorough, tryFilter[int8])
		tryType(t, r, thorough, tryFilter[uint16])
		tryType(t, r, thorough, tryFilter[uint32])
		tryType(t, r, thorough, tryFilter[int64])
	})
}

func tryFilter[T Number](t trial[T], _ int) {
	keep, bounds := make([]bool, len(t.x)), append(slices.Clone(t.x), 0)
	low, high := bounds[t.IntN(len(bounds))], bounds[t.IntN(len(bounds))]
	low, high = min(low, high), max(low, high)
	share := []float64{0.002, 0.5, 0.98, 1}[t.IntN(4)]
	for _, isMasked := range []bool{true, false} {
		var want []T
		for i, x := range t.x {
			if keep[i] = t.Float64() < share; isMasked && keep[i] || !isMasked && low <= x && x <= high {
				want = append(want, x)
			}
		}
		src := slices.Clone(t.x)
		filter := func(dst []T) (int, error) {
			if isMasked {
				return Filter(ctx, t.rig, OfSlice(dst), OfSlice(src), OfSlice(keep))
			}
			return FilterBetween(ctx, t.rig, OfSlice(dst), OfSlice(src), low, high)
		}
		dst := outputFor(src, t.IntN(3) == 0)
		before := slices.Clone(dst)
		if len(want) > 0 {
			if _, err := filter(dst[:len(want)-1]); err == nil {
				t.Fatalf("length %d: no error for too little room", len(t.x))
			}
			expect(t, "too short a dst", dst, before)
		}
		kept, err := filter(dst[:len(want)+t.IntN(2)*(len(dst)-len(want))])
		t.must(err)
		expect(t, "what is kept", dst[:kept], want)
		expect(t, "the rest", dst[kept:], before[kept:])
	}
}

func TestReduceByKey(t *testing.T) {
	onEachDevice(t, func(t *testing.T, r *rig) {
		tryType(t, r, least, tryReduceByKey[int32, float32])
		tryType(t, r, thorough, tryReduceByKey[float32, int64])
		tryType(t, r, thorough, tryReduceByKey[uint8, float64])
		tryType(t, r, thorough, tryReduceByKey[int64, int16])
	})
}

func tryReduceByKey[K, V Number](t trial[V], style int) {
	ops := exactOps[V](style)
	op, keys, mean := ops[t.IntN(len(ops))], randomData[K](t.Rand, len(t.x), style), []int{1, 3, 40, 100_000}[t.IntN(4)]
	if t.effort < thorough {
		op = []Op{Sum, Max, Max}[style]
	}
	var wantKeys []K
	var want []V
	for i := range keys {
		if i > 0 && t.IntN(mean) > 0 {
			keys[i] = keys[i-1]
		}
		if i > 0 && keys[i] == keys[i-1] {
			wantKeys[len(want)-1], want[len(want)-1] = keys[i], combine(op, want[len(want)-1], t.x[i])
		} else {
			wantKeys, want = append(wantKeys, keys[i]), append(want, t.x[i])
		}
	}
	inPlace := t.IntN(3) == 0
	dstKeys, dst := outputFor(keys, inPlace), outputFor(t.x, inPlace)
	keysBefore, before := slices.Clone(dstKeys), slices.Clone(dst)
	reduce := func(room int) (int, error) {
		return ReduceByKey(ctx, t.rig, op, OfSlice(dstKeys[:room]), OfSlice(dst[:room]), OfSlice(keys), OfSlice(t.x))
	}
	if len(want) > 0 {
		if _, err := reduce(len(want) - 1); err == nil {
			t.Fatalf("length %d: no error for too little room", len(t.x))
		}
		expect(t, "too short an output", dst, before)
	}
	runs, err := reduce(len(dst))
	t.must(err)
	expect(t, "the runs", []int{runs}, []int{len(want)})
	expect(t, "keys", dstKeys, append(wantKeys, keysBefore[runs:]...))
	expect(t, "values", dst, append(want, before[runs:]...))
}

func TestHistogram(t *testing.T) {
	onEachDevice(t, func(t *testing.T, r *rig) {
		tryType(t, r, least, tryHistogram[uint8])
		tryType(t, r, usual, tryHistogramBetween[float32])
		tryType(t, r, thorough, tryHistogram[int16])
		tryType(t, r, thorough, tryHistogram[int32])
		tryType(t, r, thorough, tryHistogram[uint64])
		tryType(t, r, thorough, tryHistogramBetween[float64])
	})
}

func tryHistogram[T Integer](t trial[T], _ int) {
	bins := []int{0, 5, 256, 5000}[t.IntN(4)]
	got, want, outside := slices.Repeat([]int{7}, bins), make([]int, bins), false
	for _, x := range t.x {
		if x >= 0 && uint64(x) < uint64(bins) {
			want[x]++
		} else {
			outside = true
		}
	}
	if err := Histogram(ctx, t.rig, got, OfSlice(t.x)); (err != nil) != outside {
		t.Fatalf("length %d: the error is %v, and some are outside: %v", len(t.x), err, outside)
	}
	expect(t, "counts", got, want)
}

func tryHistogramBetween[T Float](t trial[T], _ int) {
	bins := []int{1, 7, 256, 5000}[t.IntN(4)]
	got, want := slices.Repeat([]int{7}, bins), make([]int, bins)
	for _, x := range t.x {
		if x >= -3 && x <= 8 {
			want[min(int((x+3)*T(bins)/11), bins-1)]++
		}
	}
	t.must(HistogramBetween(ctx, t.rig, got, OfSlice(t.x), -3, 8))
	expect(t, "counts", got, want)

	width, got, want := []T{41, 49, 0x1p120}[t.IntN(3)], make([]int, 10), make([]int, 10)
	for i := range t.x {
		t.x[i] = T(i%10) * width
		want[i%10]++
	}
	t.must(HistogramBetween(ctx, t.rig, got, OfSlice(t.x), 0, 10*width))
	expect(t, "the counts of elements on edges", got, want)
}

func TestSort(t *testing.T) {
	onEachDevice(t, func(t *testing.T, r *rig) {
		tryType(t, r, least, trySort[float32])
		tryType(t, r, thorough, trySort[float64])
		tryType(t, r, thorough, trySort[int8])
		tryType(t, r, thorough, trySort[uint16])
		tryType(t, r, thorough, trySort[int32])
		tryType(t, r, thorough, trySort[uint32])
		tryType(t, r, thorough, trySort[int64])
		tryType(t, r, thorough, trySort[uint64])
	})
}

func trySort[T Number](t trial[T], _ int) {
	want := slices.Sorted(slices.Values(t.x))
	if t.IntN(4) == 0 && len(want) > 0 { // nearly in order, one way or the other
		if copy(t.x, want); t.IntN(2) == 0 {
			slices.Reverse(t.x)
		}
		i := t.IntN(2) * t.IntN(len(want))
		t.x[0], t.x[i] = t.x[i], t.x[0]
	}
	sumOfBytes := func() (sum int) { // which tells NaNs and zeros apart
		for _, b := range bytesOf(t.x) {
			sum += int(b)
		}
		return sum
	}
	before := sumOfBytes()
	t.must(Sort(ctx, t.rig, OfSlice(t.x)))
	if slices.Compare(t.x, want) != 0 || sumOfBytes() != before {
		expect(t, "the result", t.x, want)
		t.Fatalf("length %d: the bits have changed", len(t.x))
	}
}

// stableOrder gives the indices of x, sorted by their elements. sign is -1 for the greatest first.
func stableOrder[T Number](x []T, sign int) []int32 {
	order := make([]int32, len(x))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(sign*cmp.Compare(x[i], x[j]), int(i-j)) })
	return order
}

func permuted[T Number](x []T, order []int32) (result []T) {
	for _, i := range order {
		result = append(result, x[i])
	}
	return result
}

func TestSortByKey(t *testing.T) {
	onEachDevice(t, func(t *testing.T, r *rig) {
		tryType(t, r, least, trySortByKey[float32, int32])
		tryType(t, r, thorough, trySortByKey[float64, uint8])
		tryType(t, r, thorough, trySortByKey[int8, float32])
		tryType(t, r, thorough, trySortByKey[int32, int64])
		tryType(t, r, thorough, trySortByKey[uint32, int16])
		tryType(t, r, thorough, trySortByKey[int64, float64])
	})
}

func trySortByKey[K, V Number](t trial[K], style int) {
	for i := range t.x { // runs, both short and long, of keys that differ only in their last bits
		if style == anyBits && i > 2 && t.IntN(4) > 0 {
			t.x[i] = t.x[t.IntN(3)*t.IntN(2)+t.IntN(2)*(i-3)]
			bytesOf(t.x[i:])[0] = byte(t.Uint32())
		}
	}
	values, order := randomData[V](t.Rand, len(t.x), anyBits), stableOrder(t.x, 1)
	wantKeys, want := permuted(t.x, order), permuted(values, order)
	t.must(SortByKey(ctx, t.rig, OfSlice(t.x), OfSlice(values)))
	expect(t, "keys", t.x, wantKeys)
	expect(t, "values", values, want)
}

func TestTopK(t *testing.T) {
	onEachDevice(t, func(t *testing.T, r *rig) {
		tryType(t, r, least, tryTopK[float32])
		tryType(t, r, thorough, tryTopK[float64])
		tryType(t, r, thorough, tryTopK[uint8])
		tryType(t, r, thorough, tryTopK[int32])
		tryType(t, r, thorough, tryTopK[int64])
	})
}

func tryTopK[T Number](t trial[T], _ int) {
	order := stableOrder(t.x, -1)
	for _, k := range []int{1, 10, len(t.x) / 40, t.IntN(len(t.x) + 1)} {
		k = min(k, len(t.x))
		values, indices := make([]T, k), make([]int32, k)
		t.must(TopK(ctx, t.rig, values, indices, OfSlice(t.x)))
		expect(t, fmt.Sprint("the indices of ", k), indices, order[:k])
		expect(t, "values", values, permuted(t.x, order[:k]))
	}
}

func TestMultiply(t *testing.T) {
	onEachDevice(t, func(t *testing.T, r *rig) {
		t.Run("float32", func(t *testing.T) { tryMultiply[float32, float32](t, r, least) })
		t.Run("int8", func(t *testing.T) { tryMultiply[int32, int8](t, r, usual) })
		t.Run("float64", func(t *testing.T) { tryMultiply[float64, float64](t, r, thorough) })
	})
}

func tryMultiply[C, T Number](t *testing.T, r *rig, needed effort) {
	// The bits of a layout say which of c, a and b are transposed.
	layouts := []int{0, 3}
	if r.effort < needed {
		return
	} else if r.effort == thorough && (needed == least || r.device.Info().IsGPU) {
		layouts = []int{0, 1, 2, 3, 4, 5, 6, 7}
	}
	shapes := [][3]int{{0, 3, 2}, {3, 4, 0}, {1, 1, 1}, {1, 37, 41}, {50, 1, 35}, {3, 2, 140}, {55, 70, 19}, {8, 132, 20}}
	if slices.Max(r.lengths) > 5000 {
		shapes = append(shapes, [][3]int{{130, 260, 300}, {201, 67, 517}, {1, 700, 300}, {900, 2, 129}, {300, 3, 2}}...)
	}
	random := rand.New(rand.NewPCG(5, 6))
	for _, shape := range shapes {
		for _, layout := range layouts {
			m, n, k, style := shape[0], shape[1], shape[2], small
			if !isFloat[T]() {
				style = anyBits + layout%2
			}
			a, b := randomMatrix[T](random, m, k, layout&2, style), randomMatrix[T](random, k, n, layout&1, style)
			c := randomMatrix[C](random, m, n, layout&4, anyBits)
			want := slices.Clone(c.elements)
			for i := range m * n {
				var sum C
				for p := range k {
					sum += C(a.elements[a.index(i/n, p)]) * C(b.elements[b.index(p, i%n)])
				}
				want[c.index(i/n, i%n)] = sum
			}
			if err := Multiply(ctx, r, c, a, b); err != nil || !slices.Equal(c.elements, want) {
				t.Fatalf("shape %v, layout %d: error %v, or the product is wrong", shape, layout, err)
			}
		}
	}
}

func randomMatrix[T Number](r *rand.Rand, rows, columns, transposed, style int) Matrix[T] {
	return Matrix[T]{OfSlice(randomData[T](r, rows*columns, style)), rows, columns, transposed != 0}
}

func (m Matrix[T]) index(row, column int) int {
	if m.Transposed {
		return column*m.Rows + row
	}
	return row*m.Columns + column
}
