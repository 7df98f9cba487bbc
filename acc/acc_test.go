package acc_test

import (
	"errors"
	"fmt"
	"image"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/acc"
	"github.com/kiln/kiln/acc/internal/execute"
	"github.com/kiln/kiln/work"
)

const (
	side      = 34
	gridBytes = side * side * 4
	rowBytes  = side * 24 // of a grid's slice headers
)

var inside = kiln.Range2(side-2, side-2).Offset(1, 1)

// plates returns two grids with a hot edge, whose rows alternate in memory.
func plates() (a, b [][]float32) {
	for range side {
		a, b = append(a, make([]float32, side)), append(b, make([]float32, side))
	}
	for x := range side {
		a[0][x], b[0][x] = 100, 100
	}
	return a, b
}

func relaxed(sweeps int) [][]float32 {
	a, b := plates()
	for range sweeps {
		for i := range (side - 2) * (side - 2) {
			Sweep{a, b}.cell(1+i%(side-2), 1+i/(side-2))
		}
		a, b = b, a
	}
	return a
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %.300v,\nwant %.300v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func failWith(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("want an error with %q, got: %v", text, err)
	}
}

func TestJacobiMakesOneTransferEachWay(t *testing.T) {
	want := relaxed(1000)
	onEach(t, append(discrete(), "cpu"), func(t *testing.T, q *kiln.Queue) {
		a, b := plates()
		seen := watch(t, func() {
			region := must(acc.Begin(q, acc.Copy(a), acc.Create(b)))
			for range 1000 {
				succeed(t, q.Run(t.Context(), inside, Sweep{a, b}))
				a, b = b, a
			}
			succeed(t, region.End())
			succeed(t, region.End())
		})
		same(t, a, want)
		if q.Device().ID == "cpu" {
			seen.expect(t, nil, nil)
		} else { // of the second grid, only the hot row is not zeros
			seen.expect(t, []int{gridBytes + 2*rowBytes + 4*side}, []int{gridBytes})
		}
	})
}

func TestOnlyWhatIsUsedGoesAndOnlyWhatIsWrittenReturns(t *testing.T) {
	onEach(t, discrete(), func(t *testing.T, q *kiln.Queue) {
		a, b := plates()
		watch(t, func() { succeed(t, q.Run(t.Context(), inside, Sweep{a, b})) }).expect(t, []int{2 * (gridBytes + rowBytes)},
			[]int{gridBytes})
		same(t, b, relaxed(1))

		s := &solver{name: "plate", now: b, next: a, unused: make([]float64, 1<<16)}
		size := int(reflect.TypeFor[solver]().Size())
		watch(t, func() { succeed(t, q.Run(t.Context(), inside, solverSweep{s})) }).expect(t,
			[]int{2*(gridBytes+rowBytes) + size}, []int{gridBytes + size})
		same(t, []any{a, s.last, s.name}, []any{relaxed(2), a[1][1], "plate"})

		data := make([]uint8, 1000)
		watch(t, func() {
			region := must(acc.Begin(q, acc.Copy(data, s.unused)))
			succeed(t, q.Run(t.Context(), kiln.Range1(1), increment{data, make([]uint8, 1<<16+1)}))
			succeed(t, region.End())
		}).expect(t, []int{1000 + 8<<16}, []int{1000})
		same(t, data[:2], []uint8{2, 0})
	})
}

func TestTheHostKeepsItsPointers(t *testing.T) {
	onEach(t, discrete(), func(t *testing.T, q *kiln.Queue) {
		s := &solver{notes: map[string]int{}}
		s.now, s.next = plates()
		seen := watch(t, func() {
			region := must(acc.Begin(q, acc.Copy(s)))
			for ; s.sweeps < 5; s.sweeps++ {
				succeed(t, q.Run(t.Context(), inside, solverSweep{s}))
				s.now, s.next, s.name, s.notes = s.next, s.now, fmt.Sprint("sweep ", s.sweeps), map[string]int{"n": s.sweeps}
				runtime.GC()
			}
			succeed(t, region.End())
		})
		seen.expect(t, []int{2 * (gridBytes + rowBytes), 48, 48, 48, 48}, []int{2 * gridBytes})
		same(t, []any{s.now, s.last, s.name, s.notes["n"], s.sweeps}, []any{relaxed(5), s.now[1][1], "sweep 4", 4, 5})
	})
}

