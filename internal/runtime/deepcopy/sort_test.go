package deepcopy

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortBy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 20, 3000} {
		for _, mask := range []uint64{0, 0xff00, 1<<64 - 1, 1<<63 | 1<<20 | 1} {
			keys := make([]uint64, count)
			for i := range keys {
				keys[i] = random.Uint64() & mask
			}
			want := slices.Sorted(slices.Values(keys))
			sortBy(keys, func(key *uint64) uint64 { return *key })
			if !slices.Equal(keys, want) {
				t.Errorf("%d keys within %#x are not sorted", count, mask)
			}
		}
	}
}
