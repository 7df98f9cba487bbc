package pages

import (
	"math"
	"slices"
	"testing"
)

func TestMap(t *testing.T) {
	for _, size := range []int{0, 1, 5000} {
		memory, err := Map(size)
		if err != nil || !slices.Equal(memory, make([]byte, size)) {
			t.Fatalf("Map(%d) gave %d bytes, %v", size, len(memory), err)
		}
		Unmap(memory)
	}
	for _, size := range []int{-1, math.MaxInt} {
		if _, err := Map(size); err == nil {
			t.Errorf("Map(%d) succeeded", size)
		}
	}
}
