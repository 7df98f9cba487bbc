// Dependences prints the results of loops whose iterations do, or only seem to, depend on each other. The remark after
// a directive has each way that its loop must run on a CPU. With none, that is in parallel and uninspected.
package main

import (
	"fmt"
	"hash/crc32"
	"os"
)

const n = 3000

func main() {
	parts := []func(){regions, updates, scatters}
	if os.Getenv("FEW_LOOPS") == "" {
		parts = append(parts, affine, triangles, overlaps, rows, pointers, hazards, constructs)
		parts = append(parts, notUpdates, reductions, extremes, bounds, privates, atomics)
		parts = append(parts, ownRows, misleading, innerReductions, unproved)
	}
	for _, part := range parts {
		part()
	}
}

func show(name string, values ...any) {
	text := fmt.Sprint(values)
	fmt.Printf("%s %.60s %08x\n", name, text, crc32.ChecksumIEEE([]byte(text)))
}

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// noise is whole numbers below limit, so that sums of floats are exact.
func noise[T number](count, limit int) []T {
	all, state := make([]T, count), uint32(count)
	for i := range all {
		state = state*1664525 + 1013904223
		all[i] = T(int(state>>8) % limit)
	}
	return all
}

func grid(h, w int) [][]int {
	all := make([][]int, h)
	for y := range all {
		all[y] = noise[int](w+y, 100)[y:]
	}
	return all
}

// shuffled is a permutation, unless count is a multiple of 7.
func shuffled(count int) []int {
	all := make([]int, count)
	for i := range all {
		all[i] = i * 7 % count
	}
	return all
}

// heavy has enough work to repay inspection.
func heavy(v int) int {
	for range 4 {
		for k := range 3 {
			v = (v*31 + k) % 1009
		}
	}
	return v
}
