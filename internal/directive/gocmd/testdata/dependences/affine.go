package main

import (
	"runtime"
	"slices"
)

func shift(a []int, lag int) {
	//acc:parallel loop // in order, and parallel
	for i := lag; i < min(len(a), lag+1000); i++ {
		a[i] += a[i-lag]
	}
}

func fillRows(a []int, h, w, stride int) {
	//acc:parallel loop collapse(2) // in order, and parallel
	for y := range h {
		for x := range w {
			a[y*stride+x] = y - x
		}
	}
}

func affine() {
	a, b := noise[int](n, 100), noise[int](n, 50)
	for _, lag := range []int{0, 1, 999, 1000, 2, 1500} {
		shift(a, lag)
	}
	show("lags", a)
	for _, stride := range []int{50, 49, 60, 0} {
		fillRows(a, 40, 50, stride)
		show("strides", a)
	}
	w, h, step := 50, 60, 3
	//acc:parallel loop
	for i := range n / 2 {
		a[i], a[n-1-i] = a[n-1-i], a[i]
	}
	//acc:parallel loop // in order
	for i := range a {
		a[i] = a[n-1-i] + 1
	}
	//acc:parallel loop
	for i := 0; i+2 < n; i += step {
		a[i] = a[i+1] + a[i+2]
	}
	//acc:parallel loop // in order
	for i := 0; i+3 < n; i += step {
		a[i+3] = a[i] + 1
	}
	//acc:parallel loop
	for i := range a {
		a[i] = b[i] * 2
		b[i] = a[i] + b[i]
	}
	//acc:parallel loop
	for y := range h {
		for x := 1; x < w; x++ {
			a[y*w+x] += a[y*w+x-1]
		}
	}
	//acc:parallel loop
	for x := range w {
		for y := h - 2; y >= 0; y-- {
			a[y*w+x] -= a[(y+1)*w+x]
		}
	}
	//acc:parallel loop // in order
	for y := range h - 1 {
		for x := 0; x <= w; x++ {
			a[y*w+x] = a[y*w+x]/2 + y
		}
	}
	show("in place", a, b)
	//acc:parallel loop
	for i := range a {
		y, x := i/w, i%w
		b[x*h+y] = a[i]
	}
	//acc:parallel loop
	for i, v := range b {
		a[(i+step)%n] = v
	}
	//acc:parallel loop
	for i, v := range a {
		b[i*7%n] = v
	}
	//acc:parallel loop // in order
	for i, v := range b {
		a[i*6%n] = v
	}
	//acc:parallel loop // in order
	for i, v := range a {
		b[i>>1] = v
	}
	show("divided", a, b)
	//acc:parallel loop
	for y := range h {
		slices.Sort(a[y*w : (y+1)*w])
	}
	//acc:parallel loop
	for y := range h {
		copy(b[y*w:], a[(h-1-y)*w:(h-y)*w])
	}
	//acc:parallel loop // in order
	for y := range h - 1 {
		slices.Reverse(a[y*w : (y+1)*w+1])
	}
	//acc:parallel loop
	for start := 0; start < n; start += 128 {
		end := start + 128
		if end > n {
			end = n
		}
		for i := start; i < end; i++ {
			b[i] ^= i - start
		}
	}
	//acc:parallel loop
	for y := range int32(h) {
		for x := int32(0); x < int32(w); x += 2 {
			b[y*int32(w)+x] = b[y*int32(w)+x+1]
		}
	}
	//acc:parallel loop
	for y := range h {
		count := 0
		for x := range w {
			if v := b[y*w+x]; v%3 == 0 {
				a[y*w+count] = v
				count++
			}
		}
	}
	//acc:parallel loop
	for lane := range 64 {
		for i := lane; i < n; i += 64 {
			a[i] = a[i]/2 + lane
		}
	}
	//acc:parallel loop
	for i := range 1024 {
		low := i/8*16 + i%8
		a[low], a[low+8] = a[low]+a[low+8], a[low]-a[low+8]
	}
	show("windows", a, b)
	first := []int{0}
	//acc:parallel loop
	for i := range a {
		if i == 0 {
			first[0] = a[i] + 5
		}
		if i%2 == 1 {
			a[i] = a[i-1] * 3
		}
	}
	//acc:parallel loop // in order
	for i, v := range a {
		if v%7 == 0 {
			first[0] = i
		}
	}
	//acc:parallel loop // in order
	for i := range a {
		a[i] -= a[w]
	}
	show("conditions", a, first)
}

