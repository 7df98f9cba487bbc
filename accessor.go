package kiln

// What these methods do in a compiled kernel is in internal/frontend/golang/library/kiln.txt.

// Reader is a kernel's field through which it reads a buffer. Each coordinate is tested, as a slice's index is.
// Outside a kernel only Size may be called, as for the other accessors.
type Reader[T any] struct {
	_     [0]reads[T] // so that one accessor cannot be converted to another
	owner *owner
}

// Writer is a kernel's field through which it writes a buffer. Elements that it does not write keep their values.
type Writer[T any] struct {
	_     [0]writes[T]
	owner *owner
}

// ReadWriter is a kernel's field through which it reads and writes a buffer.
type ReadWriter[T any] struct {
	_     [0]updates[T]
	owner *owner
}

type (
	reads[T any]   struct{}
	writes[T any]  struct{}
	updates[T any] struct{}
)

// Reader returns an accessor for reading the buffer. Launches that only read it may run at the same time.
func (b *Buffer[T]) Reader() Reader[T] { return Reader[T]{owner: b.owner} }

// Writer returns an accessor for writing the buffer.
func (b *Buffer[T]) Writer() Writer[T] { return Writer[T]{owner: b.owner} }

// ReadWriter returns an accessor for reading and writing the buffer.
func (b *Buffer[T]) ReadWriter() ReadWriter[T] { return ReadWriter[T]{owner: b.owner} }

// accessor is any of the three.
type accessor interface{ use() use }

func (a Reader[T]) use() use     { return a.owner.use(true, false) }
func (a Writer[T]) use() use     { return a.owner.use(false, true) }
func (a ReadWriter[T]) use() use { return a.owner.use(true, true) }

// Size is the buffer's width, height or depth, for dim 0, 1 or 2.
func (a Reader[T]) Size(dim int) int { return a.owner.size(dim) }

// At reads element i, counting through all rows and slices.
func (a Reader[T]) At(i int) T { return lent[T](a.owner)[i] }

// At2 reads an element of a buffer that has two dimensions.
func (a Reader[T]) At2(x, y int) T { return *lentAt[T](a.owner, x, y) }

// At3 reads an element of a buffer that has three dimensions.
func (a Reader[T]) At3(x, y, z int) T { return *lentAt[T](a.owner, x, y, z) }

// Size is the buffer's width, height or depth, for dim 0, 1 or 2.
func (a Writer[T]) Size(dim int) int { return a.owner.size(dim) }

// Set writes element i, counting through all rows and slices.
func (a Writer[T]) Set(i int, value T) { lent[T](a.owner)[i] = value }

// Set2 writes an element of a buffer that has two dimensions.
func (a Writer[T]) Set2(x, y int, value T) { *lentAt[T](a.owner, x, y) = value }

// Set3 writes an element of a buffer that has three dimensions.
func (a Writer[T]) Set3(x, y, z int, value T) { *lentAt[T](a.owner, x, y, z) = value }

// Size is the buffer's width, height or depth, for dim 0, 1 or 2.
func (a ReadWriter[T]) Size(dim int) int { return a.owner.size(dim) }

// At reads element i, counting through all rows and slices.
func (a ReadWriter[T]) At(i int) T { return lent[T](a.owner)[i] }

// At2 reads an element of a buffer that has two dimensions.
func (a ReadWriter[T]) At2(x, y int) T { return *lentAt[T](a.owner, x, y) }

// At3 reads an element of a buffer that has three dimensions.
func (a ReadWriter[T]) At3(x, y, z int) T { return *lentAt[T](a.owner, x, y, z) }

// Set writes element i, counting through all rows and slices.
func (a ReadWriter[T]) Set(i int, value T) { lent[T](a.owner)[i] = value }

// Set2 writes an element of a buffer that has two dimensions.
func (a ReadWriter[T]) Set2(x, y int, value T) { *lentAt[T](a.owner, x, y) = value }

// Set3 writes an element of a buffer that has three dimensions.
func (a ReadWriter[T]) Set3(x, y, z int, value T) { *lentAt[T](a.owner, x, y, z) = value }

// Slice is all the buffer's elements, for atomic operations and for helpers that take slices.
func (a ReadWriter[T]) Slice() []T { return lent[T](a.owner) }
