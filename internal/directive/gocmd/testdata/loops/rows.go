package main

import "image"

// addRows has inner loops long enough for lanes of their own. Within one iteration, its rows may overlap.
func addRows(to, spare, from [][]int32) {
	//acc:parallel loop independent
	for y := range to {
		for x := range to[y] {
			to[y][x] += from[y][x] * 3
			spare[y][x] = to[y][x] ^ int32(x)
		}
	}
}

// leaky reads its running value, and so must keep its order.
func leaky(row []float32) (sum float32) {
	//acc:loop vector reduction(+:sum)
	for _, v := range row {
		sum += v - float32(int(sum)/64)
	}
	return sum
}

func rows() {
	for _, lag := range []int{0, 1, 5, 8, 40, 150} {
		all, to, from := grid[int32](3, 300), make([][]int32, 3), make([][]int32, 3)
		for y, row := range all {
			to[y], from[y] = row[lag:][:141], row
		}
		addRows(to, grid[int32](3, 141), from)
		addRows(to, from, to)
		show("lagging rows", lag, all)
	}

	box := image.Rect(-3, 2, 97, 7)
	source, gray := &image.RGBA{Pix: noise[uint8](2000), Stride: 400, Rect: box}, make([]uint8, 5*110)
	odd := 0
	//acc:parallel loop reduction(+:odd)
	for y := range 5 {
		for x := range 110 {
			c := source.RGBAAt(x-8, y+2)
			gray[y*110+x] = c.R/2 + c.B/4
			odd += int(c.G & 1)
		}
	}
	show("picture", gray, odd)

	g, out := grid[float32](4, 203), make([][4]float32, 4)
	//acc:parallel loop
	for y, row := range g {
		var sum, most float32
		least := row[0]
		//acc:loop vector reduction(+:sum) reduction(max:most) reduction(min:least)
		for x, v := range row[y:] {
			if sum += v; v+float32(x) > most {
				most = v + float32(x)
			}
			least = min(least, v-float32(x))
		}
		out[y] = [4]float32{sum, leaky(row), most, least}
	}
	show("vector", out)
}