func triangles() {
	const side = 40
	m, g := noise[int](side*side, 9), grid(side, side)
	//acc:parallel loop
	for i := range side {
		for j := i + 1; j < side; j++ {
			m[i*side+j], m[j*side+i] = m[j*side+i], m[i*side+j]
		}
	}
	//acc:parallel loop collapse(2)
	for i := range g {
		for j := range i {
			g[i][j] = g[j][i] + 1
		}
	}
	//acc:parallel loop collapse(2) // in order
	for i := range g {
		for j := range g {
			g[i][j] = g[j][i] - i
		}
	}
	for k := range 5 {
		//acc:parallel loop collapse(2)
		for i := k + 1; i < side; i++ {
			for j := k + 1; j < side; j++ {
				m[i*side+j] -= m[i*side+k] * m[k*side+j] % 5
			}
		}
		pivot := g[k]
		//acc:parallel loop
		for i := k + 1; i < side; i++ {
			factor := g[i][k] % 3
			for j := range pivot {
				g[i][j] -= factor * pivot[j]
			}
		}
		//acc:parallel loop collapse(2)
		for y := 1; y < side-1; y++ {
			for x := 1; x < side-1; x++ {
				if (x+y)%2 == k%2 {
					g[y][x] = (g[y-1][x] + g[y+1][x] + g[y][x-1] + g[y][x+1]) / 4
				}
			}
		}
		//acc:parallel loop collapse(2) // in order
		for i := range side {
			for j := range side {
				m[i*side+j] = min(m[i*side+j], m[i*side+k]+m[k*side+j])
			}
		}
	}
	show("triangles", m, g)
}

func add(to, from []int) {
	//acc:parallel loop // in order, and parallel
	for i := range from {
		to[i] = to[i]/2 + from[i]
	}
}

func overlaps() {
	a := noise[int](n, 100)
	add(a[:1000], a[1000:2000])
	add(a[1:], a[:n-1])
	add(a, a)
	add(a, a[5:])
	add(a[999:], a[:1000])
	show("slices", a)
	p, scale := &a[100], 2
	//acc:parallel loop // in order
	for i := range a {
		a[i] += *p
	}
	//acc:parallel loop
	for i := range 100 {
		a[i] -= *p
	}
	alias := &scale
	//acc:parallel loop // in order
	for i := range a {
		if a[i] *= scale; i == 50 {
			*alias = 3
		}
	}
	show("pointers", a, scale)
	b := noise[int](n, 10)
	for round := range 2 {
		//acc:parallel loop
		for i := 1; i < n; i++ {
			to, from := a, b
			if round == 1 {
				to, from = from, to
			}
			to[i] = from[i-1] + from[i]
		}
	}
	show("chosen", a, b)
}

func smooth(to, from [][]int) {
	//acc:parallel loop collapse(2) // in order, and parallel
	for y := 1; y < len(to); y++ {
		for x := range to[y] {
			to[y][x] = to[y][x]/2 + from[y-1][x]
		}
	}
}

func rows() {
	g, h, flat := grid(30, 40), grid(30, 40), noise[int](n, 100)
	smooth(g, h)
	smooth(g, g)
	smooth(g[:29], g[1:])
	g[7] = g[20]
	smooth(g, h)
	g[7] = h[25]
	smooth(g, h)
	show("rows", g, h)
	for _, stride := range []int{40, 39, 0} {
		for y := range g {
			g[y] = flat[y*stride:][:40]
		}
		smooth(g, h)
	}
	//acc:parallel loop // in order
	for y := range h {
		h[y][0] = h[(y+1)%len(h)][0] + 1
	}
	//acc:parallel loop
	for _, row := range h {
		slices.Reverse(row[1:])
	}
	box := [][][]int{grid(5, 9), grid(5, 9), grid(5, 9)}
	//acc:parallel loop collapse(3)
	for z := range box {
		for y := range 5 {
			for x := range 9 {
				box[z][y][x] = box[z][y][x]/2 + z
			}
		}
	}
	show("carved", flat, h, box)
}

type particle struct{ at, speed, hits int }

func move(all []*particle) {
	//acc:parallel loop // in order, and parallel
	for i, p := range all {
		p.at = p.at*2 + i
	}
}

type tree struct {
	key         int
	counts      []int
	left, right *tree
}

