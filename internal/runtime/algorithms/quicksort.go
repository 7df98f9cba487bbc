package algorithms

import (
	"math/rand/v2"
	"slices"
)

// heldRows is how many rows of keys a CPU sorts in its registers.
func (j *job) heldRows(k kind) int {
	if j.hasManyRegisters() && k.bytes == 4 {
		return 16
	}
	return max(8, j.lanes)
}

func (j *job) window(k kind) int { return j.heldRows(k) * j.lanes }

// quicksort is for a CPU. It splits the longest ranges side by side until all the threads have enough, and sorts those.
func (j *job) quicksort(x array) {
	k, isFloat := kernel{file: "quicksort", t: x.kind, settings: settings{{"HELD", j.heldRows(x.kind)}}}, x.kind.isFloat
	recode := func(back int) {
		if k.name = "recode"; isFloat {
			j.run(k, j.stream(x), x, back)
		}
	}
	k.t.isFloat = false
	recode(0)
	k.name = "quicksort"
	longest := x.len()
	if eager {
		longest = max(x.len()/3, j.window(x.kind))
	} else if j.Threads > 1 {
		longest = max(x.len()/(j.Threads*partsPerThread), leastSortPart)
	}
	var ready []int64
	for long := []int64{0, int64(x.len())}; len(long) > 0 && j.err == nil; {
		if long[1]-long[0] <= int64(longest) { // only at first
			ready = long
			break
		}
		middles := slices.Clone(long)
		j.runGroups(k, len(long)/2, x, send(j, middles), 1, rand.Int())
		var next []int64
		for i := range long {
			from, to := min(long[i], middles[i]), max(long[i], middles[i])
			if to-from > int64(longest) {
				next = append(next, from, to)
			} else if to-from >= int64(j.window(x.kind)) {
				ready = append(ready, from, to)
			} else {
				sortIntegers(k.t, x.slice(int(from), int(to)).Bytes)
			}
		}
		long = next
	}
	if len(ready) > 0 {
		j.runGroups(k, len(ready)/2, x, send(j, ready), 0, rand.Int())
	}
	recode(1)
}

func sortIntegers(k kind, bytes []byte) {
	switch k {
	case kindOf[int32]():
		slices.Sort(elementsIn[int32](bytes))
	case kindOf[uint32]():
		slices.Sort(elementsIn[uint32](bytes))
	case kindOf[int64]():
		slices.Sort(elementsIn[int64](bytes))
	default:
		slices.Sort(elementsIn[uint64](bytes))
	}
}
