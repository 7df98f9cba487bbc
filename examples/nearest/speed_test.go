package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/viterin/vek/vek32"
)

// nearest keeps the k greatest of some cosines as they come, nearest first.
func nearest(k, count int, cosine func(id int) float32) []Match {
	best := make([]Match, 0, k+1)
	for id := range count {
		if c := cosine(id); len(best) < k || c > best[k-1].Cosine {
			at := len(best)
			for at > 0 && c > best[at-1].Cosine {
				at--
			}
			best = slices.Insert(best, at, Match{id, c})[:min(k, len(best)+1)]
		}
	}
	return best
}

// nearestToEach takes the dot products of each vector with all the queries while it is in the cache.
func nearestToEach(k int, vectors, queries [][]float32, scores []float32) (found [][]Match) {
	for id, v := range vectors {
		for q, query := range queries {
			scores[q*len(vectors)+id] = vek32.Dot(query, v)
		}
	}
	for q := range queries {
		found = append(found, nearest(k, len(vectors), func(id int) float32 { return scores[q*len(vectors)+id] }))
	}
	return found
}

func rounded(vectors [][]float32) (all [][]int8) {
	all = slices.Collect(slices.Chunk(make([]int8, len(vectors)*len(vectors[0])), len(vectors[0])))
	for id, v := range vectors {
		for d, c := range v {
			all[id][d] = int8(math.Round(float64(c) * math.MaxInt8))
		}
	}
	return all
}

// BenchmarkSearch gives the time to find the 10 nearest vectors to one query, or to each of a batch. Only kiln uses
// several threads, so -cpu 1 is the fair comparison. vek has no int8.
func BenchmarkSearch(b *testing.B) {
	const dims, k = 384, 10
	for _, count := range []int{2000, 100_000} {
		vectors, queries := unitVectors(1, count, dims), unitVectors(2, batch, dims)
		small, query, scores := rounded(vectors), rounded(queries)[0], make([]float32, batch*count)
		exact, quantised := indexOf(b, vectors, dims, false), indexOf(b, vectors, dims, true)
		measure := func(name string, search func() error) {
			b.Run(fmt.Sprintf("%d/%s", count, name), func(b *testing.B) {
				for err := search(); b.Loop(); err = search() {
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		scanning := func(cosine func(id int) float32) func() error {
			return func() error { nearest(k, count, cosine); return nil }
		}
		searching := func(index searcher, queries [][]float32) func() error {
			return func() error { _, err := index.Search(b.Context(), k, queries...); return err }
		}
		measure("one/plain-float32", scanning(func(id int) float32 { return dot[float32](queries[0], vectors[id]) }))
		measure("one/plain-int8", scanning(func(id int) float32 { return float32(dot[int32](query, small[id])) }))
		measure("one/vek-float32", scanning(func(id int) float32 { return vek32.Dot(queries[0], vectors[id]) }))
		measure("one/kiln-float32", searching(exact, queries[:1]))
		measure("one/kiln-int8", searching(quantised, queries[:1]))
		measure("batch/vek-float32", func() error { nearestToEach(k, vectors, queries, scores); return nil })
		measure("batch/kiln-float32", searching(exact, queries))
		measure("batch/kiln-int8", searching(quantised, queries))
	}
}