func plant(low, high int) *tree {
	if low >= high {
		return nil
	}
	middle := (low + high) / 2
	return &tree{middle, []int{middle, 0}, plant(low, middle), plant(middle+1, high)}
}

func (t *tree) find(key int) *tree {
	for t.key != key {
		if key < t.key {
			t = t.left
		} else {
			t = t.right
		}
	}
	return t
}

func pointers() {
	all, each := make([]particle, 500), make([]*particle, 500)
	for i, to := range shuffled(500) {
		each[i] = &all[to]
	}
	move(each)
	each[3] = each[400]
	move(each)
	//acc:parallel loop
	for i := range all {
		for _, other := range all {
			all[i].speed += other.at % 3
		}
	}
	//acc:parallel loop // in order
	for i := range all {
		for j := range 3 {
			all[i].at = all[i].at/2 + all[j*100].at
		}
	}
	show("particles", all)
	root, keys, out := plant(0, 100), noise[int](n, 100), make([]int, n)
	//acc:parallel loop
	for i, key := range keys {
		out[i] = root.find(key).counts[0]
	}
	//acc:parallel loop
	for _, key := range keys {
		root.find(key).counts[1]++
	}
	//acc:parallel loop // inspected, and in order
	for i, key := range keys {
		root.find(key).counts[0] = i
	}
	show("tree", out, root.counts, root.left.counts)
}

func scatter(out, to, from []int) {
	//acc:parallel loop // inspected, and in order
	for i := range from {
		out[to[i]] = heavy(from[i])
	}
}

func scatters() {
	a, out, to := noise[int](n, 1000), make([]int, n), shuffled(n)
	scatter(out, to, a)
	show("permuted", out)
	scatter(out, a, to)
	show("colliding", out)
	//acc:parallel loop // in order
	for i, v := range a {
		out[to[i]] = v
	}
	//acc:parallel loop independent
	for i, v := range a {
		out[to[i]] -= v
	}
	//acc:parallel loop // inspected
	for i, v := range a {
		out[to[i]] = v % 50
		for range 2 {
			out[to[i]] = heavy(heavy(out[to[i]])) % (out[to[i]] + 1)
		}
	}
	total := 0
	//acc:parallel loop reduction(+:total) // inspected
	for i := range a {
		a[i]++
		total += heavy(a[i])
		out[to[i]] = a[i]
	}
	//acc:parallel loop // inspected, and in order
	for i := range a {
		a[i] = heavy(a[to[i]])
	}
	show("scattered", a, out, total)
	starts, bytes := []int{0, 10, 10, 500, 1200, n}, make([]uint8, n)
	//acc:parallel loop // inspected
	for row := range len(starts) - 1 {
		for k := starts[row]; k < starts[row+1]; k++ {
			bytes[k] = uint8(heavy(k - starts[row]))
		}
	}
	seen, mark := make([]bool, 1009), 7
	//acc:parallel loop
	for _, v := range a {
		seen[v], out[v] = true, mark
	}
	//acc:parallel loop // in order
	for p := 2; p < 30; p++ {
		for k := p * p; !seen[p] && k < len(seen); k += p {
			seen[k] = true
		}
	}
	show("marked", bytes, seen, out)
}

// hazards has loops that would fault, or never end, if an iteration ran before the one ahead of it.
func hazards() {
	next, to := make([]int, n), shuffled(n)
	for i := 1; i < n; i++ {
		next[to[i]] = -1
	}
	//acc:parallel loop // inspected, and in order
	for i := range n - 1 {
		next[to[i+1]] = heavy(heavy(to[next[to[i]]]))
	}
	done := make([]bool, n)
	done[0] = true
	//acc:parallel loop // in order
	for i := range n - 1 {
		for !done[to[i]] {
		}
		done[to[i+1]] = heavy(heavy(i)) >= 0
	}
	powers := make([]int, n)
	powers[0] = 1
	//acc:parallel loop // in order
	for i := range n - 1 {
		bit := heavy(heavy(i))
		for x := powers[to[i]]; x != 1; x /= 2 {
			bit++
		}
		powers[to[i+1]] = 1 << (bit % 9)
	}
	defer func() {
		_, isRuntimeError := recover().(runtime.Error)
		show("hazards", next, done, powers, isRuntimeError)
	}()
	out := make([]int, n-1)
	//acc:parallel loop // inspected, and faults
	for i := range to {
		out[to[i]] = heavy(i)
	}
}
