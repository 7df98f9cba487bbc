package refused

import "math"

type summary struct{ n, most int }

func (s *summary) add(v int) { s.n, s.most = s.n+1, max(s.most, v) }

func twiceAnd(s, v int) int { return 2*s + v }

func smaller(a, b int) int {
	if a < b {
		return a
	}
	return b
}

func operators(a []int, x []float64, h []int) {
	var s, t, u, v, w, y int
	var f, g float64
	var all summary
	//acc:parallel loop reduction(+:s, t, u, v, w, y, f, g, all, h)
	for i, e := range a {
		s = int(uint8(s + e)) // want `s is reduced with \+, but`
		t = twiceAnd(t, e)    // want `t is reduced`
		u = e - u             // want `u is reduced`
		if v < 100 {          // want `v is reduced`
			v++
		}
		if w++; e == 0 {
			w = 0 // want `w is reduced`
		}
		y = int(float64(y) + x[i]) // want `y is reduced`
		f = math.Floor(f + x[i])   // want `f is reduced`
		g = float64(int(g) + e)    // want `g is reduced`
		all.add(e)                 // want `all is reduced`
		h[e] += h[0]               // want `h is reduced`
	}
	var small uint8
	//acc:parallel loop reduction(max:s, t, small) reduction(min:u)
	for _, e := range a {
		s = smaller(s, e)                 // want `s is reduced with max`
		small = uint8(max(int(small), e)) // want `small is reduced`
		if e < u {                        // want `u is reduced`
			u = e
		} else if e > t {
			t = e
		}
	}
}

type queue struct {
	items []int
	size  int
}

func (q *queue) length() int { return q.size }
func (q *queue) shrink()     { q.size-- }

func (q *queue) next() int {
	q.size--
	return q.size
}

func skip(p *int) { *p++ }

func bounds(q *queue, limit func() int, ends chan int) {
	//acc:parallel loop
	for i := 0; i < q.length(); i++ { // want `in order: it may change the q.size that its bound q.length\(\) reads`
		q.shrink()
	}
	//acc:parallel loop
	for i := 0; i < q.next(); i++ { // want `for each iteration, and assigns q.size: .* end := q.next\(\)`
	}
	//acc:parallel loop
	for i := 0; i < 9; i += limit() { // want `in order: .* may do anything in limit`
	}
	//acc:parallel loop
	for i := 0; i < 9; i++ {
		skip(&i) // want `i is changed in the loop`
	}
	//acc:parallel loop
	for i := 0; i < <-ends; i++ { // want `uses a channel`
	}
}
