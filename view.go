package kiln

import (
	"fmt"
	"sync/atomic"
)

// View is the host's access to a buffer, during a call of [Buffer.Host]. It is not an accessor, so a kernel cannot
// be given one. Its methods panic for an index out of range, and once that call has returned.
type View[T any] struct {
	storage  *storage
	elements *atomic.Pointer[[]T]
}

func (v View[T]) all() []T {
	if v.elements != nil {
		if elements := v.elements.Load(); elements != nil {
			return *elements
		}
	}
	panic("kiln: a View is used outside its call of Buffer.Host")
}

func (v View[T]) at(coordinates ...int) *T { return &v.all()[v.storage.index(coordinates)] }

func (s *storage) index(coordinates []int) (index int) {
	shape := &s.shape
	if int64(len(coordinates)) != shape[3] {
		panic(fmt.Sprintf("kiln: the buffer has %d dimensions, but is given %d coordinates", shape[3], len(coordinates)))
	}
	for d := len(coordinates) - 1; d >= 0; d-- {
		if uint64(coordinates[d]) >= uint64(shape[d]) {
			panic(fmt.Sprintf("kiln: %c = %d is out of range for a buffer of size %v", "xyz"[d], coordinates[d],
				shape[:shape[3]]))
		}
		index = index*int(shape[d]) + coordinates[d]
	}
	return index
}

// Size is the buffer's width, height or depth, for dim 0, 1 or 2.
func (v View[T]) Size(dim int) int { return v.storage.size(dim) }

// At reads element i, counting through all rows and slices.
func (v View[T]) At(i int) T { return v.all()[i] }

// At2 reads an element of a buffer that has two dimensions.
func (v View[T]) At2(x, y int) T { return *v.at(x, y) }

// At3 reads an element of a buffer that has three dimensions.
func (v View[T]) At3(x, y, z int) T { return *v.at(x, y, z) }

// Set writes element i, counting through all rows and slices.
func (v View[T]) Set(i int, value T) { v.all()[i] = value }

// Set2 writes an element of a buffer that has two dimensions.
func (v View[T]) Set2(x, y int, value T) { *v.at(x, y) = value }

// Set3 writes an element of a buffer that has three dimensions.
func (v View[T]) Set3(x, y, z int, value T) { *v.at(x, y, z) = value }
