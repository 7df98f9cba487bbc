package main

import (
	"encoding/binary"
	"image"
	"image/color"
	"iter"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

type matrix struct {
	rows, columns int
	data          []float64
}

func (m matrix) at(y, x int) float64      { return m.data[y*m.columns+x] }
func (m *matrix) set(y, x int, v float64) { m.data[y*m.columns+x] = v }
func (m *matrix) row(y int) []float64     { return m.data[y*m.columns : (y+1)*m.columns] }
func (m matrix) height() int              { return m.rows }

func product(to *matrix, a, b matrix) {
	//acc:parallel loop // in order, and parallel
	for y := 0; y < a.height(); y++ {
		//acc:loop
		for x := 0; x < b.columns; x++ {
			sum := 0.0
			for k := range a.columns {
				sum += a.at(y, k) * b.at(k, x)
			}
			to.set(y, x, math.Mod(sum, 7))
		}
	}
}

func evens(count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := 0; i < count && yield(i); i += 2 {
		}
	}
}

func constructs() {
	a, b := matrix{20, 20, noise[float64](400, 9)}, matrix{20, 20, make([]float64, 400)}
	product(&b, a, a)
	product(&a, a, b)
	//acc:parallel loop
	for y := range a.rows {
		row := a.row(y)
		for x := range evens(len(row)) {
			row[x] = -row[x]
		}
		clear(b.row(y)[:3])
	}
	show("matrices", a, b)

	picture, packed := image.NewRGBA(image.Rect(2, 3, 40, 30)), make([]byte, 4*n)
	//acc:parallel loop collapse(2)
	for y := picture.Bounds().Min.Y; y < picture.Bounds().Max.Y; y++ {
		for x := picture.Rect.Min.X; x < picture.Rect.Max.X; x++ {
			picture.SetRGBA(x, y, color.RGBA{uint8(x), uint8(y), picture.RGBAAt(x, y).B + 1, 255})
		}
	}
	//acc:parallel loop
	for i := range n {
		var random rand.PCG
		random.Seed(uint64(i), 1)
		binary.LittleEndian.PutUint32(packed[4*i:], uint32(random.Uint64()))
	}
	show("library", picture.Pix, packed)

	values, out := noise[int](n, 100), make([]int, n)
	var table [30][100]int32
	put := func(i, v int) { out[i] = v }
	//acc:parallel loop
	for i, v := range values {
		switch {
		case v < 10:
			continue
		case v < 50:
			put(i, v)
			fallthrough
		case v == 99:
			table[i/100][i%100]--
		default:
			steps := 0
		again:
			if v = v * 2 / 3; v > 1 {
				steps++
				goto again
			}
			put(i, steps)
		}
	}
	//acc:parallel loop
	for y := range table {
		var own [100]int32
		for x, v := range table[y] {
			own[99-x] = v
		}
		table[y] = own
	}
	//acc:parallel loop // in order
	for y := range 29 {
		if y%3 > 0 {
			table[y+1] = table[y]
		}
	}
	//acc:parallel loop
	for i := range 30 {
		var front, back [8]int
		now, next := front[:], back[:]
		for step := range 5 {
			for k := range next {
				next[k] = now[(k+1)%8] + values[i*100+step+k]
			}
			now, next = next, now
		}
		copy(out[i*100:i*100+8], now)
	}
	//acc:parallel loop // in order
	for i := range 30 {
		for rest := out[i*100:]; len(rest) > 2900; rest = rest[50:] {
			rest[0] = i
		}
	}
	show("control", out, table)

	wave, sums := make([]complex128, 1024), make([]complex128, 2)
	//acc:parallel loop
	for i := range wave {
		wave[i] = complex(float64(i%5), 1)
	}
	for size := 2; size <= len(wave); size *= 8 {
		//acc:parallel loop
		for start := 0; start < len(wave); start += size {
			for k := range size / 2 {
				x, y := wave[start+k], wave[start+k+size/2]
				wave[start+k], wave[start+k+size/2] = x+y, x-y
			}
		}
	}
	//acc:parallel loop // in order
	for i := range wave {
		if j := int(bits.Reverse16(uint16(i)) >> 6); i < j {
			wave[i], wave[j] = wave[j], wave[i]
		}
	}
	//acc:parallel loop // in order
	for i, v := range wave {
		sums[i%2] += v
	}
	show("complex", wave, sums)

	words, letters, longest := []string{"ordinary", "loops", "", "naïve"}, make([]int, 256), 0
	flags, centres := make([]uint8, 13), make([]vector, 3)
	//acc:parallel loop
	for i := range n {
		for _, r := range words[i%4] {
			letters[r]++
		}
		longest = max(longest, len(words[i%4]))
	}
	//acc:parallel loop // in order
	for i, v := range values {
		flags[v/8] |= 1 << (v % 8)
		centres[v%3] = centres[v%3].plus(vector{1, float64(i)})
	}
	//acc:parallel loop
	for i := range 100 {
		if i%8 == 0 {
			flags[i/8] = ^flags[i/8]
		}
	}
	show("texts", letters, longest, flags, centres)

	var low, high vector
	var norm float32
	mask, odd, product, found := uint8(255), uint16(0), 1.0, n
	//acc:parallel loop reduction(min:low, found) reduction(max:high) reduction(+:norm) reduction(*:product)
	for i, v := range values {
		x := float64(v - 50)
		low = vector{math.Min(low.x, x), min(low.y, x*2)}
		if math.Abs(x) >= high.x {
			high.x = math.Abs(x)
		}
		if slices.Contains(values[:3], v+1) && i < found {
			found = i
		}
		norm = float32(math.FMA(x, x, float64(norm)))
		mask &^= uint8(v & 5)
		odd = uint16(v) ^ odd
		if v == 7 {
			product /= 2
		}
	}
	show("forms", low, high, norm, mask, odd, product, found)
}
