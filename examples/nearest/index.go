package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/algo"
)

// maxDims keeps a sum of products of int8 values within an int32.
const maxDims = 1 << 16

// Index finds the vectors with the greatest cosine to a query, by looking at all of them. One goroutine may use it at
// a time.
type Index[E element, S sum] struct {
	queue       *kiln.Queue
	dims, count int
	tiles       []E
	scales      []float32 // one over each stored vector's length
	scores      []float32 // kept between searches
}

// Match is a vector, by the order in which they were added.
type Match struct {
	ID     int
	Cosine float32
}

// NewFloat32 returns an index that keeps vectors as they are.
func NewFloat32(q *kiln.Queue, dims int) *Index[float32, float32] {
	return &Index[float32, float32]{queue: q, dims: dims}
}

// NewInt8 returns an index that rounds each component to 8 bits, and so takes a quarter of the memory.
func NewInt8(q *kiln.Queue, dims int) *Index[int8, int32] {
	return &Index[int8, int32]{queue: q, dims: dims}
}

// Add stores a copy of a vector.
func (x *Index[E, S]) Add(vector []float32) error {
	components, scale, err := x.encode(vector)
	if err != nil {
		return err
	}
	lane := x.count % tile
	if lane == 0 {
		x.tiles, x.scales = append(x.tiles, make([]E, tile*x.dims)...), append(x.scales, make([]float32, tile)...)
	}
	last := x.tiles[len(x.tiles)-tile*x.dims:]
	for d, c := range components {
		last[d*tile+lane] = E(c)
	}
	x.scales[x.count] = scale
	x.count++
	return nil
}

// encode scales a vector so that its largest component is ±127, rounds it if E is an integer, and returns it with one
// over its length. That is 0 for a vector of zeros.
func (x *Index[E, S]) encode(vector []float32) (components []S, scale float32, err error) {
	if len(vector) != x.dims || x.dims > maxDims {
		return nil, 0, fmt.Errorf("a vector has %d components, and the index takes %d", len(vector), min(x.dims, maxDims))
	}
	var largest, squares float64
	for _, c := range vector {
		largest = max(largest, math.Abs(float64(c)))
	}
	if math.IsNaN(largest) || math.IsInf(largest, 0) {
		return nil, 0, errors.New("a vector has a component that is not finite")
	}
	components = make([]S, len(vector))
	if largest == 0 {
		return components, 0, nil
	}
	_, isInteger := any(E(0)).(int8)
	for d, c := range vector {
		scaled := float64(c) * math.MaxInt8 / largest
		if isInteger {
			scaled = math.Round(scaled)
		}
		components[d], squares = S(scaled), squares+scaled*scaled
	}
	return components, float32(1 / math.Sqrt(squares)), nil
}

// Search returns for each query its k nearest vectors, or all if there are fewer, nearest first.
func (x *Index[E, S]) Search(ctx context.Context, k int, queries ...[]float32) (found [][]Match, err error) {
	if k < 0 {
		return nil, fmt.Errorf("there are no %d nearest vectors", k)
	}
	values, ids := make([]float32, min(k, x.count)), make([]int, min(k, x.count))
	for some := range slices.Chunk(queries, batch) {
		scales, err := x.score(ctx, some)
		if err != nil {
			return nil, err
		}
		for q, scale := range scales {
			if err := algo.TopK(ctx, x.queue, values, ids, x.scores[q*len(x.scales):][:x.count]); err != nil {
				return nil, err
			}
			matches := make([]Match, len(ids))
			for i, id := range ids {
				matches[i] = Match{id, values[i] * scale}
			}
			found = append(found, matches)
		}
	}
	return found, nil
}

// score fills a row of x.scores for each query of a batch, and returns the factors that make those cosines.
func (x *Index[E, S]) score(ctx context.Context, queries [][]float32) (scales []float32, err error) {
	encoded, scales := make([][]S, len(queries)), make([]float32, len(queries))
	for q, query := range queries {
		if encoded[q], scales[q], err = x.encode(query); err != nil {
			return nil, err
		}
	}
	x.scores = slices.Grow(x.scores[:0], batch*len(x.scales))[:batch*len(x.scales)]
	vectors := kiln.Range2(tile, len(x.scales)/tile)
	if len(queries) == 1 {
		return scales, x.queue.Run(ctx, vectors, score[E, S]{x.tiles, x.scales, encoded[0], x.scores})
	}
	components := make([][batch]S, x.dims)
	for q, query := range encoded {
		for d, c := range query {
			components[d][q] = c
		}
	}
	return scales, x.queue.Run(ctx, vectors, scoreBatch[E, S]{x.tiles, x.scales, components, x.scores})
}
