package main

import (
	"math"
	"sync/atomic"
)

type vector struct{ x, y float64 }

func variables() {
	a, out := noise[float64](300), make([]float64, 300)
	var i, j int
	var t float64
	//acc:parallel loop
	for i = 0; i < len(a); i++ {
		t = 0
		//acc:loop reduction(+:t)
		for j = 0; j < 3; j++ {
			t += a[(i+j)%len(a)]
		}
		out[i] = t
	}
	show("declared before", out)

	var v vector
	var three [3]float64
	window, weights, scale := make([]float64, 5), []float64{1, 2, 3}, 2.0
	//acc:parallel loop private(v, three, window, i) firstprivate(scale, a)
	for i := range 290 {
		v.x, v.y = a[i], scale
		copy(window, a[i:])
		for k := range three {
			three[k] = window[k] + window[k+2]
		}
		out[i] = v.x*v.y + three[i%3]
	}
	//acc:parallel loop firstprivate(weights) independent
	for i := range out {
		weights[i%3] += 8
		out[i] += weights[0] + 2*weights[1]
		weights[i%3] -= 8
	}
	show("private", out)

	//acc:parallel loop
	for y := range 10 {
		row, k := a[y*30:], 0
		small := make([]float64, 2)
		for range 15 {
			small[k%2] += row[0]
			out[y*30+k] = row[1] + small[0]
			row = row[2:]
			k += 2
		}
	}
	running := 0.0
	//acc:parallel loop seq
	for i, x := range a {
		running += x
		out[i] += running
	}
	isFound, text := false, "ordinary loops"
	//acc:parallel loop
	for i := range len(text) {
		if out[i] += float64(text[i]); text[i] == 'y' {
			isFound = true
		}
	}
	//acc:parallel loop
	for i, letter := range []byte(text) {
		out[i] -= float64(letter) / 2
	}
	show("stepped", out, running, isFound)
}

var grandTotal int

func reductions() {
	a := noise[int](70001)
	sum, product, least, most, and, or, xor, all, any := 5, 3, 50, -1, -1, 256, 9, true, false
	//acc:parallel loop reduction(+:sum, grandTotal) reduction(*:product) reduction(min:least) reduction(max:most) reduction(&:and) reduction(|:or) reduction(^:xor) reduction(&&:all) reduction(||:any)
	for i, v := range a {
		sum = sum + v - 1
		grandTotal -= i
		product *= v | 1
		least = min(least, v+3)
		if v > most {
			most = v
		}
		and &= v | 64
		or |= v
		xor ^= v * i
		all = all && v < 90
		if v == 13 {
			any = true
		}
	}
	show("operators", sum, grandTotal, product, least, most, and, or, xor, all, any)

	g := grid[float32](37, 301)
	var total, peak float32 = 0.5, -7
	var centre vector
	var wave complex128
	var wrapped uint8
	//acc:parallel loop reduction(+:total, centre, wave, wrapped) reduction(max:peak)
	for y := range g {
		//acc:loop reduction(+:total)
		for x, v := range g[y] {
			total += v
			peak = float32(math.Max(float64(peak), float64(-v-1)))
			centre.x += float64(x)
			centre.y += float64(y)
			wave += complex(float64(v), 1)
			wrapped += uint8(v)
		}
	}
	show("types", total, peak, centre, wave, wrapped)

	var bins [16]int32
	counts := make([]int, 97)
	//acc:data copy(counts, sum)
	{
		//acc:parallel loop reduction(+:bins, counts[:], sum)
		for _, v := range a {
			bins[v%16]++
			counts[v]++
			sum++
		}
		//acc:parallel loop
		for i := range counts {
			counts[i] += sum
		}
	}
	show("histograms", bins, counts, sum)
}

var hits int64

func hit(bins []uint32, v int) {
	//acc:atomic update
	bins[v%len(bins)] += 2
	//acc:atomic
	hits++
}

func atomics() {
	a := noise[int](5000)
	bins, sums, tops, marks := make([]uint32, 7), make([]float64, 3), []float32{0, 0}, make([]bool, 97)
	bits, count, odd := 0, 0, int32(1)
	var seen atomic.Int64
	//acc:parallel loop independent
	for i, v := range a {
		hit(bins, v)
		//acc:atomic
		sums[i%3] -= float64(v)
		//acc:atomic
		tops[0] = max(tops[0], float32(math.Sqrt(float64(v))))
		//acc:atomic
		if float32(-v) < tops[1] {
			tops[1] = float32(-v)
		}
		//acc:atomic
		bits ^= 1 << (v % 60)
		//acc:atomic
		count = 1 + count
		//acc:atomic
		odd *= int32(v | 1)
		//acc:atomic write
		marks[v/2] = true
		seen.Add(3)
	}
	show("atomic", bins, hits, sums, tops, bits, count, odd, marks, seen.Load())

	next, after, tickets := 0, 0, make([]int, len(a))
	//acc:parallel loop independent
	for _, v := range a {
		var slot, later int
		//acc:atomic read
		limit := odd
		if v < 10 && limit != 0 {
			//acc:atomic capture
			{
				slot = next
				next++
			}
			//acc:atomic capture
			{
				after += 2
				later = after
			}
			//acc:atomic
			tickets[slot] += 1
			//acc:atomic
			tickets[later] += 10
		}
	}
	show("capture", next, after, tickets)
}
