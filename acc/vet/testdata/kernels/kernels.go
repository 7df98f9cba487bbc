// Package kernels has mistakes in kernels that are written by hand.
package kernels

import (
	"embed"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed kernels.go
var source embed.FS

func init() {
	kiln.Register[Sound[float32]](source)
	kiln.Register[Growing](source)
	kiln.Register[Forgetful](source)
}

type Sound[T work.Number] struct{ X []T }

func (k Sound[T]) Run(it work.Item) { k.X[it.Global(0)]++ }

type Growing struct{ X []int }

func (k Growing) Run(it work.Item) {
	k.X[0] = len(append(k.X, 1)) // want `cannot call append`
}

type Forgetful struct{ X []int }

func (k Forgetful) Run(it work.Item) {
	k.X[0] = elsewhere() // want `elsewhere is not declared in the embedded files`
}

type Unregistered struct{ X []int }

func (k Unregistered) Run(it work.Item) {
	go func() {}() // want `cannot start a goroutine`
}
