package kiln_test

import (
	"image"
	"testing"
	"time"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/testdata/library"
)

// This file is not embedded, so kernels have only the layouts of its types.
type (
	celsius float32
	reading struct {
		at    time.Time
		place image.Point
		next  *reading
		heat  celsius
	}
	box[T any] struct{ value T }
	negation   struct{}
)

func (negation) Apply(x int32) int32 { return -x }

func swapped[T any](t *testing.T, q *kiln.Queue, a, b T) (T, T) {
	t.Helper()
	k := library.Swap[T]{A: []T{a}, B: []T{b}}
	succeed(t, q.Run(t.Context(), kiln.Range1(1), k))
	return k.A[0], k.B[0]
}

func TestGenericKernelsServeTheCallersTypes(t *testing.T) {
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		heat := []celsius{1.5, -2}
		succeed(t, q.Run(t.Context(), kiln.Range1(2), library.Scale[celsius]{By: 2, Data: heat}))
		equal(t, heat, 3+4, -4+4)

		type table int16 // unlike the one at the top level
		small := []table{3}
		succeed(t, q.Run(t.Context(), kiln.Range1(1), library.Scale[table]{By: 5, Data: small}))
		equal(t, small, 15+2)

		a, b := swapped(t, q, box[[2]celsius]{[2]celsius{1, 2}}, box[[2]celsius]{})
		equal(t, append(a.value[:], b.value[:]...), 0, 0, 1, 2)
		c, _ := swapped(t, q, struct{ x, Y table }{}, struct{ x, Y table }{1, 2})
		equal(t, []table{c.x, c.Y}, 1, 2)

		count := 0
		succeed(t, q.Run(t.Context(), kiln.Range1(1), library.Count[reading]{Data: make([]reading, 3), Count: &count}))
		equal(t, []int{count}, 3)

		data := []int32{4}
		succeed(t, q.Run(t.Context(), kiln.Range1(1), library.Map[doubling]{Data: data}))
		equal(t, data, 8)
	})
	err := must(kiln.NewQueue()).Run(t.Context(), kiln.Range1(1), library.Map[negation]{})
	failWith(t, err, "negation.Apply is missing", "//go:embed")
}
