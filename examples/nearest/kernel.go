package main

import (
	"embed"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed kernel.go
var source embed.FS

func init() { kiln.Offer(source) }

// tile is how many vectors are stored side by side: first their first components, then their second, and so on.
// Neighbouring work-items so read neighbouring numbers, and a tile is read from start to end.
const tile = 32

// batch is how many queries share one pass over the vectors.
const batch = 8

// score takes the dot product of each vector with a query. Its range is the vectors of a tile, by the tiles.
type score[E element, S sum] struct {
	Tiles  []E
	Scales []float32 // by vector
	Query  []S
	Scores []float32
}

func (k score[E, S]) Run(it work.Item) {
	lane, t := it.Global(0), it.Global(1)
	var dot S
	for d, x := range k.Query {
		dot += x * S(k.Tiles[(t*len(k.Query)+d)*tile+lane])
	}
	k.Scores[t*tile+lane] = float32(dot) * k.Scales[t*tile+lane]
}

// scoreBatch is score for several queries at once, which then wait for memory only once.
type scoreBatch[E element, S sum] struct {
	Tiles   []E
	Scales  []float32
	Queries [][batch]S // by component
	Scores  []float32  // a row for each query
}

func (k scoreBatch[E, S]) Run(it work.Item) {
	lane, t := it.Global(0), it.Global(1)
	var dots [batch]S
	for d := range k.Queries {
		component := S(k.Tiles[(t*len(k.Queries)+d)*tile+lane])
		for q := range batch {
			dots[q] += k.Queries[d][q] * component
		}
	}
	for q, dot := range dots {
		k.Scores[q*len(k.Scales)+t*tile+lane] = float32(dot) * k.Scales[t*tile+lane]
	}
}

// element is how a component is stored, and sum how products of them are added.
type (
	element interface{ int8 | float32 }
	sum     interface{ int32 | float32 }
)
