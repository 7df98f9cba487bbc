package kiln_test

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed subgroup_test.go
var subGroupSource embed.FS

func init() {
	kiln.Register[KeepOdd](subGroupSource)
	kiln.Register[traded](subGroupSource)
	kiln.Register[passOn](subGroupSource)
	kiln.Register[someLanes](subGroupSource)
}

// KeepOdd gathers the odd numbers, with one atomic for each sub-group.
type KeepOdd struct {
	work.SubGroupsOf8
	In, Out []int32
	Count   *int
}

func (k KeepOdd) Run(it work.Item) {
	x, first := k.In[it.Global(0)], 0
	odd := it.Ballot(x%2 != 0)
	if it.Lane() == 0 {
		first = work.AtomicAdd(k.Count, bits.OnesCount32(odd))
	}
	if first = work.Shuffle(it, first, 0); x%2 != 0 {
		k.Out[first+bits.OnesCount32(odd&(1<<it.Lane()-1))] = x
	}
}

func Example_subGroups() {
	k := KeepOdd{In: []int32{3, 1, 4, 1, 5, 9, 2, 6}, Out: make([]int32, 8), Count: new(int)}
	err := must(kiln.NewQueue()).Run(context.Background(), kiln.Range1(8).Group(8), k)
	fmt.Println(k.Out[:*k.Count], err)
	// Output: [3 1 1 5 9] <nil>
}

type trades struct {
	SubGroup, SubGroups, Lane, Size int
	Sum, Prefix, Cluster, Next      int
	Least, Passed                   float64
	Latest, Votes                   uint32
	Any, All                        bool
}

type traded struct {
	_   work.SubGroupsOf16
	In  []int
	Out []trades
}

func latest(a, b uint32) uint32 {
	if b != 0 {
		return b
	}
	return a
}

func (k traded) Run(it work.Item) {
	i := it.Global(1)*it.GlobalSize(0) + it.Global(0)
	x, slots := k.In[i], work.Local[[48]float64](it)[16*it.SubGroup():]
	slots[it.Lane()] = float64(x)
	it.SubGroupBarrier()
	t := trades{it.SubGroup(), it.SubGroups(), it.Lane(), it.SubGroupSize(),
		work.SubGroupSum(it, x), work.SubGroupPrefixSum(it, x),
		work.ClusterReduce(it, x, 4, func(a, b int) int { return a ^ b }), work.Shuffle(it, x, it.Lane()+1),
		work.SubGroupMin(it, float64(x)), slots[it.SubGroupSize()-1],
		work.SubGroupScan(it, uint32(x%3), latest), it.Ballot(x > 9), it.Any(x == 22), it.All(x > 0)}
	it.Barrier()
	if it.SubGroup() == 1 {
		t.Sum = work.SubGroupMax(it, t.Sum+it.Lane())
	}
	k.Out[i] = t
}

func wantedTrades(in []int) (all []trades) {
	for lanes := range slices.Chunk(in, 16) {
		for lane := range lanes {
			t := trades{SubGroup: len(all) / 16, SubGroups: (len(in) + 15) / 16, Lane: lane, Size: len(lanes),
				Least: float64(slices.Min(lanes)), Passed: float64(lanes[len(lanes)-1]),
				Any: slices.Contains(lanes, 22), All: slices.Min(lanes) > 0}
			for j, x := range lanes {
				if j == lane {
					t.Prefix = t.Sum
				}
				if t.Sum += x; j <= lane {
					t.Latest = latest(t.Latest, uint32(x%3))
				}
				if j/4 == lane/4 {
					t.Cluster ^= x
				}
				if j == (lane+1)%16 {
					t.Next = x
				}
				if x > 9 {
					t.Votes |= 1 << j
				}
			}
			if t.SubGroup == 1 {
				t.Sum += len(lanes) - 1
			}
			all = append(all, t)
		}
	}
	return all
}

func TestSubGroupsTradeValues(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		sizes := [][2]int{{7, 5}, {32, 1}, {3, 1}}
		if strings.Contains(t.Name(), "opencl") { // whose compiler may take seconds
			sizes = sizes[:1]
		}
		for _, size := range sizes {
			k := traded{In: make([]int, size[0]*size[1]), Out: make([]trades, size[0]*size[1])}
			for i := range k.In {
				k.In[i] = (i + 1) * 37 % 23
			}
			succeed(t, q.Run(t.Context(), kiln.Range2(size[0], size[1]).Group(size[0], size[1]), k))
			equal(t, k.Out, wantedTrades(k.In)...)
		}
	})
}

// passOn has a race unless it waits, since a shuffle orders nothing.
type passOn struct {
	Data  []int
	Waits bool
}

func (k passOn) Run(it work.Item) {
	i := it.Global(0)
	k.Data[i] = i
	if k.Waits {
		it.SubGroupBarrier()
	}
	if other := work.Shuffle(it, i, it.Lane()^1); k.Data[other] != other {
		panic("it has not arrived")
	}
}

func TestOnlyASubGroupsBarrierOrdersItsAccesses(t *testing.T) {
	t.Setenv("KILN_CHECKS", "all")
	q, over := queueOn(t, "interp"), kiln.Range1(64).Group(64)
	succeed(t, q.Run(t.Context(), over, passOn{make([]int, 64), true}))
	finding, ok := errors.AsType[*kiln.Finding](q.Run(t.Context(), over, passOn{Data: make([]int, 64)}))
	if !ok || finding.Kind != "data-race" {
		t.Error(finding)
	}
}

type someLanes struct{ Out []float32 }

func (k someLanes) Run(it work.Item) {
	if it.Lane() > 28 {
		k.Out[it.Global(0)] = work.SubGroupSum(it, float32(1))
	}
	k.Out[it.Global(0)] += work.SubGroupSum(it, float32(1))
}

func TestACallByPartOfASubGroupIsAFinding(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		k := someLanes{make([]float32, 64)}
		err := q.Run(t.Context(), kiln.Range1(64).Group(64), k)
		finding, ok := errors.AsType[*kiln.Finding](err)
		if !ok || finding.Kind != "barrier-divergence" || finding.Count != 6 || k.Out[0] != 32 ||
			strings.Count(err.Error(), "reach this") != 1 || !strings.Contains(err.Error(), "only 3 of the sub-group's 32") {
			t.Error(err, k.Out)
		}
		finding, ok = errors.AsType[*kiln.Finding](q.Run(t.Context(), kiln.Range1(64), k))
		if !ok || finding.Kind != "group-size" {
			t.Error("with no group size:", finding)
		}
	})
}

type laneCount struct{ Out *int }

func (k laneCount) Run(it work.Item) { work.AtomicMax(k.Out, it.SubGroupSize()) }

func TestTheEnvironmentChoosesASubGroupSize(t *testing.T) {
	t.Setenv("KILN_SUB_GROUP_SIZE", "8")
	kiln.Register[laneCount](subGroupSource)
	k := laneCount{new(int)}
	succeed(t, must(kiln.NewQueue()).Run(t.Context(), kiln.Range1(64).Group(64), k))
	if *k.Out != 8 {
		t.Error("a sub-group has", *k.Out)
	}
}
