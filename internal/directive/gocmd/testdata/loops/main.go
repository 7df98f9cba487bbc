// Loops prints the results of many sorts of loop. The serial and the accelerated program must print the same, so floats
// are only summed where the sum is exact.
package main

import (
	"fmt"
	"hash/crc32"
)

func main() {
	for _, part := range []func(){
		headers, nests, variables, reductions, atomics, calls, texts, merged, generics, regions, hostWrites, queues, faults,
		rows,
	} {
		part()
	}
}

func show(name string, values ...any) {
	text := fmt.Sprint(values)
	if len(text) > 100 {
		text = fmt.Sprintf("%.80s... %08x", text, crc32.ChecksumIEEE([]byte(text)))
	}
	fmt.Println(name, text)
}

type number interface {
	~int | ~int32 | ~int64 | ~uint8 | ~uint32 | ~float32 | ~float64
}

// noise is small whole numbers.
func noise[T number](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = T(uint32(i+1) * 2654435761 >> 16 % 97)
	}
	return all
}

func grid[T number](rows, columns int) [][]T {
	all := make([][]T, rows)
	for i := range all {
		all[i] = noise[T](columns + i)[i:]
	}
	return all
}
