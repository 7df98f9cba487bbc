// Package covered has a kernel with eight statements, of which its test misses one.
package covered

import (
	"embed"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed covered.go
var source embed.FS

func init() { kiln.Offer(source) }

// Rotate gives each work-item the size of its neighbour's element.
type Rotate struct{ Data []int32 }

func (k Rotate) Run(it work.Item) {
	tile := work.Local[[4]int32](it)
	tile[it.Local(0)] = k.Data[it.Global(0)]
	it.Barrier()
	next := tile[(it.Local(0)+1)%4]
	if next < 0 {
		next = -next
	}
	k.Data[it.Global(0)] = next
}
