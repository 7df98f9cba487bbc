package kiln_test

import (
	"context"
	"errors"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"
	"unsafe"

	"github.com/kiln/kiln"
	_ "github.com/kiln/kiln/gpu"
	"github.com/kiln/kiln/work"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failWith(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("want an error with %q, got: %v", text, err)
		}
	}
}

func equal[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func filled[T any](data ...T) *kiln.Buffer[T] {
	b := must(kiln.NewBuffer[T](len(data)))
	return must(b, b.Write(context.Background(), data))
}

func contents[T any](t *testing.T, b *kiln.Buffer[T]) []T {
	t.Helper()
	data := make([]T, b.Len())
	succeed(t, b.Read(t.Context(), data))
	return data
}

// everywhere runs a test on the first device of each sort, with the default checks and, where it has them, with all.
func everywhere(t *testing.T, test func(t *testing.T, q *kiln.Queue)) {
	for _, d := range append(must(kiln.Devices()), kiln.Device{ID: "go"}) {
		for _, checks := range []string{"safe", "all"} {
			if strings.Contains(d.ID, ":") || checks == "all" && d.ID != "cpu" && d.ID != "interp" {
				continue
			}
			t.Run(d.ID+"/"+checks, func(t *testing.T) {
				t.Setenv("KILN_DEVICE", d.ID)
				t.Setenv("KILN_CHECKS", checks)
				test(t, must(kiln.NewQueue()))
			})
		}
	}
}

func TestKernelsCompile(t *testing.T) { succeed(t, kiln.Check()) }

func TestDevices(t *testing.T) {
	for _, d := range must(kiln.Devices()) {
		if slices.Contains([]string{d.ID, d.Name, d.Vendor, d.Version, d.Driver}, "") ||
			min(d.ComputeUnits, d.Lanes, d.MaxGroupSize) < 1 {
			t.Errorf("%+v is not complete", d)
		}
		q := must(kiln.NewQueue(kiln.Select(func(other kiln.Device) int {
			if other.ID == d.ID {
				return 2
			}
			return 1
		})))
		equal(t, []string{q.Device().ID}, d.ID)
	}
	hasGPU := slices.ContainsFunc(must(kiln.Devices()), func(d kiln.Device) bool { return kiln.GPU(d) >= 0 })
	if q, err := kiln.NewQueue(kiln.Select(kiln.GPU)); errors.Is(err, kiln.ErrNoDevice) == hasGPU ||
		hasGPU && kiln.CPU(q.Device()) >= 0 {
		t.Errorf("with a GPU (%v): %v", hasGPU, err)
	}
	t.Setenv("KILN_CHECKS", "some")
	_, err := kiln.NewQueue()
	failWith(t, err, "KILN_CHECKS")
}

func TestIDs(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		out := must(kiln.NewBuffer[[6][3]int](8, 6, 4))
		succeed(t, q.Run(t.Context(), kiln.Range3(8, 6, 4).Offset(10, 20, 30).Group(4, 2, 1), ids{out.Writer()}))
		got := contents(t, out)[(3*6+5)*8+6]
		equal(t, got[:], [3]int{16, 25, 33}, [3]int{2, 1, 0}, [3]int{1, 2, 3}, [3]int{8, 6, 4}, [3]int{4, 2, 1},
			[3]int{10, 20, 30})
	})
}

// unknown is not embedded.
type unknown struct{ step }

func TestWrongLaunches(t *testing.T) {
	q, k := must(kiln.NewQueue()), Saxpy{}
	succeed(t, q.Run(t.Context(), kiln.Range2(0, 5), &k))
	failWith(t, q.Run(t.Context(), nil, k), "range is nil")
	failWith(t, q.Run(t.Context(), kiln.Range2(3, -1), k), "[3 -1] is negative")
	failWith(t, q.Run(t.Context(), kiln.Range1(3).Offset(math.MaxInt), k), "offset")
	failWith(t, q.Run(t.Context(), kiln.Range1(3).Group(0), k), "at least 1")
	failWith(t, q.Run(t.Context(), kiln.Range1(10).Group(4), k), "does not divide")
	failWith(t, q.Run(t.Context(), kiln.Range1(1), nil), "kernel is nil")
	failWith(t, q.Run(t.Context(), kiln.Range1(1), (*Saxpy)(nil)), "kernel is nil")
	failWith(t, q.Run(t.Context(), kiln.Range1(1), unknown{}), "not registered", "kiln.Offer(source)")
	failWith(t, q.Run(t.Context(), kiln.Range1(1), step{}), "step.From is not set", "step.To is not set")
	failWith(t, q.Run(t.Context(), kiln.Range1(1), grey{}), "grey.From is nil")
	failWith(t, q.Submit(t.Context(), kiln.Range1(1), k).Wait(), "Saxpy.Y refers to Go memory")
	failWith(t, new(kiln.Queue).Run(t.Context(), kiln.Range1(1), k), "NewQueue")
}

