package kiln_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

// source is an embed.FS that holds this file.
func init() {
	kiln.Register[Saxpy](source)
	kiln.Register[Square](source)
}

type Saxpy struct {
	A    float32
	X, Y []float32
}

func (k Saxpy) Run(it work.Item) { i := it.Global(0); k.Y[i] += k.A * k.X[i] }

type Square struct{ Out kiln.Writer[int] }

func (k Square) Run(it work.Item) { i := it.Global(0); k.Out.Set(i, i*i) }

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func Example() {
	q := must(kiln.NewQueue())
	x, y := []float32{1, 2, 3}, []float32{10, 20, 30}
	err := q.Run(context.Background(), kiln.Range1(len(x)), Saxpy{A: 2, X: x, Y: y})
	fmt.Println(y, err)
	// Output: [12 24 36] <nil>
}

func ExampleQueue_Submit() {
	ctx, q := context.Background(), must(kiln.NewQueue())
	squares := must(kiln.NewBuffer[int](2000))
	event := q.Submit(ctx, kiln.Range1(squares.Len()), Square{Out: squares.Writer()})
	fmt.Println(kiln.Sum(ctx, q, squares)) // waits for the launch
	fmt.Println(event.Wait())
	// Output:
	// 2664667000 <nil>
	// <nil>
}

func ExampleFinding() {
	q := must(kiln.NewQueue())
	err := q.Run(context.Background(), kiln.Range1(5), Saxpy{X: make([]float32, 3), Y: make([]float32, 5)})
	if finding, ok := errors.AsType[*kiln.Finding](err); ok {
		fmt.Println(finding.Kind, finding.WorkItem, finding.Count)
		fmt.Println(finding.Message)
	}
	// Output:
	// out-of-bounds [3 0 0] 2
	// index 3 is out of range for X with length 3
}

func ExampleBuffer_Host() {
	grid := must(kiln.NewBuffer[float32](4, 3))
	err := grid.Host(context.Background(), func(cells kiln.View[float32]) error {
		cells.Set2(1, 2, 0.5)
		fmt.Println(cells.At(2*4 + 1))
		return nil
	})
	fmt.Println(err)
	// Output:
	// 0.5
	// <nil>
}

func ExampleSelect() {
	preferGPU := func(d kiln.Device) int { return max(2*kiln.GPU(d), kiln.CPU(d)) }
	q := must(kiln.NewQueue(kiln.Select(preferGPU)))
	x := []float32{1, 2}
	err := q.Run(context.Background(), kiln.Range1(len(x)), Saxpy{A: 2, X: x, Y: x})
	fmt.Println(x, err)
	// Output: [3 6] <nil>
}

func ExampleBuildOpenCL() {
	ctx, q := context.Background(), must(kiln.NewQueue())
	program := must(kiln.BuildOpenCL("ramp.cl", `
		kernel void ramp(global float *out, float slope) { out[get_global_id(0)] = slope * get_global_id(0); }`))
	out, values := must(kiln.NewBuffer[float32](4)), make([]float32, 4)
	q.Submit(ctx, kiln.Range1(4), must(program.Kernel("ramp", kiln.Args{"out": out.Writer(), "slope": 0.5})))
	err := out.Read(ctx, values)
	fmt.Println(values, err)
	// Output: [0 0.5 1 1.5] <nil>
}
