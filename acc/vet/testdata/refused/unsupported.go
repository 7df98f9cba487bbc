package refused

import (
	"fmt"
	"math/rand"
	"sync"
)

func fibonacci(n int) int {
	if n < 2 {
		return n
	}
	return fibonacci(n-1) + fibonacci(n-2) // want `cannot use recursion`
}

func unsupported(a []int, m map[int]int, f func(int) int, name string) {
	//acc:parallel loop
	for i := range a {
		a[i] = f(i) // want `must know which function it calls, and f may be any`
	}
	//acc:parallel loop
	for i := range a {
		if name == "a" {
			a[i] = m[i] // want `cannot use m, which is a map`
		}
	}
	//acc:parallel loop
	for i := range a {
		fmt.Println(i)       // want `a loop cannot call fmt.Println`
		a[i] = rand.Intn(10) // want `a loop cannot call rand.Intn`
	}
	//acc:parallel loop
	for i := range a {
		a[i] = fibonacci(i)
	}
	//acc:parallel loop
	for i := range a {
		a[i] = len(make([]int, i)) // want `a loop cannot allocate.*list it in private`
	}
	//acc:parallel loop
	for i := range name { // want `cannot range over a string.*len\(name\) for its bytes`
		a[i] = 0
	}
	//acc:parallel loop
	for i := range a {
		a[i] = sizeOf(square(i)) // want `a loop cannot use an interface value`
	}
	rows := [][]int{nil}
	//acc:parallel loop
	for i := range rows {
		rows[i] = a // want `cannot store a pointer, slice or string`
	}
}

type square int

func (s square) size() int { return int(s * s) }

type shape interface{ size() int }

func sizeOf(s shape) int { return s.size() }

func fill[T any](a []T, v T) {
	//acc:parallel loop
	for i := range a {
		a[i] = v // want `or string.*, where T is string`
	}
}

func instances() {
	fill([]int{1}, 2)
	fill([]string{"a"}, "b")
}

func locked(a []int, mu *sync.Mutex) {
	//acc:parallel loop
	for i := range a {
		mu.Lock() // want `a loop cannot call \(\*sync.Mutex\).Lock`
		a[0] += i
		mu.Unlock() // want `a loop cannot call`
	}
}
