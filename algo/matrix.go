package algo

import (
	"context"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/runtime/algorithms"
)

// Matrix refers to a slice or a buffer as rows and columns.
type Matrix[E Number] struct{ inner algorithms.Matrix[E] }

// NewMatrix returns the matrix whose rows lie one after another in data. Using it is an error unless they fill that.
func NewMatrix[E Number](data []E, rows, columns int) Matrix[E] {
	return Matrix[E]{algorithms.Matrix[E]{Array: slice(data), Rows: rows, Columns: columns}}
}

// NewMatrixBuffer is [NewMatrix] on a buffer, whatever its own dimensions.
func NewMatrixBuffer[E Number](data *kiln.Buffer[E], rows, columns int) Matrix[E] {
	return Matrix[E]{algorithms.Matrix[E]{Array: buffer(data), Rows: rows, Columns: columns}}
}

// T returns the transpose. It copies nothing.
func (m Matrix[E]) T() Matrix[E] { return Matrix[E]{m.inner.T()} }

// MatMul sets c to the product of a and b. Any of them may be transposed, but c may not overlap the others. The last
// bits depend on the device, which adds the products in its own order and may fuse them with the additions.
func MatMul[E Float](ctx context.Context, q *kiln.Queue, c, a, b Matrix[E]) error {
	return algorithms.Multiply(ctx, q, c.inner, a.inner, b.inner)
}

// MatMulInt8 is like [MatMul], but exact: it adds the products as int32 values, which wrap.
func MatMulInt8[C ~int32, E ~int8](ctx context.Context, q *kiln.Queue, c Matrix[C], a, b Matrix[E]) error {
	return algorithms.Multiply(ctx, q, c.inner, a.inner, b.inner)
}
