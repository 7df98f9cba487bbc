package acc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/acc"
)

// On a GPU, the grids cross once before the sweeps, and one of them once after.
func ExampleBegin() {
	q, err := kiln.NewQueue()
	if err != nil {
		log.Fatal(err)
	}
	grid := [][]float32{{8, 8, 8, 8}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}}
	next := [][]float32{{8, 8, 8, 8}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}}
	region, err := acc.Begin(q, acc.Copy(grid), acc.Create(next))
	if err != nil {
		log.Fatal(err)
	}
	for range 100 {
		if err := q.Run(context.Background(), kiln.Range2(2, 2).Offset(1, 1), Sweep{From: grid, To: next}); err != nil {
			log.Fatal(err)
		}
		grid, next = next, grid
	}
	if err := region.End(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", grid[1:3])
	// Output: [[0.00 3.00 3.00 0.00] [0.00 1.00 1.00 0.00]]
}
