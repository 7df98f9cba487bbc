package refused

import "github.com/kiln/kiln/acc/vet/testdata/refused/helper"

func stepped(a, row []int, w, h int) {
	k := 0
	//acc:parallel loop
	for i := range w {
		a[k] = i
		k += 2 // want `k is carried from one iteration to the next: .*k := k \+ i\*2$`
	}
	//acc:parallel loop collapse(2) firstprivate(k)
	for y := 1; y < h; y++ {
		for x := range w {
			a[k] = x
			k++ // want `k is carried.*k := k \+ \(\(y-1\)\*w\+x\)$`
		}
	}
	//acc:parallel loop
	for y := range h {
		row[0] = y
		row = row[w:] // want `row is carried.*row := row\[y\*w:\]$`
	}
	//acc:parallel loop
	for i, v := range a {
		if v > 0 {
			row[k] = i
			k++ // want `k is carried.*atomic capture`
		}
	}
	//acc:parallel loop collapse(2)
	for y := range h {
		at := y * w
		for x := range w {
			a[at] = x
			at++ // want `at is carried from one iteration of the inner loop to the next.*at := at \+ x; .*loop seq`
		}
	}
	//acc:parallel loop
	for i, j := 0, 0; i < w; i, j = i+1, j+2 { // want `j is carried`
	}
	//acc:parallel loop
	for i := 0; i < w; i++ {
		i++ // want `i is changed in the loop`
	}
	//acc:parallel loop
	for i := 0; i < w; i++ {
		if a[i] == 0 {
			w = 0 // want `w bounds the loop`
		}
	}
}

func neighbours(a []int, g [][]int) {
	//acc:parallel loop
	for i := 1; i < len(a); i++ {
		a[i] += a[i-1] // want `a\[i-1\] is carried.*another iteration writes it as a\[i\]`
	}
	//acc:parallel loop collapse(2)
	for y := range len(g) - 1 {
		for x := range 9 {
			g[y][x] = g[y+1][x] // want `g\[y\+1\]\[x\] is carried`
		}
	}
	//acc:parallel loop
	for i := 1; i < len(a); i += 2 {
		a[i] = a[i-1]
	}
	//acc:parallel loop
	for i := range len(a) / 2 {
		a[2*i] = a[2*i+1]
	}
	//acc:parallel loop
	for y := 1; y < len(g); y++ {
		for x := y % 2; x < 9; x += 2 {
			g[y][x] = g[y-1][x]
		}
	}
}

type stats struct{ sum, n int }

func (s *stats) add(v int) { s.sum = s.sum*3 + v }

func gathered(a []int, s *stats) (sum, most, where int) {
	previous := 0
	//acc:parallel loop
	for i, v := range a {
		sum += v
		if v > most {
			most = v // want `most is carried`
			s.sum = i
		}
		where = i // want `where is used after the loop|where is left with the value of whichever iteration runs last`
		a[i] = v - previous
		previous = v    // want `previous is carried.*declare it inside the loop`
		s.n = s.n/2 + v // want `s.n is carried`
	}
	//acc:parallel loop reduction(&&:where) // want `&& cannot reduce where`
	for _, v := range a {
		where++
		s.add(v) // want `s is carried.*add assigns s.sum`
	}
	//acc:parallel loop reduction(+:sum) reduction(min:most)
	for i, v := range a {
		sum += v
		a[i] = sum          // want `sum is reduced with \+, but the loop reads it`
		most = max(most, v) // want `most is reduced with min.*write reduction\(max:most\)`
	}
	//acc:parallel loop reduction(+:sum)
	for _, v := range a {
		sum = sum*10 + v // want `sum is reduced with \+, but`
	}
	//acc:parallel loop reduction(max:most)
	for i, v := range a {
		if v > most { // want `most is reduced with max.*as in x = max\(x, y\)`
			most = i
		}
	}
	//acc:parallel loop // want `helper.go:7:2: seed is carried`
	for i := range a {
		a[i] = helper.Next()
	}
	return sum, most, where
}

func temporaries(a, buffer []int, s *stats) int {
	var t, i int
	var own stats
	//acc:parallel loop
	for i = range a { // want `i is used after the loop`
		t = a[i]  // want `t is used after the loop`
		own.n = t // want `own.n is carried.*private\(own\)`
		for k := range 3 {
			buffer[k] = t + own.n // want `every iteration writes buffer\[k\].*private\(buffer\)`
		}
		a[i] = buffer[1]
	}
	//acc:parallel loop private(t, s) // want `what s points to cannot be made private`
	for i := range a {
		a[i] = t + s.n // want `t is private, so it has no value here`
	}
	return t + i
}