func ring() *node {
	weights, nodes := []int16{1, 2, 3, 4, 5, 6, 7}, make([]node, 3)
	lone := &node{label: "lone", next: &nodes[0], weights: weights[2:2]}
	nodes[0] = node{label: "first", next: &nodes[2], weights: weights[1:5], same: &nodes[0]}
	nodes[1] = node{next: lone, weights: weights[3:], same: lone}
	nodes[2] = node{next: &nodes[1], visits: 9}
	lone.same = lone
	return lone
}

func TestAnyGraph(t *testing.T) {
	for checks, ids := range map[string][]string{"safe": discrete(), "all": {simulated.id}} {
		t.Setenv("KILN_CHECKS", checks)
		onEach(t, append(ids, "cpu", "interp"), func(t *testing.T, q *kiln.Queue) {
			got, want := visit{ring(), new([2]int64)}, visit{ring(), new([2]int64)}
			succeed(t, q.Run(t.Context(), kiln.Range1(1), got))
			region := must(acc.Begin(q, acc.Copy(got.Start)))
			succeed(t, q.Run(t.Context(), kiln.Range1(1), got))
			succeed(t, region.End())
			want.Run(work.Item{})
			want.Run(work.Item{})
			same(t, got, want)

			particles := []particle{{1, "a", 2}, {3, "b", 4}}
			succeed(t, q.Run(t.Context(), kiln.Range1(2), move{particles}))
			same(t, particles, []particle{{3, "a", 2}, {7, "b", 4}})

			picture := image.NewGray(image.Rect(0, 0, 2, 2))
			succeed(t, q.Run(t.Context(), kiln.Range1(1), shade{picture, [][]uint8{picture.Pix[1:]}}))
			same(t, picture.Pix, []uint8{0, 7, 8, 0})
		})
	}
}

func TestARaceThroughNestedSlicesIsFound(t *testing.T) {
	t.Setenv("KILN_CHECKS", "all")
	onEach(t, discrete(), func(t *testing.T, q *kiln.Queue) {
		a, b := plates()
		succeed(t, q.Run(t.Context(), inside, Sweep{a, b}))
		b[7] = a[9]
		failWith(t, q.Run(t.Context(), inside, Sweep{a, b}), "data-race")
	})
}

func TestRangesOfRows(t *testing.T) {
	onEach(t, discrete(), func(t *testing.T, q *kiln.Queue) {
		a, b := plates()
		var middles []any
		for y := 1; y < side-1; y++ {
			middles = append(middles, a[y][1:side-1], b[y][1:side-1])
		}
		region := must(acc.Begin(q, acc.Copy(middles...)))
		for i := range 4 {
			seen := watch(t, func() { succeed(t, q.Run(t.Context(), inside, Sweep{a, b})) })
			a, b = b, a
			if i > 0 && (len(seen.to) > 2 || len(seen.from) > 1) {
				t.Errorf("the edges went in pieces: %v", seen)
			}
		}
		same(t, a, relaxed(0))
		succeed(t, region.End())
		same(t, a, relaxed(4))
	})
}

func TestGoroutinesShareAnArray(t *testing.T) {
	onEach(t, discrete(), func(t *testing.T, q *kiln.Queue) {
		data := make([]uint8, 64)
		var group sync.WaitGroup
		for part := range slices.Chunk(data, 9) {
			group.Go(func() {
				for range 20 {
					part[0] += 2
					if q.Run(t.Context(), kiln.Range1(len(part)), increment{Data: part}) != nil {
						t.Error("a launch failed")
					}
				}
			})
		}
		group.Wait()
		same(t, data[8:11], []uint8{20, 60, 20})
	})
}

func TestTheHostsWritesDuringALaunch(t *testing.T) {
	defer func() { simulated.duringLaunch = nil }()
	q, data := queueOn(simulated.id), make([]uint8, 3)
	simulated.duringLaunch = func() { data[2] += 10 }
	succeed(t, q.Run(t.Context(), kiln.Range1(2), increment{Data: data}))
	same(t, data, []uint8{1, 1, 10})
	failWith(t, q.Run(t.Context(), kiln.Range1(3), increment{Data: data}), "has changed the same numbers")
}

