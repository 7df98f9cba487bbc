// Choice runs loops of many lengths, some by a launch and some as the serial loop. Its argument says what to print.
package main

import (
	"fmt"
	"os"
)

func main() {
	map[string]func(){
		"floats": floats, "faults": faults, "clauses": clauses, "allocations": allocations, "queues": queues,
	}[os.Args[1]]()
}

// noise has sums that depend on their order.
func noise[T float32 | float64](n int) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = 0.5 + T(uint32(i+n)*2654435761>>8)/(1<<24)
	}
	return all
}

// often prints what a function gives, and again if a later call gives something else.
func often(name string, n int, f func() any) {
	first := fmt.Sprint(f())
	fmt.Println(name, n, first)
	for range 5 {
		if again := fmt.Sprint(f()); again != first {
			fmt.Println(name, n, again)
		}
	}
}
