package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln"
)

// unitVectors returns random vectors of length 1, which lie one after another in memory.
func unitVectors(seed uint64, count, dims int) [][]float32 {
	random := rand.New(rand.NewPCG(seed, 0))
	vectors := slices.Collect(slices.Chunk(make([]float32, count*dims), dims))
	for _, v := range vectors {
		for d := range v {
			v[d] = float32(random.NormFloat64())
		}
		length := float32(math.Sqrt(float64(dot[float32](v, v))))
		for d := range v {
			v[d] /= length
		}
	}
	return vectors
}

func dot[S sum, E element](a, b []E) (total S) {
	b = b[:len(a)]
	for i, x := range a {
		total += S(x) * S(b[i])
	}
	return total
}

func indexOf(tb testing.TB, vectors [][]float32, dims int, inInt8 bool) searcher {
	q, err := kiln.NewQueue()
	if err != nil {
		tb.Fatal(err)
	}
	index := newSearcher(q, dims, inInt8)
	for _, v := range vectors {
		if err := index.Add(v); err != nil {
			tb.Fatal(err)
		}
	}
	return index
}

func TestSearchAgreesWithSorting(t *testing.T) {
	const dims, k = 37, 5
	for inInt8, tolerance := range map[bool]float64{false: 1e-5, true: 0.01} {
		for _, count := range []int{0, 3, tile, 1001} {
			vectors, queries := unitVectors(1, count, dims), unitVectors(2, batch+1, dims)
			found, err := indexOf(t, vectors, dims, inInt8).Search(t.Context(), k, queries...)
			if err != nil || len(found) != len(queries) {
				t.Fatalf("%d results, and the error %v", len(found), err)
			}
			for q, matches := range found {
				cosines := make([]float64, count)
				for id, v := range vectors {
					cosines[id] = float64(dot[float32](queries[q], v))
				}
				best := slices.SortedFunc(slices.Values(cosines), func(a, b float64) int { return cmp.Compare(b, a) })
				if !slices.EqualFunc(matches, best[:min(k, count)], func(m Match, want float64) bool {
					return math.Abs(float64(m.Cosine)-want) < tolerance && math.Abs(float64(m.Cosine)-cosines[m.ID]) < tolerance
				}) {
					t.Errorf("int8 %v, %d vectors: got %v, want the cosines %v", inInt8, count, matches, best[:min(k, count)])
				}
			}
		}
	}
}

func TestWords(t *testing.T) {
	const file = "4 2\ncat 3 4\ndog 4 3\ncar -4 3\nnothing 0 0\n"
	for _, test := range []struct {
		file, word string
		k          int
		want       string
	}{
		{file, "dog", 9, "dog\t1.000\tdog\ndog\t0.960\tcat\ndog\t0.000\tnothing\ndog\t-0.280\tcar\n<nil>"},
		{file, "cow", 1, `the file does not have the word "cow"`},
		{"", "cow", 1, `the file does not have the word "cow"`},
		{file, "dog", -1, "there are no -1 nearest vectors"},
		{file + "cow 1 2 3", "dog", 1, "line 6: a vector has 3 components, and the index takes 2"},
		{file + "cow 1 NaN", "dog", 1, "line 6: a vector has a component that is not finite"},
		{file + "cow 1 x", "dog", 1, `line 6: "x" is not a float32`},
	} {
		var out strings.Builder
		fmt.Fprint(&out, run(t.Context(), strings.NewReader(test.file), &out, []string{test.word}, test.k, false))
		if out.String() != test.want {
			t.Errorf("got %q, want %q", &out, test.want)
		}
	}
}
