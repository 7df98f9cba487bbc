package main

import (
	"fmt"
	"runtime"
)

func try(f func()) {
	defer func() { fmt.Printf("%v\n\n", recover().(runtime.Error)) }()
	f()
}

func at(a []int, i int) int { return a[i] }

func faults() {
	a, b, short := make([]int, 10), make([]int, 10), noise[float32](6)
	var none *struct{ n int }
	for how := range 5 {
		try(func() {
			//acc:parallel loop
			for i := range a {
				switch a[i]++; how {
				case 0:
					a[i] = b[i+3]
				case 1:
					a[i] = none.n
				case 2:
					a[i] = 100 / (7 - i)
				case 3:
					a[i] = at(b[i:2*i], 0)
				default:
					panic("no such way")
				}
			}
		})
	}
	try(func() { dot(noise[float32](4), short[:2]) })
	try(func() {
		//acc:parallel loop
		for i := range a {
			a[i] += a[i+len(short)]
		}
	})
	fmt.Println("the loop changes what leads to its fault:")
	try(func() {
		next := []int{0, 0, 0}
		//acc:parallel loop
		for i := range next {
			next[i] += 10 * i
			a[i] = b[next[i]]
		}
	})
}
