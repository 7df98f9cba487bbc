// Edges finds the edges in a picture with a 3x3 filter: go run ./examples/edges IN.png OUT.png
package main

import (
	"bytes"
	"context"
	"embed"
	"image/color"
	"image/png"
	"log"
	"os"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed main.go
var source embed.FS

func init() { kiln.Register[Edges](source) }

// Edges is a Laplacian. Its fields are accessors: a host's view of a buffer would not compile here.
type Edges struct {
	Src kiln.Reader[color.Gray]
	Dst kiln.Writer[color.Gray]
}

func (k Edges) Run(it work.Item) {
	x, y := it.Global(0), it.Global(1)
	at := func(dx, dy int) int32 { return int32(k.Src.At2(x+dx, y+dy).Y) }
	change := at(-1, -1) + at(0, -1) + at(1, -1) + at(-1, 0) - 8*at(0, 0) + at(1, 0) + at(-1, 1) + at(0, 1) + at(1, 1)
	k.Dst.Set2(x, y, color.Gray{Y: uint8(min(2*max(change, -change), 255))})
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: edges IN.png OUT.png")
	}
	ctx, q := context.Background(), must(kiln.NewQueue())
	src := must(kiln.NewImage[color.Gray](must(png.Decode(bytes.NewReader(must(os.ReadFile(os.Args[1])))))))
	w, h := src.Size(0), src.Size(1)
	dst := must(kiln.NewBuffer[color.Gray](w, h))
	q.Submit(ctx, kiln.Range2(max(w-2, 0), max(h-2, 0)).Offset(1, 1), Edges{src.Reader(), dst.Writer()})
	src.Close()                              // the launch keeps it alive
	result := must(kiln.ReadImage(ctx, dst)) // waits for the launch, and fails if that did
	out := must(os.Create(os.Args[2]))
	must(0, png.Encode(out, result))
	must(0, out.Close())
}

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}
