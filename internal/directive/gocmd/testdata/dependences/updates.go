package main

import (
	"fmt"
	"math"
	"sync/atomic"
)

type bin struct {
	count int32
	sum   float64
	most  int
}

func (b *bin) add(v int) {
	b.count++
	b.sum += float64(v)
	b.most = max(b.most, v)
}

func bump(p *int, by int) { *p = by + *p }

var calls int

func counted(v int) int {
	calls++
	return v
}

func tally[T number](a []int) []T {
	h := make([]T, 16)
	//acc:parallel loop // inspected, in order, and parallel
	for _, v := range a {
		h[v%16] += T(heavy(v) % 3)
	}
	return h
}

func updates() {
	a := noise[int](n, 1000)
	show("widths", tally[int8](a), tally[uint16](a), tally[uint32](a), tally[float32](a), tally[float64](a))
	h, bits, odd, scale := make([]int, 17), make([]uint64, 16), make([]uint32, 4), []float64{1, 1}
	//acc:parallel loop
	for i, v := range a {
		h[v%16]++
		h[v%16+1] -= i
		bits[v/64] |= 1 << (heavy(v) % 64)
		odd[0] ^= uint32(v)
		odd[1] = odd[1] * uint32(v|1)
		odd[2] &^= uint32(v)
		if v < 9 {
			scale[v%2] *= 2
		}
	}
	//acc:parallel loop // in order
	for _, v := range a {
		scale[v%2]++
	}
	show("operators", h, bits, odd, scale)
	low, high, peak, has := make([]int32, 8), make([]uint32, 8), make([]float32, 8), make([]bool, 1000)
	most := []int{0}
	//acc:parallel loop
	for i, v := range a {
		low[i%8] = min(low[i%8], int32(heavy(v)-500))
		if uint32(v) > high[v%8] {
			high[v%8] = uint32(v)
		}
		peak[v%8] = max(float32(i), peak[v%8])
		if v > most[0] {
			most[0] = v
		}
		if !has[v] {
			has[v] = true
		}
	}
	show("extremes", low, high, peak, has, most)
	bins, whole, sum := make([]bin, 5), &bin{}, 0
	//acc:parallel loop
	for i, v := range a {
		bins[v%5].add(heavy(i))
		whole.add(v)
	}
	//acc:parallel loop
	for i, v := range a {
		bump(&h[v%7], counted(heavy(v)))
		b := &bins[i%5]
		b.count += 2
		whole.sum--
		sum += v
	}
	//acc:parallel loop independent
	for i := range a {
		whole.count += int32(counted(i))
	}
	show("called", bins, *whole, h, calls, sum)
	y, g := make([]int, n+1), grid(10, 10)
	//acc:parallel loop
	for i, v := range a {
		y[i] += v
		y[i+1] += 2 * v
	}
	//acc:parallel loop collapse(2)
	for i := range 30 {
		for j := range 100 {
			y[j] += a[i*100+j]
			g[a[j]%10][i%10]--
		}
	}
	//acc:parallel loop
	for i := range 50 {
		for j := range i {
			force := a[i] - a[j]
			y[i] += force
			y[j] -= force
		}
	}
	show("neighbours", y, g)
}

func notUpdates() {
	a, h, out := noise[int](n, 1000), make([]int, 16), make([]int, n)
	//acc:parallel loop // in order
	for i, v := range a {
		out[i] = h[v%16]
		h[v%16]++
	}
	//acc:parallel loop // in order
	for _, v := range a {
		h[v%16] += 3
		h[v%5] ^= v
	}
	//acc:parallel loop // in order
	for _, v := range a {
		h[v%16] = v - h[v%16]
	}
	//acc:parallel loop // in order
	for _, v := range a {
		if h[v%16] < 100 {
			h[v%16]++
		}
	}
	//acc:parallel loop // in order
	for _, v := range a {
		h[v%16] += h[0] % 7
	}
	//acc:parallel loop // in order
	for _, v := range a {
		h[v%16] = int(uint8(h[v%16] + v))
	}
	//acc:parallel loop // in order
	for _, v := range a {
		old := h[v%16]
		h[v%3]++
		h[v%16] = old + 1
	}
	//acc:parallel loop // in order
	for _, v := range a {
		old := h[v%16]
		for k := 0; k < v%3; k++ {
			h[k]++
		}
		h[v%16] = old + 1
	}
	show("histograms", h, out)
	best, where := make([]int, 4), make([]int, 4)
	//acc:parallel loop // in order
	for i, v := range a {
		if v > best[i%4] {
			best[i%4], where[i%4] = v, i
		}
	}
	last := -1
	//acc:parallel loop // in order
	for i, v := range a {
		if v%100 == 0 {
			last = i
		}
	}
	show("places", best, where, last)
}

