package kiln_test

import (
	"embed"
	"errors"
	"image"
	"image/color"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed kernels_test.go example_test.go
var source embed.FS

func init() {
	kiln.Register[ids](source)
	kiln.Register[count](source)
	kiln.Register[rows](source)
	kiln.Register[plot](source)
	kiln.Register[census](source)
	kiln.Register[area](source)
	kiln.Register[strider](source)
	kiln.Register[step](source)
	kiln.Register[spin](source)
	kiln.Register[shift](source)
	kiln.Register[scatter](source)
	kiln.Register[grey](source)
	kiln.Register[histogram](source)
	kiln.Register[atomics](source)
	kiln.Register[locked](source)
	kiln.Register[groups](source)
	kiln.Register[*total](source)
	kiln.Register[increment](source)
	kiln.Register[views](source)
	kiln.Register[fresh](source)
	kiln.Register[mistake](source)
	kiln.Register[corner[color.Gray]](source)
}

type ids struct{ Out kiln.Writer[[6][3]int] }

func (k ids) Run(it work.Item) {
	var all [6][3]int
	for d := range 3 {
		for i, n := range [...]int{it.Global(d), it.Local(d), it.Group(d), it.GlobalSize(d), it.GroupSize(d), it.Offset(d)} {
			all[i][d] = n
		}
	}
	k.Out.Set3(it.Global(0)-it.Offset(0), it.Global(1)-it.Offset(1), it.Global(2)-it.Offset(2), all)
}

// count is one pointer, so an interface holds it directly.
type count struct{ Total *[3]int32 }

func (k count) Run(it work.Item) { work.AtomicAdd(&k.Total[it.Global(0)%3], 1) }

// plot writes to each pixel what only signed arithmetic on its coordinates gives.
type plot struct{ To *image.RGBA }

func (k plot) Run(it work.Item) {
	k.To.Pix[k.To.PixOffset(it.Global(0), it.Global(1))] = shade(it.Global(0), it.Global(1), it.Offset(0))
}

func shade(x, y, left int) uint8 { return uint8(x/4 + y%3 + min(x, 2) + max(y, -1) + x>>40 + left/8) }

// smooth works on every other element, from the first work-item after zero to the last before End.
type smooth struct {
	From, To []float32
	End      int
}

func (k smooth) Run(it work.Item) {
	if i := it.Global(0); i > 0 && i < k.End {
		k.To[2*i] = k.From[2*i-2] + k.From[2*i+2]
	}
}

// flood means its race, in which all write the same.
type flood struct{ A, B []float32 }

func (k flood) Run(it work.Item) { k.A[it.Global(0)], k.B[it.Global(0)] = 1, 1 } // kiln:allow data-race

// twins compares what its fields hold.
type twins struct {
	A, B   any
	Equals *[3]bool
}

func (k twins) Run(work.Item) {
	gray, _ := k.A.(*image.Gray)
	*k.Equals = [3]bool{k.A == k.B, gray == k.B, gray == nil}
}

var errTwin = errors.New("twin")

type isTwin struct {
	Err error
	Is  *bool
}

func (k isTwin) Run(work.Item) { *k.Is = errors.Is(k.Err, errTwin) }

// boxed has an accessor in a struct in an interface.
type boxed struct{ Step any }

func (k boxed) Run(it work.Item) { k.Step.(step).Run(it) }

// rows has a loop, and so can be cancelled.
type rows struct {
	Rows [][]int32
	Sums []int32
}

func (k rows) Run(it work.Item) {
	sum := int32(0)
	for _, x := range k.Rows[it.Global(0)] {
		sum += x
	}
	k.Sums[it.Global(0)] = sum
}

// step is a function whose repeats do not commute.
type step struct {
	Add  int32
	From kiln.Reader[int32]
	To   kiln.Writer[int32]
}

func (k step) Run(it work.Item) { k.To.Set(it.Global(0), 3*k.From.At(it.Global(0))+k.Add) }

// spin never ends while its flag is zero.
type spin struct{ Flag kiln.ReadWriter[int32] }

func (k spin) Run(work.Item) {
	for work.AtomicLoad(&k.Flag.Slice()[0]) == 0 {
	}
}

type shift struct {
	To, From []int16
	Rows     [][]int16
	Same     *bool
}

func (k shift) Run(work.Item) {
	copy(k.To, k.From)
	for _, row := range k.Rows {
		row[0] += k.To[0]
	}
	*k.Same = &k.To[0] == &k.From[1]
}

// views may be given the same memory as each of its fields.
type views struct {
	Words  []uint32
	Bytes  []uint8
	Halves [][]uint16
	Signed [][]int32
}

func (k views) Run(work.Item) {
	for range len(k.Bytes) {
		k.Bytes[0]++
		k.Words[0] += 2
		k.Halves[0][0] += uint16(k.Signed[0][0])
	}
}

// increment writes to Rows if there are any, and otherwise to To.
type increment struct {
	From, To []int32
	Rows     [][]int32
}

func (k increment) Run(it work.Item) {
	i := it.Global(0)
	x := k.From[i] + 1 // load
	if len(k.Rows) > 0 {
		k.Rows[0][i] = x // nested
	} else {
		k.To[i] = x // store
	}
}

type grey struct {
	From *image.RGBA
	To   *image.Gray
}

func (k grey) Run(it work.Item) {
	p := k.To.Bounds().Min.Add(image.Pt(it.Global(0), it.Global(1)))
	c := k.From.RGBAAt(p.X, p.Y)
	k.To.SetGray(p.X, p.Y, color.Gray{Y: c.G})
	k.From.SetRGBA(p.X, p.Y, color.RGBA{R: c.B, G: c.G, B: c.R, A: c.A})
}

type table struct {
	Width  float32
	Counts [][]int32
}

func (t *table) add(row int, x float32) { work.AtomicAdd(&t.Counts[row][int(x/t.Width)], 1) }

type histogram struct {
	Samples []float32
	Table   *table
}

func (k histogram) Run(it work.Item) { k.Table.add(it.Global(0)%2, k.Samples[it.Global(0)]) }

type tallies struct {
	Count, Least int
	Sum          float64
	Half         float32
	Most, Bits   uint32
	Clear        int32
	Swaps, Last  uint64
}

type atomics struct{ T *tallies }

func (k atomics) Run(it work.Item) { k.T.count(it.Global(0)) }

func (t *tallies) count(i int) {
	work.AtomicAdd(&t.Count, 2)
	work.AtomicMin(&t.Least, 5-i)
	work.AtomicAdd(&t.Sum, float64(i))
	work.AtomicAdd(&t.Half, 0.5)
	work.AtomicMax(&t.Most, uint32(i)<<22)
	work.AtomicOr(&t.Bits, 1<<(i%20))
	work.AtomicAnd(&t.Clear, ^(1 << (i % 9)))
	work.AtomicSwap(&t.Last, 7)
	for old := uint64(0); !work.AtomicCompareAndSwap(&t.Swaps, old, old+3); {
		old = work.AtomicLoad(&t.Swaps)
	}
}

// locked changes plain memory under a lock.
type locked struct{ Lock, Counts []int32 }

func (k locked) Run(it work.Item) {
	for !work.AtomicCompareAndSwap(&k.Lock[0], 0, 1) {
	}
	k.Counts[it.Global(0)%len(k.Counts)]++
	work.AtomicAdd(&k.Lock[0], -1)
}

type groups struct{ Out [][3]int32 }

func (k groups) Run(it work.Item) {
	i := it.Global(1)*it.GlobalSize(0) + it.Global(0)
	x := int32(i*37%101 - 50)
	k.Out[i] = [3]int32{work.GroupSum(it, x), work.GroupMin(it, x), work.GroupMax(it, x)}
}

// total has a pointer receiver, and a result that does not depend on the size of its groups.
type total struct {
	X   []int32
	Sum *int32
}

func (k *total) Run(it work.Item) {
	if sum := work.GroupSum(it, k.X[it.Global(0)]); it.Local(0) == 0 {
		work.AtomicAdd(k.Sum, sum)
	}
}

// census sums what its work-items see of their range, in ways that do not depend on the groups.
type census struct{ Sum *int }

func (k census) Run(it work.Item) {
	x, y := it.Group(0)*it.GroupSize(0)+it.Local(0), it.Global(1)-it.Offset(1)
	seen := x + 3*y + 5*it.Offset(0) + 7*it.GlobalSize(0) + 11*it.GlobalSize(1)
	if sum := work.GroupSum(it, seen); it.Local(0) == 0 && it.Local(1) == 0 {
		work.AtomicAdd(k.Sum, sum)
	}
}

// area sums a picture whose rows are as long as its range's.
type area total

func (k area) Run(it work.Item) {
	if sum := work.GroupSum(it, k.X[it.Global(1)*it.GlobalSize(0)+it.Global(0)]); it.Local(0) == 0 && it.Local(1) == 0 {
		work.AtomicAdd(k.Sum, sum)
	}
}

// strider counts on its groups dividing its range.
type strider struct{ Sum *int }

func (k strider) Run(it work.Item) {
	if sum := work.GroupSum(it, it.GlobalSize(0)/it.GroupSize(0)*it.GroupSize(0)); it.Local(0) == 0 {
		work.AtomicAdd(k.Sum, sum)
	}
}

// fresh counts its group's work-items in local memory that it has not cleared.
type fresh struct{ Out []int64 }

func (k fresh) Run(it work.Item) {
	counts, marks := work.Local[[100]int64](it), work.Local[[3]uint8](it)
	work.AtomicAdd(&counts[99], 1+int64(marks[2]))
	it.Barrier()
	if it.Local(0) == 0 && it.Local(1) == 0 {
		k.Out[it.Group(0)], marks[2] = counts[99], 1
	}
}

type mistake struct {
	Which   int
	Data    []int32
	Missing *int32
}

func (k mistake) Run(it work.Item) {
	i := it.Global(0)
	switch k.Which {
	case 0:
		k.Data[i+2] = 1 // index
	case 1:
		k.Data[i] = *k.Missing // nil
	case 2:
		k.Data[i] = int32(8 / (i - 3)) // divide
	case 3:
		k.Data[i] = int32(len(k.Data[i+4:])) // slice
	case 4:
		panic("on purpose") // panic
	case 5:
		if i < 4 {
			it.Barrier() // barrier
		}
	case 6:
		k.Data[0] += int32(i) // race
	}
}

type corner[T any] struct {
	X, Y  int
	Cells kiln.ReadWriter[T]
}

func (k corner[T]) Run(work.Item) { k.Cells.Set2(0, 0, k.Cells.At2(k.X, k.Y)) }

// scatter copies the last number of All to the start of each part.
type scatter struct {
	All   []int32
	Parts [][]int32
}

func (k scatter) Run(it work.Item) { k.Parts[it.Global(0)][0] = k.All[len(k.All)-1] }

type doubling struct{}

func (doubling) Apply(x int32) int32 { return 2 * x }

// selfQuotient divides each number by itself.
type selfQuotient struct{ Data []float32 }

func (k selfQuotient) Run(it work.Item) { k.Data[it.Global(0)] /= k.Data[it.Global(0)] }
