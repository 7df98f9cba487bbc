package main

import (
	"slices"
	"strings"
)

// ownRows has ways to keep to a part of a slice, each also with parts that overlap by one.
func ownRows() {
	const h, w = 30, 12
	flat, g := make([]int, h*w+1), grid(h, w)
	for extra := range 2 {
		//acc:parallel loop // in order, and parallel
		for y := range h {
			at := y * w
			for x := range w / 3 {
				for c := range 3 {
					flat[at+extra*(x/3)] = x + c + y
					at++
				}
			}
		}
		show("running index", flat)
		//acc:parallel loop // in order, and parallel
		for y := range h {
			for row := flat[y*w : (y+1)*w+extra]; len(row) > 1; row = row[1:] {
				row[1] = 3*row[0] + y
			}
		}
		//acc:parallel loop // in order, and parallel
		for y := range h {
			last, next := flat[y*w:][:w/2], flat[y*w+w/2:][:w/2+extra]
			for range 3 {
				next[len(next)-1] = 3*last[0] + y
				last, next = next, last
			}
		}
		//acc:parallel loop collapse(2) // in order, and parallel
		for y := range h {
			for x := range 8 + extra {
				flat[y<<3|x] = 3*flat[y<<3|x] + x
			}
		}
		show("own rows", flat)
		g[7] = noise[int](w+extra, 9)
		//acc:parallel loop // in order, and parallel
		for y, row := range g {
			for x, v := range row {
				flat[y*w+x] = v
			}
		}
		//acc:parallel loop // in order, and parallel
		for y := range h {
			if y != 5+extra {
				for x := range w {
					g[y][x] = 3*g[y][x] - g[5][x]
				}
			}
		}
		show("pivot", flat, g)
	}
}

// misleading has loops that resemble ones whose order does not matter.
func misleading() {
	signs, hashes := []int{0}, noise[uint64](n, 1000)
	for i := range hashes {
		hashes[i] *= 0x9e3779b97f4a7c15
	}
	//acc:parallel loop
	for _, v := range hashes {
		if int64(v) < 0 {
			signs[0]++
		}
	}
	points := []*vector{{}, {1, 2}}
	//acc:parallel loop collapse(2) // in order
	for _, p := range points {
		before := p.x
		for k := range 100 {
			p.x = before + float64(k)
		}
	}
	ring := [8]int{1, 2, 3}
	//acc:parallel loop collapse(2) // in order
	for range 10 {
		for x, v := range ring {
			ring[(x+1)%8] += v
		}
	}
	counts := []int{10, 0}
	same := counts
	//acc:parallel loop reduction(+:counts, same) // in order
	for i := range 100 {
		counts[i%2]++
		same[1]++
	}
	//acc:parallel loop reduction(+:counts) // in order
	for i := 0; i < counts[0]; i++ {
		counts[min(i/50, 1)]++
	}
	show("misleading", signs, *points[0], *points[1], ring, counts)
}

func innerReductions() {
	g, least, most, isPositive := grid(50, 40), 1000, 0, true
	//acc:parallel loop reduction(max:most) reduction(&&:isPositive)
	for _, row := range g {
		isPositive = isPositive && slices.Max(row) > 0
		for _, v := range row {
			if v > most {
				most = v
			}
		}
	}
	//acc:parallel loop reduction(min:least)
	for _, row := range g {
		for _, v := range row {
			if v != 0 && v < least {
				least = v
			}
		}
	}
	show("inner reductions", least, most, isPositive)
}

func greatest(a, b, c int) int {
	if a >= b && a >= c {
		return a
	}
	return max(b, c)
}

// unproved has reductions and bounds that the build can only warn of.
func unproved() {
	a, most, narrow, calls := noise[int](n, 1000), 0, 0, 0
	//acc:parallel loop reduction(max:most) // in order
	for i, v := range a {
		most = greatest(most, v, i%700)
	}
	//acc:parallel loop independent reduction(+:narrow) // in order
	for _, v := range a {
		narrow = int(uint8(narrow + v))
	}
	//acc:parallel loop // in order
	for i := 0; i < strings.Count("a,b,c", ","); i++ {
		a[i] = i
	}
	end := func() int {
		p := &calls
		*p++
		return 9
	}
	//acc:parallel loop // in order
	for i := 0; i < end(); i++ {
		a[i]++
	}
	first := func() int { return a[0] }
	//acc:parallel loop // in order
	for i := 0; i < first(); i++ {
		a[i] = 0
	}
	show("unproved", a, most, narrow, calls)
}
