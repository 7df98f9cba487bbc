package main

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	. "math/bits"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/kiln/kiln/internal/directive/gocmd/testdata/loops/shapes"
)

var offset = 100.0

func scale(x float64) float64 { return x + offset }

var (
	square = func(x float64) float64 { return times(x, x) }
	times  = func(x, y float64) float64 { return x*y + offset }
)

type body struct {
	name     string
	at, push vector
}

type system struct {
	bodies []body
	dt     float64
	steps  int
}

func (v vector) minus(w vector) vector { return vector{v.x - w.x, v.y - w.y} }

func (s *system) advance() {
	//acc:parallel loop
	for i, own := range s.bodies {
		b := &s.bodies[i]
		for j := range s.bodies {
			d := s.bodies[j].at.minus(own.at)
			b.push.x += d.x * s.dt / (1 + float64(d.y*d.y))
		}
	}
	s.steps++
}

type node struct {
	value int
	next  *node
}

var early = func() []int {
	all := make([]int, 9)
	//acc:parallel loop
	for i := range all {
		all[i] = int(scale(float64(i)))
	}
	return all
}()

func calls() {
	field := &shapes.Field{Title: "field", Kind: shapes.Square, Notes: map[string]any{"a": 1}}
	field.Sizes = noise[float64](50)
	out := make([]float64, 50)
	for round := range 2 {
		shapes.SetOffset(float64(round))
		offset++
		//acc:parallel loop
		for i := range out {
			out[i] += scale(field.Area(i)) + shapes.Gain*shapes.Third
		}
	}
	show("packages", out, early)

	const width = 5
	type pair struct{ a, b float64 }
	bias := 1.0
	at := func(x, y int) int { return y*width + x }
	shifted := func(x, y int) pair { return pair{out[at(x, y)], bias} }
	bias = 3
	func() {
		//acc:parallel loop collapse(2)
		for y := range 10 {
			for x := range width {
				p := shifted(x, y)
				out[at(x, y)] = square(p.a) - p.b*shapes.Gain
			}
		}
	}()
	show("closures", out)

	s := &system{dt: 0.5}
	for i, x := range noise[float64](40) {
		s.bodies = append(s.bodies, body{name: fmt.Sprint(i), at: vector{x, float64(i)}})
	}
	s.advance()
	s.advance()
	show("methods", s.bodies, s.steps)

	ring := make([]*node, 12)
	for i := range ring {
		ring[i] = &node{value: i}
	}
	for i, n := range ring {
		n.next = ring[(i+5)%12]
	}
	far := make([]int, 12)
	//acc:parallel loop
	for i, n := range ring {
		for range 30 {
			n = n.next
		}
		far[i] = n.value
	}
	show("cycle", far)
	library()
}

func library() {
	sorted, bytes, out := noise[int](64), noise[uint8](70), make([]uint64, 64)
	slices.Sort(sorted)
	picture := image.NewNRGBA(image.Rect(0, 0, 8, 8))
	//acc:parallel loop
	for i := range out {
		var random rand.PCG
		random.Seed(uint64(i), 7)
		out[i] = random.Uint64() + uint64(sort.SearchInts(sorted, i)+slices.Max(sorted[:i+1])+OnesCount(uint(i)))
		out[i] += uint64(binary.LittleEndian.Uint32(bytes[i:]))
		picture.SetNRGBA(i%8, i/8, color.NRGBA{R: bytes[i], A: 255})
	}
	show("library", out, picture.Pix)
}

type celsius float32

func total[T number](all []T) (sum T) {
	//acc:parallel loop reduction(+:sum)
	for _, v := range all {
		sum += v * 2
	}
	return sum
}

func twice[T number](all []T) T { return total(all) + total(all[1:]) }

type matrix[T any] struct {
	rows [][]T
}

func (m *matrix[E]) fill(v E) {
	//acc:parallel loop collapse(2) copy(m)
	for y := range m.rows {
		for x := range m.rows[y] {
			m.rows[y][x] = v
		}
	}
}

type adder struct{ by int }

var extra = 7

func (a adder) Apply(x int) int { return x + a.by + extra }
func (a adder) String() string  { return fmt.Sprint("+", a.by) }

type halver struct{}

func (halver) Apply(x float64) float64 { return x / 2 }
func (halver) String() string          { return "/2" }

func generics() {
	show("functions", total(noise[int](500)), twice(noise[celsius](500)), total(noise[uint8](500)))
	numbers, points := matrix[int32]{grid[int32](3, 4)}, matrix[vector]{[][]vector{{{}, {}}, {{}}}}
	numbers.fill(4)
	points.fill(vector{1, 2})
	show("types", numbers, points, matrix[string]{})
	ints, floats := noise[int](9), noise[float64](9)
	shapes.Map(ints, adder{3})
	shapes.Map(floats, halver{})
	show("constraints", ints, floats)
}

type inner struct{ n int }

func (inner) size() int { return 77 }

func negated[T number](x T) T { return -x }

// merged has what the kernel's one file, or its one copy of each iteration's variables, could get wrong.
func merged() {
	type middle struct{ inner }
	both := struct {
		shapes.Counter
		middle
	}{shapes.NewCounter(3), middle{inner{5}}}
	rows, flip, tries := make([][100]int, 3), negated[int], 0
	copy(rows[1][:], noise[int](100))
again:
	//acc:data copy(rows)
	//acc:parallel loop collapse(2)
	for y, old := range rows {
		for x := range old {
			rows[y][x] = flip(old[99-x]) + both.n*both.size() + both.Total()
		}
	}
	if tries++; tries < 3 {
		goto again
	}
	var y int
	width, spare := func() int { return 2 * y }, make([]int, 0, 4)
	//acc:parallel loop collapse(2) private(y, spare)
	for y = 0; y < 3; y++ {
		for x := range width() {
			own := spare[:4]
			own[x] = len(spare) + 1
			rows[y][x] = own[x]
		}
	}
	//acc:parallel loop collapse(2)
	for y := range rows {
		y := 2 - y
		for x := range 3 {
			rows[y][x] += y
		}
	}
	alias := &tries
	//acc:parallel loop seq
	for i := range rows {
		*alias += i
		rows[i][9] = tries
	}
	var none [][]int
	//acc:parallel loop // empty
	for i := 0; i < len(none) && i < len(none[0]); i++ {
		none[i][i]++
	}
	show("merged", rows)
}
