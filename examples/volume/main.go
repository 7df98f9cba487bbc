// Volume lets heat spread through a box, in launches of three dimensions: go run ./examples/volume
package main

import (
	"context"
	"embed"
	"fmt"
	"log"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

const (
	width, height, depth = 66, 34, 18
	steps                = 50
	rate                 = 0.125
	spark                = 1000 // the temperature of the middle cell at the start
)

//go:embed main.go
var source embed.FS

func init() { kiln.Register[Diffuse](source) }

// Diffuse is one step of heat flowing between neighbouring cells.
type Diffuse struct {
	Rate   float32
	Before kiln.Reader[float32]
	After  kiln.Writer[float32]
}

func (k Diffuse) Run(it work.Item) {
	x, y, z := it.Global(0), it.Global(1), it.Global(2)
	at := k.Before.At3
	around := at(x-1, y, z) + at(x+1, y, z) + at(x, y-1, z) + at(x, y+1, z) + at(x, y, z-1) + at(x, y, z+1)
	k.After.Set3(x, y, z, at(x, y, z)+k.Rate*(around-6*at(x, y, z)))
}

// simulate returns the buffer that will hold the last step, without waiting for it.
func simulate(ctx context.Context, q *kiln.Queue) (*kiln.Buffer[float32], error) {
	now, err := kiln.NewBuffer[float32](width, height, depth)
	if err != nil {
		return nil, err
	}
	next, err := kiln.NewBuffer[float32](width, height, depth)
	if err != nil {
		return nil, err
	}
	err = now.Host(ctx, func(cells kiln.View[float32]) error {
		cells.Set3(width/2, height/2, depth/2, spark)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The walls stay cold. A range of three dimensions takes exactly three offsets and three group sizes.
	inside := kiln.Range3(width-2, height-2, depth-2).Offset(1, 1, 1).Group(32, 4, 2)
	for range steps {
		q.Submit(ctx, inside, Diffuse{Rate: rate, Before: now.Reader(), After: next.Writer()})
		now, next = next, now
	}
	next.Close()
	return now, nil
}

func report(ctx context.Context) (string, error) {
	q, err := kiln.NewQueue()
	if err != nil {
		return "", err
	}
	cells, err := simulate(ctx, q)
	if err != nil {
		return "", err
	}
	total, err := kiln.Sum(ctx, q, cells)
	if err != nil {
		return "", err
	}
	hottest, err := kiln.Max(ctx, q, cells)
	const summary = "after %d steps, %.1f of the heat is left, and the hottest cell is at %.3f"
	return fmt.Sprintf(summary, steps, total, hottest), err
}

func main() {
	text, err := report(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(text)
}
