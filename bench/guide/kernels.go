// Package guide has the kernels that docs/guide/fast.md compares. Those of one section compute the same result.
package guide

import (
	"embed"
	"math"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed kernels.go
var source embed.FS

func init() { kiln.Offer(source) }

// byRows multiplies a matrix that is stored row after row by a vector.
type byRows struct{ Matrix, X, Y []float32 }

func (k byRows) Run(it work.Item) {
	i, sum := it.Global(0), float32(0)
	for j, x := range k.X {
		sum += k.Matrix[i*len(k.X)+j] * x
	}
	k.Y[i] = sum
}

// byNestedRows has a slice for each row.
type byNestedRows struct {
	Matrix [][]float32
	X, Y   []float32
}

func (k byNestedRows) Run(it work.Item) {
	i, sum := it.Global(0), float32(0)
	for j, x := range k.X {
		sum += k.Matrix[i][j] * x
	}
	k.Y[i] = sum
}

// byColumns has the matrix column after column.
type byColumns struct{ Matrix, X, Y []float32 }

func (k byColumns) Run(it work.Item) {
	i, sum := it.Global(0), float32(0)
	for j, x := range k.X {
		sum += k.Matrix[j*len(k.Y)+i] * x
	}
	k.Y[i] = sum
}

type particle struct{ X, Y, Z, VX, VY, VZ, Mass, Charge float32 }

type moveStructs struct{ Particles []particle }

func (k moveStructs) Run(it work.Item) {
	p := &k.Particles[it.Global(0)]
	p.X += p.VX
}

type moveSlices struct{ X, VX []float32 }

func (k moveSlices) Run(it work.Item) { k.X[it.Global(0)] += k.VX[it.Global(0)] }

// horner evaluates a polynomial of degree 32.
type horner[T int32 | int | float32 | float64] struct{ X, Y []T }

func (k horner[T]) Run(it work.Item) {
	x, y := k.X[it.Global(0)], T(1)
	for range 32 {
		y = y*x + 1
	}
	k.Y[it.Global(0)] = y
}

type fusedHorner struct{ X, Y []float32 }

func (k fusedHorner) Run(it work.Item) {
	x, y := k.X[it.Global(0)], float32(1)
	for range 32 {
		y = work.FMA(y, x, 1)
	}
	k.Y[it.Global(0)] = y
}

type exp64 struct{ X, Y []float32 }

func (k exp64) Run(it work.Item) { k.Y[it.Global(0)] = float32(math.Exp(float64(k.X[it.Global(0)]))) }

type exp32 struct{ X, Y []float32 }

func (k exp32) Run(it work.Item) { k.Y[it.Global(0)] = work.Exp(k.X[it.Global(0)]) }

type atomicSum struct {
	X     []float32
	Total *float32
}

func (k atomicSum) Run(it work.Item) { work.AtomicAdd(k.Total, k.X[it.Global(0)]) }

type groupSum atomicSum

func (k groupSum) Run(it work.Item) {
	if sum := work.GroupSum(it, k.X[it.Global(0)]); it.Local(0) == 0 {
		work.AtomicAdd(k.Total, sum)
	}
}

// stridedSum is launched with fewer work-items than there are elements.
type stridedSum atomicSum

func (k stridedSum) Run(it work.Item) {
	sum := float32(0)
	for i := it.Global(0); i < len(k.X); i += it.GlobalSize(0) {
		sum += k.X[i]
	}
	if sum = work.GroupSum(it, sum); it.Local(0) == 0 {
		work.AtomicAdd(k.Total, sum)
	}
}

// pickedSum has an index that may be out of range before its barriers.
type pickedSum struct {
	X     []float32
	Picks []int32
	Total *float32
}

func (k pickedSum) Run(it work.Item) {
	if sum := work.GroupSum(it, k.X[k.Picks[it.Global(0)]]); it.Local(0) == 0 {
		work.AtomicAdd(k.Total, sum)
	}
}

type stridedPickedSum pickedSum

func (k stridedPickedSum) Run(it work.Item) {
	sum := float32(0)
	for i := it.Global(0); i < len(k.Picks); i += it.GlobalSize(0) {
		sum += k.X[k.Picks[i]]
	}
	if sum = work.GroupSum(it, sum); it.Local(0) == 0 {
		work.AtomicAdd(k.Total, sum)
	}
}

// divideByField gets its divisor compiled in, until that has changed twice.
type divideByField struct {
	X, Y []int32
	By   int32
}

func (k divideByField) Run(it work.Item) { k.Y[it.Global(0)] = k.X[it.Global(0)] / k.By }

type divideByPointer struct {
	X, Y []int32
	By   *int32
}

func (k divideByPointer) Run(it work.Item) { k.Y[it.Global(0)] = k.X[it.Global(0)] / *k.By }

type scale struct{ X, Y []float32 }

func (k scale) Run(it work.Item) { k.Y[it.Global(0)] = 2 * k.X[it.Global(0)] }

type shift struct{ Y []float32 }

func (k shift) Run(it work.Item) { k.Y[it.Global(0)]++ }

type scaleAndShift scale

func (k scaleAndShift) Run(it work.Item) { k.Y[it.Global(0)] = 2*k.X[it.Global(0)] + 1 }
