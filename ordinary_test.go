package kiln_test

import (
	"context"
	"embed"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed ordinary_test.go
var ordinarySource embed.FS

func init() {
	kiln.Register[reverse](ordinarySource)
	kiln.Register[farApart](ordinarySource)
	kiln.Register[floatSum](ordinarySource)
	kiln.Register[neighbours](ordinarySource)
	kiln.Register[waitForever](ordinarySource)
}

func queueOn(t *testing.T, device string) *kiln.Queue {
	t.Setenv("KILN_DEVICE", device)
	return must(kiln.NewQueue())
}

func newTile(it work.Item) *[8]int32 { return work.Local[[8]int32](it) }

// reverse turns each group's elements round, and adds their old values, through two tiles.
type reverse struct {
	Data        kiln.ReadWriter[int32]
	SkipBarrier bool
}

func (k reverse) Run(it work.Item) {
	i, me := it.Global(0), it.Local(0)
	first, second := newTile(it), newTile(it)
	first[me], second[me] = k.Data.At(i), 100*k.Data.At(i)
	if !k.SkipBarrier {
		it.Barrier()
	}
	k.Data.Set(i, first[7-me]+second[me])
}

func TestEachCallHasItsOwnLocalMemory(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		data := filled[int32](1, 2, 3, 4, 5, 6, 7, 8)
		q.Submit(t.Context(), kiln.Range1(8).Group(8), reverse{Data: data.ReadWriter()})
		equal(t, contents(t, data), 108, 207, 306, 405, 504, 603, 702, 801)
	})
}

// farApart has a race between work-items 0 and 3999.
type farApart struct{ Out kiln.Writer[int32] }

func (k farApart) Run(it work.Item) { k.Out.Set(it.Global(0)%3999, 1) }

type floatSum struct{ Sums []float32 }

func (k floatSum) Run(it work.Item) {
	k.Sums[it.Global(0)] = work.GroupSum(it, 1/float32(1+it.Global(0)*7919%1000))
}

func TestOrdinaryGoAddsInTheSameOrder(t *testing.T) {
	got, want := make([]float32, 770), make([]float32, 770)
	succeed(t, queueOn(t, "go").Run(t.Context(), kiln.Range1(770).Group(77), floatSum{got}))
	succeed(t, queueOn(t, "cpu").Run(t.Context(), kiln.Range1(770).Group(77), floatSum{want}))
	equal(t, got, want...)
}

type neighbours struct{ From, To []int32 }

func element(s []int32, i int) int32 { return s[i] }

func (k neighbours) after(i int) int32 { return element(k.From, i+1) }

func (k neighbours) Run(it work.Item) {
	sum := element(k.From, it.Global(0))
	k.To[it.Global(0)] = sum + k.after(it.Global(0))
}

func TestOrdinaryGoHasTheSameFindings(t *testing.T) {
	kernels := []kiln.Kernel{neighbours{make([]int32, 8), make([]int32, 8)}}
	for which := range 6 {
		kernels = append(kernels, mistake{Which: which, Data: make([]int32, 8)})
	}
	for i, k := range kernels {
		var both [][]any
		for _, device := range []string{"cpu", "go"} {
			f, found := errors.AsType[*kiln.Finding](queueOn(t, device).Run(t.Context(), kiln.Range1(8).Group(8), k))
			if !found {
				t.Fatalf("%+v has no finding on %s", k, device)
			}
			both = append(both, []any{f.Kind, f.File, f.Line, f.WorkItem, f.Count, f.Calls()})
			if _, isGos := errors.AsType[runtime.Error](f); i == 0 && (isGos != (device == "go") || len(f.Calls()) != 2) {
				t.Errorf("on %s, got %#v", device, f)
			}
		}
		if !reflect.DeepEqual(both[0], both[1]) {
			t.Errorf("the CPU finds %v, and ordinary Go %v", both[0], both[1])
		}
	}
}

type waitForever struct{ Rounds *int }

func (k waitForever) Run(it work.Item) {
	for {
		work.AtomicAdd(k.Rounds, 1)
		it.Barrier()
	}
}

func TestOrdinaryGoStopsAtABarrier(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	k := &waitForever{new(int)}
	go func() {
		for work.AtomicLoad(k.Rounds) < 100 {
			runtime.Gosched()
		}
		cancel()
	}()
	if err := queueOn(t, "go").Run(ctx, kiln.Range1(1<<40).Group(4), k); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOrdinaryGoIsListedOnlyWhenNamed(t *testing.T) {
	for _, device := range []string{"cpu", "go"} {
		t.Setenv("KILN_DEVICE", device)
		isListed := slices.ContainsFunc(must(kiln.Devices()), func(d kiln.Device) bool { return d.ID == "go" })
		if id := must(kiln.NewQueue(kiln.Select(kiln.Default))).Device().ID; id != device || isListed != (device == "go") {
			t.Errorf("with KILN_DEVICE=%s, the default is %s, and go is listed: %v", device, id, isListed)
		}
	}
}

func TestCoverageSeesAKernel(t *testing.T) {
	for device, want := range map[string]string{"go": "coverage: 87.5%", "cpu": "coverage: 12.5%"} {
		output := run(t, ".", []string{"KILN_DEVICE=" + device}, "go", "test", "-count=1", "-cover", "./testdata/covered")
		failWith(t, errors.New(output), want)
	}
}
