package work

import "github.com/kiln/kiln/internal/workitem"

// A group is divided into sub-groups of 32 work-items with consecutive places, dimension 0 varying fastest, of which
// the last may be shorter. A sub-group is a warp of a GPU, or the lanes of a few vector registers, so its work-items
// trade values without memory. A kernel whose struct has a field of one of these types has sub-groups of that size.
type (
	SubGroupsOf8  struct{}
	SubGroupsOf16 struct{}
	SubGroupsOf32 struct{}
)

// SubGroup is the place of the work-item's sub-group in its group.
func (it Item) SubGroup() int { return it.along(0).Number / it.along(0).Lanes }

// SubGroups is the number of sub-groups in a group.
func (it Item) SubGroups() int {
	return (it.along(0).Items() + it.along(0).Lanes - 1) / it.along(0).Lanes
}

// Lane is the work-item's place in its sub-group.
func (it Item) Lane() int { return it.along(0).Number % it.along(0).Lanes }

// SubGroupSize is the number of work-items in the sub-group.
func (it Item) SubGroupSize() int {
	s := it.along(0)
	return min(s.Lanes, s.Items()-(s.Number-it.Lane()))
}

// SubGroupBarrier is [Item.Barrier] for the sub-group alone. Like each function that trades values in a sub-group, it
// must be reached by all of the sub-group or by none, and it is a finding if only some do.
func (it Item) SubGroupBarrier() { it.trade(workitem.Fence, 0) }

// Ballot gives a number whose bit i is set if the condition holds in lane i.
func (it Item) Ballot(holds bool) (votes uint32) {
	vote := uint64(0)
	if holds {
		vote = 1
	}
	for lane, vote := range it.trade(workitem.Call, vote) {
		votes |= uint32(vote) << lane
	}
	return votes
}

// Any reports whether a condition holds in any lane of the sub-group.
func (it Item) Any(holds bool) bool { return it.Ballot(holds) != 0 }

// All reports whether a condition holds in every lane of the sub-group.
func (it Item) All(holds bool) bool { return it.Ballot(!holds) == 0 }

// Shuffle gives x as it is in some lane of the sub-group. Each work-item may name another, and all naming the same is a
// broadcast. The lane counts modulo the size of a full sub-group, and one that a shorter sub-group lacks gives zero.
func Shuffle[T Number](it Item, x T, lane int) T {
	it.meet()
	return shuffle(it, x, lane)
}

// SubGroupSum gives every work-item of a sub-group the sum of their values of x.
func SubGroupSum[T Number](it Item, x T) T {
	return SubGroupReduce(it, x, func(a, b T) T { return a + b })
}

// SubGroupMin is like [SubGroupSum], but gives what the built-in min would.
func SubGroupMin[T Number](it Item, x T) T {
	return SubGroupReduce(it, x, func(a, b T) T { return min(a, b) })
}

// SubGroupMax is like [SubGroupSum], but gives what the built-in max would.
func SubGroupMax[T Number](it Item, x T) T {
	return SubGroupReduce(it, x, func(a, b T) T { return max(a, b) })
}

// SubGroupReduce is like [SubGroupSum] for any associative function. It combines neighbours, then neighbouring pairs
// and so on, with the lower lanes as a.
func SubGroupReduce[T Number](it Item, x T, combine func(a, b T) T) T {
	return ClusterReduce(it, x, 32, combine)
}

// ClusterReduce is [SubGroupReduce] for each run of so many lanes. The size is a power of two, and the same in all
// lanes.
func ClusterReduce[T Number](it Item, x T, size int, combine func(a, b T) T) T {
	if size < 1 || size&(size-1) != 0 {
		panic("a cluster's size is a power of two")
	}
	it.meet()
	lane := it.Lane()
	for distance := 1; distance < min(size, it.along(0).Lanes); distance *= 2 {
		if above := shuffle(it, x, lane^distance); lane^distance < it.SubGroupSize() {
			x = combine(x, above)
		}
	}
	return shuffle(it, x, lane&-size)
}

// SubGroupScan gives each work-item its own value of x combined with those of the lanes below it, by an associative
// function.
func SubGroupScan[T Number](it Item, x T, combine func(a, b T) T) T {
	it.meet()
	for distance := 1; distance < it.along(0).Lanes; distance *= 2 {
		if below := shuffle(it, x, it.Lane()-distance); it.Lane() >= distance {
			x = combine(below, x)
		}
	}
	return x
}

// SubGroupPrefixSum gives each work-item the sum of x in the lanes below it.
func SubGroupPrefixSum[T Number](it Item, x T) T {
	below := shuffle(it, SubGroupScan(it, x, func(a, b T) T { return a + b }), it.Lane()-1)
	if it.Lane() == 0 {
		return 0
	}
	return below
}

func (it Item) trade(purpose workitem.Purpose, bits uint64) workitem.Lanes {
	if it.state == nil {
		return workitem.Lanes{bits}
	}
	return it.state.Trade(it.state.Number, purpose, bits)
}

func (it Item) meet() { it.trade(workitem.Call, 0) }

func shuffle[T Number](it Item, x T, lane int) T {
	lanes := it.trade(workitem.Step, workitem.Bits(x))
	return workitem.FromBits[T](lanes[lane&(it.along(0).Lanes-1)])
}