type vector struct{ x, y float64 }

func (v vector) plus(w vector) vector {
	v.x += w.x
	return vector{v.x, w.y + v.y}
}

func (v *vector) push(x float64) { v.x, v.y = v.x+x, v.y-1 }

func plus[T number](a, b T) T { return a + b }

func note(h *[64]int, v int) { h[v%64]++ }

func sumOf(a, b [3]int) [3]int {
	for k := range a {
		a[k] += b[k]
	}
	return a
}

func reductions() {
	a := noise[int](n, 1000)
	var sum, count int
	var small int32
	var at vector
	var h [64]int
	//acc:parallel loop reduction(+:sum, count, small, at, h)
	for i, v := range a {
		sum = plus(v, sum) - i
		if v%2 == 0 {
			count++
			continue
		}
		before := count
		for k := range v % 4 {
			before -= k
		}
		count, small = before, int32(int(small)+v)
		at = at.plus(vector{1, float64(v)})
		at.push(2)
		note(&h, v)
	}
	show("inside", sum, count, small, at, h)
	var three [3]int
	//acc:parallel loop reduction(+:three) // in order
	for _, v := range a {
		three = sumOf(three, [3]int{v, 1, 2})
	}
	alias := &sum
	//acc:parallel loop reduction(+:sum) // in order
	for i, v := range a {
		sum += v
		a[i] = *alias & 511
	}
	head := a[:4]
	//acc:parallel loop reduction(+:head) // in order
	for _, v := range a {
		head[v%4]++
	}
	all, some := true, false
	//acc:parallel loop reduction(&&:all) reduction(||:some)
	for _, v := range a {
		all = v >= 0 && all
		if !some && v == a[77] {
			some = true
		}
	}
	show("aliased", three, sum, a, all, some)
}

func larger[T number](a, b T) T {
	if a > b {
		return a
	}
	return b
}

func largest(a []float64, start float64) (float64, float64, float64) {
	plain, skipping, taking := start, start, start
	//acc:parallel loop reduction(max:plain, skipping) // in order, and parallel
	for _, v := range a {
		plain = max(plain, v)
		if v > skipping {
			skipping = v
		}
	}
	//acc:parallel loop reduction(max:taking) // in order, and parallel
	for _, v := range a {
		taking = larger(taking, v)
	}
	return plain, skipping, taking
}

func extremes() {
	a, bytes := noise[int](n, 1000), noise[uint8](n, 200)
	most, least, byte := 0, 1000, uint8(0)
	//acc:parallel loop reduction(max:most, byte) reduction(min:least)
	for i, v := range a {
		if heavy(v) > most {
			most = heavy(v)
		}
		if v < least && v > 10 {
			least = v
		}
		byte = uint8(larger(int(byte), int(bytes[i])))
	}
	show("integers", most, least, byte)
	floats := noise[float64](n, 1000)
	show("floats", tuple(largest(floats, -1)))
	floats[n-20] = math.NaN()
	show("NaN", tuple(largest(floats, -1)))
	clear(floats)
	floats[0] = math.Copysign(0, -1)
	show("zeros", tuple(largest(floats, -1)))
}

func tuple(values ...any) []any { return values }

type stack struct {
	items []int
	size  int
}

func (s *stack) count() int {
	if s.size < 0 {
		panic(fmt.Sprint("the size is ", s.size))
	}
	return s.size
}

type sized interface{ count() int }

var limit = n

func lower() { limit-- }

