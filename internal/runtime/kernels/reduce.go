// Package kernels has kiln's own kernels: those behind Sum, Min, Max and Copy, and the one that packs a deep copy.
package kernels

import (
	"embed"

	"github.com/kiln/kiln/work"
)

// Source holds the kernels.
//
//go:embed reduce.go
var Source embed.FS

// Operation says how two values are combined.
type Operation uint8

// The operations.
const (
	Sum Operation = iota
	Min
	Max
)

// The input is cut into tiles of rows, and each work-item reduces one column of a tile. The order of the
// operations so depends only on the input's length, and the lanes of a vector read adjacent elements.
const (
	columns = 64
	rows    = 128
)

// Step is one step of a reduction. Launch it with a work-item for each element of To, whose length is Remaining.
type Step[T work.Number] struct {
	Operation Operation
	From, To  []T
}

// Remaining is how many elements a Step leaves of count.
func Remaining(count int) int {
	const tile = columns * rows
	return count/tile*columns + min(count%tile, columns)
}

// Run reduces one column.
func (k Step[T]) Run(it work.Item) {
	column := it.Global(0)
	first := column/columns*columns*rows + column%columns
	total := k.From[first]
	for row := 1; row < rows; row++ {
		if i := first + row*columns; i < len(k.From) {
			total = Combine(k.Operation, total, k.From[i])
		}
	}
	k.To[column] = total
}

// Combine applies an operation.
func Combine[T work.Number](operation Operation, a, b T) T {
	switch operation {
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	}
	return a + b
}

// Copy copies one element for each work-item.
type Copy[T uint8 | uint32] struct{ From, To []T }

// Run copies an element.
func (k Copy[T]) Run(it work.Item) { k.To[it.Global(0)] = k.From[it.Global(0)] }