func TestForgottenBuffersMakeRoomOnADevice(t *testing.T) {
	const size = 1 << 20
	defer simulated.limit.Store(simulated.limit.Swap(simulated.allocated.Load() + 3*size))
	q := queueOn(simulated.id)
	for range 10 {
		succeed(t, q.Run(t.Context(), kiln.Range1(1), mark{must(kiln.NewBuffer[uint8](size)).Writer()}))
	}
}

func TestFaultsStillBringDataBack(t *testing.T) {
	onEach(t, discrete(), func(t *testing.T, q *kiln.Queue) {
		data := make([]uint8, 3)
		failWith(t, q.Run(t.Context(), kiln.Range1(4), increment{Data: data}), "index 3 is out of range for Data")
		same(t, data, []uint8{1, 1, 1})
		failWith(t, q.Run(t.Context(), kiln.Range1(1), visit{Start: &node{}, Out: new([2]int64)}), "null-pointer")
	})
}

func TestTheHeapGrowsAndShrinks(t *testing.T) {
	onEach(t, discrete(), func(t *testing.T, q *kiln.Queue) {
		small, large := []uint8{1, 2, 3}, make([]uint8, 50<<20)
		region := must(acc.Begin(q, acc.Copy(small)))
		succeed(t, q.Run(t.Context(), kiln.Range1(3), increment{Data: small}))
		succeed(t, q.Run(t.Context(), kiln.Range1(2).Offset(len(large)-2), increment{Data: large}))
		if q.Device().ID == simulated.id {
			limit := simulated.limit.Swap(simulated.allocated.Load())
			_, err := acc.Begin(q, acc.Copy(small), acc.Create(make([]uint8, limit>>13)))
			failWith(t, err, "out of memory")
			simulated.limit.Store(limit)
		}
		succeed(t, region.End())
		same(t, append(small, large[len(large)-3:]...), []uint8{2, 3, 4, 0, 1, 1})
	})
}

func TestFlushLeavesARegionOpen(t *testing.T) {
	q, own, held := queueOn(simulated.id), []uint8{1}, []uint8{1}
	outer := must(acc.Begin(q, acc.Copy(held)))
	clauses := []execute.Clause{{Motion: execute.Copy, Value: own}, {Motion: execute.Copy, Value: held}}
	inner := must(execute.Directive{Target: execute.On(q), Place: "here", Clauses: clauses}.Begin())
	for want := range uint8(2) {
		succeed(t, q.Run(t.Context(), kiln.Range1(1), increment{Data: own}))
		succeed(t, q.Run(t.Context(), kiln.Range1(1), increment{Data: held}))
		same(t, own[0], 1+want)
		succeed(t, inner.Flush())
		same(t, []uint8{own[0], held[0]}, []uint8{2 + want, 1})
	}
	succeed(t, errors.Join(inner.End(), outer.End()))
	same(t, held[0], uint8(3))
}

func TestMisuse(t *testing.T) {
	q, data := queueOn(simulated.id), []int{1, 2}
	_, err := acc.Begin(q, acc.Copy(solver{}))
	failWith(t, err, "argument 1 of Copy is a acc_test.solver")
	_, err = acc.Begin(q, acc.Delete(data))
	failWith(t, err, `not "Delete"`)
	_, err = acc.Begin(nil)
	failWith(t, err, "NewQueue")
	failWith(t, acc.Enter(q, acc.Copy(data)), "acc_test.go:")
	failWith(t, acc.UpdateSelf(q, nil), "give a slice or a pointer")
	succeed(t, acc.Enter(q, acc.CopyIn(data[:1], []int(nil), (*int)(nil), new(struct{}))))
	_, err = acc.Begin(q, acc.Present(data[:1], data))
	failWith(t, err, "argument 2 of Present is not present on "+simulated.id)
	succeed(t, acc.Exit(q, acc.Delete(data)))
	region, err := acc.Begin(q, acc.Present(data[:1]))
	failWith(t, err, "not present")
	succeed(t, region.End())
}
