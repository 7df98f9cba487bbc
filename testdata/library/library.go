// Package library is published with its source, and knows nothing of its callers.
package library

import (
	"embed"
	"unsafe"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed *.go
var source embed.FS

func init() { kiln.Offer(source) }

// Scale multiplies, and adds the size of a T.
type Scale[T ~float32 | ~int16] struct {
	By   T
	Data []T
}

func (k Scale[T]) Run(it work.Item) {
	i := it.Global(0)
	k.Data[i] = k.Data[i]*k.By + T(unsafe.Sizeof(k.By))
}

type Swap[T any] struct{ A, B []T }

func (k Swap[T]) Run(it work.Item) { k.A[0], k.B[0] = k.B[0], k.A[0] }

type Count[T any] struct {
	Data  []T
	Count *int
}

func (k Count[T]) Run(it work.Item) { *k.Count = len(k.Data) }

type Map[F interface{ Apply(int32) int32 }] struct {
	F    F
	Data []int32
}

func (k Map[F]) Run(it work.Item) { k.Data[it.Global(0)] = k.F.Apply(k.Data[it.Global(0)]) }
