package kernels

import "github.com/kiln/kiln/work"

func elsewhere() int { return 1 }

// Unembedded may be registered by another package.
type Unembedded struct{ X []int }

func (k Unembedded) Run(it work.Item) {
	go elsewhere() // want `cannot start a goroutine`
}
