// Jacobi finds the temperature of a plate with one hot edge. Under "kiln go run", its grids go to the device once,
// stay there for all the sweeps, and come back once.
package main

import "fmt"

const side, sweeps = 128, 1000

func plate() [][]float64 {
	rows := make([][]float64, side)
	for y := range rows {
		rows[y] = make([]float64, side)
		rows[y][0] = 100
	}
	return rows
}

func main() {
	now, next := plate(), plate()
	//acc:data copy(now, next)
	for range sweeps {
		//acc:parallel loop collapse(2)
		for y := 1; y < side-1; y++ {
			for x := 1; x < side-1; x++ {
				next[y][x] = (now[y][x-1] + now[y][x+1] + now[y-1][x] + now[y+1][x]) / 4
			}
		}
		now, next = next, now
	}
	for x := 1; x < side; x *= 2 {
		fmt.Printf("%3d cells from the edge: %.12f\n", x, now[side/2][x])
	}
}
