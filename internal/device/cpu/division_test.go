package cpu

import (
	"fmt"
	"testing"
)

// Each launch is long enough for its threads to take most of their subranges without returning to Go, but for a fault.
func TestSharedRangesRunEachWorkItemOnce(t *testing.T) {
	const text = `kernel void visit(global uint *visits, global const uint *few, int iterations) {
		size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
		uint h = i;
		for (int k = 0; k < iterations; k++) h = h * 5 + (h >> 7);
		%s
		visits[i] += 1 + few[i %% 100000 ? h & 1 : 2];
	}`
	for _, grouping := range []string{"", "barrier(CLK_LOCAL_MEM_FENCE);"} {
		withKernel(t, fmt.Sprintf(text, grouping), func(t *testing.T, e *executable) {
			for _, size := range [][3]uint64{{1_000_005, 1, 1}, {1005, 997, 1}, {105, 101, 93}, {5, 3, 70_001}} {
				visits := make([]uint32, size[0]*size[1]*size[2])
				l := over(0, buffer(visits), buffer([]uint32{0, 0}), number(200))
				l.Dims, l.Global, l.Local = 3, size, [3]uint64{5, 1, 1}
				e.expectFaults(t, l, (len(visits)+99_999)/100_000)
				expectWords(t, visits, func(int) int { return 1 })
			}
		})
	}
}

// Each group waits for the one before it, which another thread may hold.
func TestSharedGroupsThatWaitInTurnFinish(t *testing.T) {
	const text = `kernel void chain(volatile global uint *sums) {
		size_t group = get_group_id(0);
		if (get_local_id(0) > 0) return;
		uint before = group ? 0 : 1;
		%s
		sums[group] = before + 1;
	}`
	for _, wait := range []string{
		"while (!before) before = sums[group - 1];",
		"for (int tries = 0; tries < INT_MAX && !before; tries++) before = sums[group - 1];",
	} {
		withKernel(t, fmt.Sprintf(text, wait), func(t *testing.T, e *executable) {
			sums := make([]uint32, 300)
			l := over(16*len(sums), buffer(sums))
			l.Local = [3]uint64{16, 1, 1}
			e.expectFaults(t, l, 0)
			expectWords(t, sums, func(i int) int { return i + 2 })
		})
	}
}
