package library

import (
	"errors"
	"image"
	"sync/atomic"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

type entry struct {
	name   string
	weight float32
	steps  []int8
	next   *entry
	isLast bool
	z      complex64
}

var (
	primes      = [...]uint16{2, 3, 5, 9: 65521, 7}
	entries     = []entry{{name: "one", weight: 0.1, steps: []int8{-1, 2}}, {"three", 3, nil, &entry{weight: -4}, true, 2i}}
	first, half = entry{steps: []int8{4: -5}, isLast: true, z: 3 - 1i}, float32(0.5)
	corners     = [2][2]image.Point{{{1, 2}}, {1: {Y: -4}}}
	letters     = []byte("kiln")
)

var ErrOdd, errLarge = errors.New("wrong"), errors.New("wrong")

func judge(i int) error {
	switch {
	case i%2 == 1:
		return ErrOdd
	case i > 30:
		return errLarge
	case i == 2:
		return errors.New("two")
	}
	return nil
}

// Tables reads variables that never change.
type Tables struct{ Out []float32 }

func (k Tables) Run(it work.Item) { k.Out[it.Global(0)] = FromTables(it.Global(0)) }

func FromTables(i int) float32 {
	e := &entries[i%2]
	sum := e.weight*half + imag(e.z) + real(first.z) + float32(int(e.name[i%3])+int(primes[i%11])+int(letters[i%4]))
	for _, step := range e.steps {
		sum += float32(step * first.steps[4])
	}
	if e.isLast == first.isLast {
		sum += e.next.weight
	}
	if err := judge(i); errors.Is(err, ErrOdd) {
		sum += 100
	} else if err != nil {
		sum += float32(len(err.Error()))
	}
	return sum + float32(corners[i%2][i/2%2].Y)
}

// These change between launches.
var (
	Gain    int32 = 1
	Offsets []int32
	Squares [4]int32
	Mesh    struct{ Rows [][]int32 }
	Calls   atomic.Int64
)

func init() {
	for i := range Squares {
		Squares[i] = int32(i * i)
	}
	kiln.Offer(source, &Gain, &Offsets, &Squares,
		&Mesh, &Calls)
}

type Variables struct{ Out []int32 }

func (k Variables) Run(it work.Item) {
	i := it.Global(0)
	k.Out[i] = Gain*Squares[i] + Offsets[i] + Mesh.Rows[i][0]
	Offsets[i]++
	Calls.Add(1)
}