func TestAliasesStayAliases(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		data, same := []int16{1, 2, 3, 4, 5}, false
		succeed(t, q.Run(t.Context(), kiln.Range1(1), shift{To: data[1:], From: data[:3], Same: &same}))
		equal(t, data, 1, 1, 2, 3, 5)
		equal(t, []bool{same}, true)
		other := []int16{100}
		succeed(t, q.Run(t.Context(), kiln.Range1(1),
			shift{data[2:4], data[3:], [][]int16{data[3:], other, data[3:4], data}, &same}))
		equal(t, append(data, other...), 4, 1, 3, 11, 5, 103)
		equal(t, []bool{same}, false)
	})
}

func TestScatteredWritesComeBack(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		all := []int32{0, 0, 0, 0, 0, 0, 0, 0, 0, 7}
		parts := [][]int32{all[0:1], all[2:3], all[4:5], all[6:7], all[8:9]}
		succeed(t, q.Run(t.Context(), kiln.Range1(len(parts)), scatter{all, parts}))
		equal(t, all, 7, 0, 7, 0, 7, 0, 7, 0, 7, 7)
	})
}

func TestUnsafeViewsStayAliases(t *testing.T) {
	viewsOf := func(word *uint32) views {
		p := unsafe.Pointer(word)
		return views{
			unsafe.Slice(word, 1), unsafe.Slice((*uint8)(p), 4),
			[][]uint16{unsafe.Slice((*uint16)(p), 2)}, [][]int32{unsafe.Slice((*int32)(p), 1)},
		}
	}
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		var got, want uint32
		succeed(t, q.Run(t.Context(), kiln.Range1(1), viewsOf(&got)))
		viewsOf(&want).Run(work.Item{})
		equal(t, []uint32{got}, want)
	})
}

func TestAtomicsOfLaunchesAtOnce(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		k := histogram{make([]float32, 64), &table{1, [][]int32{{0}, {0}}}}
		var group sync.WaitGroup
		for range 16 {
			group.Go(func() { is(t, q.Run(t.Context(), kiln.Range1(64), k), nil) })
		}
		group.Wait()
		equal(t, slices.Concat(k.Table.Counts...), 512, 512)
	})
}

func TestNestedData(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		k := histogram{[]float32{0, 1, 2, 3, 4, 5, 0.5, 7}, &table{2, [][]int32{make([]int32, 3), {0, 0, 0, 10}}}}
		succeed(t, q.Run(t.Context(), kiln.Range1(8), k))
		equal(t, slices.Concat(k.Table.Counts...), 2, 1, 1, 1, 1, 1, 11)
	})
}

func TestPictures(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		from, whole := image.NewRGBA(image.Rect(-2, -2, 6, 6)), image.NewGray(image.Rect(0, 0, 4, 3))
		from.SetRGBA(2, 1, color.RGBA{1, 2, 3, 4})
		from.SetRGBA(3, 1, color.RGBA{5, 6, 7, 8})
		succeed(t, q.Run(t.Context(), kiln.Range2(2, 2), grey{from, whole.SubImage(image.Rect(1, 1, 3, 3)).(*image.Gray)}))
		equal(t, whole.Pix, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0)
		equal(t, []color.RGBA{from.RGBAAt(2, 1), from.RGBAAt(3, 1)}, color.RGBA{3, 2, 1, 4}, color.RGBA{5, 6, 7, 8})

		part := must(kiln.NewImage[color.Gray](whole.SubImage(image.Rect(1, 1, 3, 3))))
		succeed(t, q.Run(t.Context(), kiln.Range1(1), corner[color.Gray]{1, 0, part.ReadWriter()}))
		equal(t, must(kiln.ReadImage(t.Context(), part)).(*image.Gray).Pix, 2, 2, 0, 0)
		failWith(t, q.Run(t.Context(), kiln.Range1(1), corner[color.Gray]{2, 0, part.ReadWriter()}),
			"out-of-bounds", "x = 2 is out of range for ")
		failWith(t, q.Run(t.Context(), kiln.Range1(1), corner[color.Gray]{0, 0, filled(color.Gray{}).ReadWriter()}),
			"panic", " dimensions")
	})
}