func bounds() {
	a, ends := noise[int](n, 100), []int{n, 0}
	//acc:parallel loop // in order
	for i := 0; i < ends[0]; i++ {
		if a[i]++; i == 10 {
			ends[0] = 20
		}
	}
	//acc:parallel loop // in order
	for i := 0; i < a[0]; i++ {
		a[i] = 5
	}
	//acc:parallel loop
	for i := 1; i < a[0]; i++ {
		a[i] = 7
	}
	end := n
	alias := &end
	//acc:parallel loop // in order
	for i := 0; i < end; i++ {
		a[i]++
		*alias--
	}
	//acc:parallel loop // in order
	for i := 0; i < limit; i++ {
		a[i]++
		lower()
	}
	s := &stack{a, 100}
	var some sized = s
	//acc:parallel loop
	for i := 0; i < s.count() && i < some.count(); i++ {
		s.items[i] *= 2
	}
	//acc:parallel loop // in order
	for i := counted(1); i < 100; i++ {
		a[i/2] = i
	}
	//acc:parallel loop // in order
	for i, v := range a[counted(1):] {
		a[i+2*(i%2)] = v
	}
	//acc:parallel loop
	for i := range ends[0] {
		ends[0], a[i] = 3, i
	}
	//acc:parallel loop // in order
	for i := uint8(0); i < 251; i += 10 {
		a[i]--
	}
	//acc:parallel loop collapse(2)
	for y := range 10 {
		for x := 0; x < counted(5); x++ {
			a[y*5+x]++
		}
	}
	show("bounds", a, ends, end, limit)
}

func privates() {
	a, buffer, out := noise[int](n, 100), make([]int, 4), make([]int, n)
	for range 2 {
		//acc:parallel loop private(buffer)
		for i, v := range a {
			for k := range buffer {
				buffer[k] = v * k
			}
			out[i] += buffer[v%4]
		}
	}
	t := 0
	//acc:parallel loop private(t) // in order
	for i, v := range a {
		t = v * 2
		out[i] -= t
	}
	sums, weights := make([]int, 4), []int{1, 2, 3}
	//acc:parallel loop private(sums) // in order
	for i, v := range a {
		sums[v%4] += v
		out[i] += sums[0]
	}
	//acc:parallel loop firstprivate(weights) // in order
	for i, v := range a {
		weights[v%3] = i
		out[i] += weights[0]
	}
	latest, kept, picked := make([]int, 4), make([]int, 1), make([]int, 4)
	//acc:parallel loop private(latest) // in order
	for i, v := range a {
		latest[v%4] = i
		out[i] += latest[0]
	}
	//acc:parallel loop private(kept) // in order
	for i, v := range a {
		if v > 90 {
			kept[0] = i
		}
		out[i] += kept[0]
	}
	//acc:parallel loop private(picked)
	for i := range n - 4 {
		count := 0
		for _, v := range a[i : i+4] {
			if v%2 == 0 {
				picked[count] = v
				count++
			}
		}
		for k := range count {
			out[i] -= picked[k] * k
		}
	}
	show("private", out, t)
}

func atomics() {
	a, out, next, any := noise[int](n, 100), make([]int, n), 0, 0
	//acc:parallel loop // in order
	for _, v := range a {
		var slot int
		//acc:atomic capture
		{
			slot = next
			next++
		}
		out[slot] = v
	}
	//acc:parallel loop // in order
	for i := range a {
		//acc:atomic write
		any = i
	}
	var tickets, total atomic.Int64
	//acc:parallel loop // in order
	for i := range a {
		a[i] += int(tickets.Add(1))
	}
	//acc:parallel loop
	for _, v := range a {
		total.Add(int64(v))
	}
	to := shuffled(n)
	//acc:parallel loop // in order
	for i, v := range a {
		out[to[i]] = heavy(v)
		total.Add(1)
	}
	show("atomic", a, out, next, any, total.Load())
}

var declared = make([]int, n)

//acc:declare create(declared)

func regions() {
	a, to, width := noise[int](n, 100), shuffled(n), []int{0}
	//acc:data copyin(a, to) copy(width)
	{
		//acc:parallel loop
		for i := range a {
			a[i] += i
			width[0] = 1
		}
		//acc:parallel loop // in order
		for i := range n - 1 {
			a[i+width[0]] += a[i] % 5
		}
		//acc:parallel loop // inspected
		for i := range a {
			a[to[i]] = heavy(heavy(a[to[i]]))
		}
	}
	//acc:parallel loop present(declared)
	for i, v := range a {
		declared[i] = v
	}
	show("regions", a, declared, doubled(a))
}

func doubled(a []int) []int {
	own := make([]int, len(a))
	//acc:declare create(own)
	//acc:parallel loop present(own)
	for i := range own {
		own[i] = 2 * a[i]
	}
	//acc:update self(own)
	return own
}
