package main

import (
	"runtime"
	"slices"
	"sync"
)

func double(a []int) int {
	//acc:parallel loop present(a)
	for i := range a {
		a[i] *= 2
	}
	return len(a)
}

func first(a []int) int { return a[0] }

func leave(a []int, how int) int {
	//acc:data copy(a)
	{
		double(a)
		switch how {
		case 0:
			return a[1]
		case 1:
			return first(a)
		case 2:
			return double(a)
		}
		panic("out")
	}
}

func descend(a []int, depth int) {
	//acc:data copy(a)
	for range slices.Values([]int{1, 2}) {
		if double(a); depth == 0 {
			return
		}
		descend(a[1:], depth-1)
	}
}

type plate struct {
	now, next [][]float64
	sweeps    int
}

func (p *plate) sweep() {
	//acc:parallel loop collapse(2) async
	for y := 1; y < len(p.now)-1; y++ {
		for x := 1; x < len(p.now[0])-1; x++ {
			p.next[y][x] = (p.now[y-1][x] + p.now[y+1][x] + p.now[y][x-1] + p.now[y][x+1]) / 4
		}
	}
	p.now, p.next = p.next, p.now
	p.sweeps++
}

func regions() {
	a := noise[int](40)
	show("return", leave(a, 0), leave(a, 1), leave(a, 2), a)
	func() {
		defer func() { show("panic", recover(), a) }()
		leave(a, 3)
	}()
	for round := range 4 {
		a[0] += a[1]
		//acc:data copy(a) if(round < 9)
		//acc:data present(a[2:9])
		if double(a); round == 1 {
			continue
		} else if round == 2 {
			break
		}
	}
	show("jumps", a)

	low, high := a[:25], a[15:]
	//acc:data copy(low, high)
	{
		descend(low, 2)
		double(high)
	}
	show("overlapping", a)

	p := plate{now: grid[float64](9, 9), next: grid[float64](9, 9)}
	//acc:data copy(p)
	for range 5 {
		p.sweep()
	}
	show("swapped", p)

	g, spare, out := grid[int](6, 8), make([]int, 6), noise[int](8)
	//acc:data copyin(g[1:5][2:]) create(spare) copyout(out[1:][:6])
	{
		//acc:parallel loop
		for y := 1; y < 5; y++ {
			spare[y] = g[y][2] + g[y][7]
		}
		//acc:parallel loop
		for y := 1; y < 5; y++ {
			out[y] = spare[y]
		}
	}
	show("ranges", out)

	//acc:enter data copyin(a)
	//acc:enter data copyin(a)
	for round := range 3 {
		//acc:parallel loop if(round != 1)
		for i := range a {
			a[i] += round
		}
	}
	//acc:update self(a[:4])
	a[0] = a[3]
	switch len(a) {
	case 40:
		//acc:update device(a[:1])
	}
	//acc:exit data delete(a)
	double(a)
	//acc:exit data copyout(a) finalize
	show("counted", a)
}

// hostWrites changes present data on the host, where the copies that directives make unasked must not undo it. Then
// it counts loops from what the device has written.
func hostWrites() {
	p, bins := &plate{now: grid[float64](2, 9)}, [4]int{}
	//acc:data copy(p, bins)
	for round := range 4 {
		bins = [4]int{}
		//acc:parallel loop if(round%2 == 0) reduction(+:bins)
		for i := range p.now[0] {
			p.now[0][i]++
			bins[(i+round)%4]++
		}
		p.sweeps++
	}
	show("host", *p, bins)

	count, out := []int{0}, [6]int{}
	//acc:data copy(count, out)
	{
		//acc:parallel loop async
		for range 5 {
			//acc:atomic
			count[0]++
		}
		//acc:parallel loop
		for i := 1; i < count[0]; i++ {
			out[i] = i
		}
		//acc:parallel loop
		for i, v := range out {
			out[5-i] = 2 * v
		}
	}
	show("bounds", out)
}

func queues() {
	a, b, sum := noise[int](900), noise[int](900), 0
	//acc:enter data copyin(a, b) async(1)
	for round := range 5 {
		//acc:parallel loop async(1)
		for i := range a {
			a[i] = a[i]*3 + round
		}
	}
	//acc:parallel loop async(2) wait(1)
	for i := range b {
		b[i] += a[i]
	}
	//acc:wait(2) async
	//acc:parallel loop async reduction(+:sum)
	for _, v := range b {
		sum += v
	}
	//acc:exit data copyout(a, b) async(3) wait
	//acc:wait
	show("async", a, b, sum)

	var group sync.WaitGroup
	sums := make([]int, 4)
	for i := range sums {
		group.Go(func() { sums[i] = total(noise[int](1000 * i)) })
	}
	group.Wait()
	show("goroutines", sums)
}

func faults() {
	a := noise[int](10)
	var none *system
	for how := range 3 {
		func() {
			defer func() {
				_, isRuntimeError := recover().(runtime.Error)
				show("fault", how, isRuntimeError)
			}()
			//acc:parallel loop
			for i := range a {
				switch how {
				case 0:
					a[i] = a[i+i/9*5]
				case 1:
					a[i] = none.steps
				default:
					a[i] /= 9 - i
				}
			}
		}()
	}
}