func TestAtomics(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		got, want := tallies{Clear: -1}, tallies{Clear: -1}
		succeed(t, q.Run(t.Context(), kiln.Range1(1000), atomics{&got}))
		for i := range 1000 {
			want.count(i)
		}
		equal(t, []tallies{got, want},
			slices.Repeat([]tallies{{2000, -994, 499500, 500, 999 << 22, 1<<20 - 1, -512, 3000, 7}}, 2)...)
	})
}

func TestAtomicsOrderOtherAccesses(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		k := locked{make([]int32, 1), make([]int32, 2)}
		succeed(t, q.Run(t.Context(), kiln.Range1(2000), k))
		equal(t, k.Counts, 1000, 1000)
	})
}

func TestGroupReductions(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		for _, size := range [][2]int{{1, 1}, {7, 3}, {64, 2}} {
			count := size[0] * size[1]
			out := make([][3]int32, 3*count)
			succeed(t, q.Run(t.Context(), kiln.Range2(size[0], 3*size[1]).Group(size[0], size[1]), groups{out}))
			for first := 0; first < len(out); first += count {
				want := [3]int32{0, 100, -100}
				for i := first; i < first+count; i++ {
					x := int32(i*37%101 - 50)
					want = [3]int32{want[0] + x, min(want[1], x), max(want[2], x)}
				}
				equal(t, out[first:first+count], slices.Repeat([][3]int32{want}, count)...)
			}
		}
	})
}

func TestLocalMemoryStartsAsZeros(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		out := make([]int64, 50)
		succeed(t, q.Run(t.Context(), kiln.Range2(7*len(out), 3).Group(7, 3), fresh{out}))
		equal(t, out, slices.Repeat([]int64{21}, len(out))...)
	})
}

func TestGroupSizeIsNeededOnlyWhereItMatters(t *testing.T) {
	ctx, q, k := t.Context(), must(kiln.NewQueue()), &total{slices.Repeat([]int32{2}, 1000), new(int32)}
	succeed(t, q.Run(ctx, kiln.Range1(1000), k))
	failWith(t, q.Run(ctx, kiln.Range2(1000, 2), k), "kernels_test.go:", "group-size", "Range2(w, h).Group(")
	equal(t, []int32{*k.Sum}, 2000)
}

func TestBufferReductions(t *testing.T) { everywhere(t, testBufferReductions) }

func testBufferReductions(t *testing.T, q *kiln.Queue) {
	ctx := t.Context()
	for _, n := range []int{1, 1025, 8192, 8192*17 + 5} {
		data, sum := make([]float32, n), float32(0)
		for i := range data {
			data[i] = float32(i*37%101 - 50)
		}
		data[n-1] = 99
		for _, x := range data {
			sum += x
		}
		b := filled(data...)
		equal(t, []float32{must(kiln.Sum(ctx, q, b)), must(kiln.Min(ctx, q, b)), must(kiln.Max(ctx, q, b))}, sum,
			slices.Min(data), 99)
	}
	equal(t, []uint64{must(kiln.Sum(ctx, q, filled[uint64]()))}, 0)
	equal(t, []time.Duration{must(kiln.Sum(ctx, q, filled(slices.Repeat([]time.Duration{time.Second}, 3600)...)))},
		time.Hour)
	_, err := kiln.Min(ctx, q, filled[int]())
	failWith(t, err, "empty")
}

