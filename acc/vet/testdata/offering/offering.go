// Package offering has kernels that use other packages, and package-level variables.
package offering

import (
	"embed"
	"image"
	"time"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/acc/vet/testdata/offering/tone"
	"github.com/kiln/kiln/work"
)

//go:embed *.go
var source embed.FS

var (
	weights   = [...]int{1, 2, 1}
	gains     []struct{ by int }
	forgotten = len(time.Now().String())
)

func init() { kiln.Offer(source, &gains, &tone.Floor) }

type Sound struct {
	From  image.Image
	Taken struct{ At time.Time }
	X     []int
}

func (k Sound) Run(it work.Item) {
	i := it.Global(0)
	k.X[i] = tone.Curve(k.From.At(i, 0))*weights[i%3]*gains[i].by + tone.Floor
}

type Stale struct{ X []int }

func (k Stale) Run(it work.Item) {
	k.X[0] = forgotten // want `kiln.Offer\(source, &forgotten\)`
}
