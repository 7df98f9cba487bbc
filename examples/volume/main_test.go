package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kiln/kiln"
)

func plainly() []float32 {
	const plane = width * height
	now, next := make([]float32, plane*depth), make([]float32, plane*depth)
	now[depth/2*plane+height/2*width+width/2] = spark
	for range steps {
		for i := range now {
			if x, y, z := i%width, i/width%height, i/plane; min(x, y, z, width-1-x, height-1-y, depth-1-z) > 0 {
				around := now[i-1] + now[i+1] + now[i-width] + now[i+width] + now[i-plane] + now[i+plane]
				next[i] = now[i] + float32(rate*(around-float32(6*now[i]))) // the conversions keep any compiler from fusing
			}
		}
		now, next = next, now
	}
	return now
}

func TestAgainstPlainGo(t *testing.T) {
	q, err := kiln.NewQueue()
	if err != nil {
		t.Fatal(err)
	}
	cells, err := simulate(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	got, want, total := make([]float32, cells.Len()), plainly(), 0.0
	if err := cells.Read(t.Context(), got); err != nil || !slices.Equal(got, want) {
		t.Errorf("the kernel's cells differ from plain Go's (%v)", err)
	}
	for _, x := range want {
		total += float64(x)
	}
	wantText := fmt.Sprintf("after 50 steps, %.1f of the heat is left, and the hottest cell is at %.3f", total,
		slices.Max(want))
	if text, err := report(t.Context()); text != wantText {
		t.Errorf("got %q (%v), want %q", text, err, wantText)
	}
}
