package algo_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/algo"
)

// The takings of each shop, from sales in any order.
func Example() {
	ctx := context.Background()
	q, err := kiln.NewQueue()
	if err != nil {
		log.Fatal(err)
	}
	shops, prices := []int32{7, 3, 7, 5, 3}, []float32{1.5, 2, 4, 8, 0.25}
	if err := algo.SortByKey(ctx, q, shops, prices); err != nil {
		log.Fatal(err)
	}
	n, err := algo.ReduceByKey(ctx, q, algo.Sum, shops, prices, shops, prices)
	fmt.Println(shops[:n], prices[:n], err)
	// Output: [3 5 7] [2.25 8 5.5] <nil>
}

// The two rows that are most like a query.
func ExampleMatMul() {
	ctx := context.Background()
	q, err := kiln.NewQueue()
	if err != nil {
		log.Fatal(err)
	}
	rows := algo.NewMatrix([]float32{1, 0, 0, 1, 3, 2}, 3, 2)
	query, scores := algo.NewMatrix([]float32{1, 2}, 1, 2), make([]float32, 3)
	if err := algo.MatMul(ctx, q, algo.NewMatrix(scores, 1, 3), query, rows.T()); err != nil {
		log.Fatal(err)
	}
	best, places := make([]float32, 2), make([]int, 2)
	err = algo.TopK(ctx, q, best, places, scores)
	fmt.Println(best, places, err)
	// Output: [7 2] [2 1] <nil>
}