func TestBuffersFollowTheirLaunches(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		ctx, pixels := t.Context(), must(kiln.NewBuffer[color.Gray](3, 1))
		copied := filled(color.Gray{}, color.Gray{}, color.Gray{})
		succeed(t, pixels.Write(ctx, []color.Gray{{1}, {2}, {3}}))
		q.Submit(ctx, kiln.Range1(1), corner[color.Gray]{2, 0, pixels.ReadWriter()})
		kiln.Copy(ctx, q, copied, pixels)
		failWith(t, pixels.Write(ctx, nil), "lengths must be equal")
		equal(t, append(contents(t, pixels), contents(t, copied)...), slices.Repeat([]color.Gray{{3}, {2}, {3}}, 2)...)

		from, to := filled(slices.Repeat([]int32{2}, 2000)...), filled(make([]int32, 2000)...)
		kiln.Copy(ctx, q, to, from)
		equal(t, []int32{must(kiln.Sum(ctx, q, to))}, 4000)

		wide, narrow := filled[float64](0, 0), filled[uint8](0, 0, 0, 0)
		succeed(t, kiln.Copy(ctx, q, wide, filled(1.5, 2.5)).Wait())
		succeed(t, kiln.Copy(ctx, q, narrow, filled[uint8](1, 2, 3, 4)).Wait())
		equal(t, contents(t, wide), 1.5, 2.5)
		equal(t, contents(t, narrow), 1, 2, 3, 4)
	})
}

func TestWrongFilesAreAnErrorOfTheLaunch(t *testing.T) {
	defer kiln.Register[step](source)
	kiln.Register[step](fstest.MapFS{"old.go": {Data: []byte(`package kiln_test
		type step struct{ From []int32 }
		func (step) Run(any) {}`)}})
	for _, err := range []error{must(kiln.NewQueue()).Run(t.Context(), kiln.Range1(1), step{}), kiln.Check()} {
		if f, found := errors.AsType[*kiln.Finding](err); !found || f.File != "old.go" || f.Line != 2 {
			t.Errorf("got %v", err)
		}
	}
	kiln.Register[step](fstest.MapFS{})
	failWith(t, kiln.Check(), "//go:embed")
}

func TestFindings(t *testing.T) {
	lines := strings.Split(string(must(source.ReadFile("kernels_test.go"))), "\n")
	for which, want := range []struct {
		mark, checks, kind, message string
		item                        int
	}{
		{"index", "off", "out-of-bounds", "index 8 is out of range for Data with length 8", 6},
		{"nil", "safe", "null-pointer", "Missing", 0},
		{"divide", "safe", "division-by-zero", "divided by zero", 3},
		{"slice", "safe", "out-of-bounds", "[9:8]", 5},
		{"panic", "safe", "panic", "on purpose", 0},
		{"barrier", "safe", "barrier-divergence", "only 4", 0},
		{"race", "all", "data-race", "Data", -1},
	} {
		t.Setenv("KILN_CHECKS", want.checks)
		err := must(kiln.NewQueue()).Run(t.Context(), kiln.Range1(8).Group(8), mistake{Which: which, Data: make([]int32, 8)})
		f, found := errors.AsType[*kiln.Finding](err)
		if !found || f.Kind != want.kind || f.File != "kernels_test.go" ||
			!strings.HasSuffix(lines[f.Line-1], "// "+want.mark) ||
			!strings.Contains(f.Message, want.message) || want.item >= 0 && f.WorkItem[0] != want.item {
			t.Errorf("want %+v, got %#v:\n%v", want, f, err)
		}
	}
}

func TestStrictFindsWhereANaNWasMade(t *testing.T) {
	t.Setenv("KILN_CHECKS", "all")
	for _, strict := range []string{"", "1"} {
		t.Setenv("KILN_STRICT", strict)
		err := must(kiln.NewQueue()).Run(t.Context(), kiln.Range1(2), selfQuotient{[]float32{1, 0}})
		if f, _ := errors.AsType[*kiln.Finding](err); strict == "" && err != nil ||
			strict != "" && (f == nil || f.Kind != "nan" || f.WorkItem[0] != 1) {
			t.Errorf("KILN_STRICT=%s: got %v", strict, err)
		}
	}
}

func TestContextEndsALaunch(t *testing.T) {
	q, k := must(kiln.NewQueue()), spin{filled[int32](0).ReadWriter()}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if err := q.Submit(ctx, kiln.Range1(1), k).Wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	ctx, cancel = context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := q.Run(ctx, kiln.Range1(1), k); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("timed out: %v", err)
	}
}

func TestZeroItemIsALaunchOfOne(t *testing.T) {
	out := make([][3]int32, 1)
	groups{out}.Run(work.Item{})
	equal(t, out, [3]int32{-50, -50, -50})
}
