package main

type index int16

func headers() {
	a := make([]int, 101)
	n, step := len(a), 3
	//acc:parallel loop
	for i := n - 1; i >= 0; i -= step {
		a[i] += i
	}
	//acc:parallel loop gang vector vector_length(128)
	for i := index(-3); 40 >= i; i = i + 2 {
		a[i+3] += 1000
	}
	//acc:parallel loop
	for i := uint8(200); i > 100; i-- {
		a[i-100] += int(i + 100)
	}
	//acc:parallel loop // a remark
	for i := 0; i+4 <= n && i < 1e2 &&
		i != 60; i += 4 {
		a[i+3]++
	}
	//acc:parallel loop // empty
	for i := 5; i < 5; i++ {
		a[i] = -1
	}
	show("counted", a)

	var fixed [70]int32
	//acc:parallel loop
	for i := range fixed {
		fixed[i] = int32(i * i)
	}
	//acc:parallel loop
	for i, v := range &fixed {
		a[i] = int(v)
	}
	//acc:parallel loop
	for i, v := range fixed {
		fixed[69-i] = v
	}
	//acc:parallel loop
	for i, v := range noise[int](20)[3:] {
		a[i] -= v
	}
	//acc:parallel loop
	for i, v := range a[90:] {
		v *= 2
		a[80+i%10+i/10*-80] = v
	}
	//acc:parallel loop
	for i := range uint32(n - 200 + 110) {
		i += 50
		a[i] ^= 1
	}
	//acc:parallel loop // empty
	for i := range n - 200 {
		a[i] = -1
	}
	show("ranged", a, fixed)
	hidden(a)
}

// hidden has names that generated code might have wanted.
func hidden(int []int) {
	len, min, true, nil := len(int), 3, 4, 5
	//acc:parallel loop reduction(+:nil) if(len > 0)
	for max := range len {
		int[max] = min + true
		nil += max
	}
	show("hidden", int, nil)
}

func nests() {
	g := grid[int32](19, 45)
	//acc:parallel loop collapse(2)
	for y := range g {
		for x := range g[y] {
			g[y][x] += int32(x * y)
		}
	}
	//acc:parallel loop
	for y, row := range g {
		offset := y * 2
		//acc:loop
		for x, v := range row {
			if v%2 == 0 {
				continue
			}
			row[x] = v + int32(offset)
		}
	}
	//acc:parallel loop collapse(2)
	for y := 0; y < len(g); y++ {
		for x := y; x <= 2*y; x++ {
			g[y][x] = -g[y][x]
		}
	}
	//acc:parallel loop
rows:
	for y := range g {
		pivot := g[y][0]
		//acc:loop seq
		for x := range g[y] {
			switch {
			case x > 30:
				continue rows
			case x == y:
				break
			default:
				g[y][x] -= pivot
			}
		}
	}
	show("rows", g)

	var none [][]int32
	//acc:parallel loop collapse(2) // empty
	for y := range none {
		for x := 0; x < len(none[0]); x++ {
			none[y][x]++
		}
	}

	var box [3][4][5][33]int
	sum := 0
	//acc:parallel loop collapse(4)
	for a := range 3 {
		for b := range 4 {
			for c := 4; c >= 0; c-- {
				for d := range 33 {
					box[a][b][c][d] = a*1000 + b*100 + c*40 + d
				}
			}
		}
	}
	//acc:parallel loop collapse(3) reduction(+:sum)
	for a := range box {
		for b := range 4 {
			for c := range 5 {
				sum += box[a][b][c][7] * (a + 2*c)
			}
		}
	}
	show("box", box, sum)

	a, b, c := grid[float64](13, 17), grid[float64](17, 11), grid[float64](13, 11)
	//acc:parallel loop collapse(2)
	for i := range 13 {
		for j := range 11 {
			dot := 0.0
			//acc:loop reduction(+:dot)
			for k := range 17 {
				dot += a[i][k] * b[k][j]
			}
			c[i][j] = dot
		}
	}
	show("product", c)
}
