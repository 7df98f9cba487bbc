package covered

import (
	"slices"
	"testing"

	"github.com/kiln/kiln"
)

func TestRotate(t *testing.T) {
	q, err := kiln.NewQueue()
	if err != nil {
		t.Fatal(err)
	}
	data := []int32{1, 2, 3, 4}
	if err := q.Run(t.Context(), kiln.Range1(4).Group(4), Rotate{data}); err != nil {
		t.Fatal(err)
	} else if !slices.Equal(data, []int32{2, 3, 4, 1}) {
		t.Fatal(data)
	}
}
