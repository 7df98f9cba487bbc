// Package shapes has what the loops of another package call.
package shapes

import (
	"fmt"
	"log"
	"sync"

	table "github.com/kiln/kiln/internal/directive/gocmd/testdata/loops/internal/table.v2"
)

const Third = 1.0 / 3

type Kind uint8

const (
	Round Kind = iota + 1
	Square
)

var (
	Gain   = 2.0
	offset float64
)

func SetOffset(x float64) { offset = x }

type base struct {
	mu    sync.Mutex
	log   *log.Logger
	Sizes []float64
}

func (b *base) size(i int) float64 {
	if i < 0 {
		panic(fmt.Sprintf("index %d is negative", i))
	}
	return b.Sizes[i]
}

type Field struct {
	Title string
	base
	Notes map[string]any
	Kind  Kind
}

func scale(x float64) float64 { return x*Gain + offset + table.Look(int(x)) }

func (f *Field) Area(i int) float64 {
	if f.Kind == Square {
		return scale(f.size(i) * f.size(i))
	}
	return Third
}

// Map sets each element to what a value's method gives.
func Map[S ~[]E, E any, F interface {
	Apply(E) E
	fmt.Stringer
}](s S, f F) {
	//acc:parallel loop
	for i, v := range s {
		s[i] = f.Apply(v)
	}
}

// Counter has names that another package may have too.
type Counter struct{ n int }

func NewCounter(n int) Counter { return Counter{n} }

func (c Counter) size() int  { return 2 * c.n }
func (c Counter) Total() int { return c.size() + c.n }
