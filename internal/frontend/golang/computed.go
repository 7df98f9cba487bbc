package golang

// The library's tables, which are worked out when a kernel first needs them.

import (
	"hash/crc32"
	"math"
	"slices"
	"unicode"
)

// computedTables gives the elements of the library's slices that are declared without a value.
var computedTables = map[string]func() any{
	"unicode.letters":     func() any { return edgesOf(unicode.Letter) },
	"unicode.digits":      func() any { return edgesOf(unicode.Digit) },
	"unicode.numbers":     func() any { return edgesOf(unicode.Number) },
	"unicode.punctuation": func() any { return edgesOf(unicode.Punct) },
	"unicode.spaces":      func() any { return edgesOf(unicode.White_Space) },
	"unicode.uppers":      func() any { return edgesOf(unicode.Upper) },
	"unicode.lowers":      func() any { return edgesOf(unicode.Lower) },
	"unicode.toUpper":     func() any { return pairsOf(unicode.ToUpper) },
	"unicode.toLower":     func() any { return pairsOf(unicode.ToLower) },
	"unicode.folds":       func() any { return pairsOf(unicode.SimpleFold) },

	"hash/crc32.ieee": func() any { return crc32.IEEETable },
	"math.powersOfTen": func() any {
		powers := make([]float64, 324+310)
		for i := range powers {
			powers[i] = math.Pow10(i - 324)
		}
		return powers
	},

	"math/rand/v2.normalLayers": func() any {
		return ziggurat(128, 1<<31, 3.442619855899, 9.91256303526217e-3,
			func(x float64) float64 { return math.Exp(-x * x / 2) },
			func(y float64) float64 { return math.Sqrt(-2 * math.Log(y)) })
	},
	"math/rand/v2.exponentialLayers": func() any {
		return ziggurat(256, 1<<32, 7.697117470131487, 3.949659822581572e-3,
			func(x float64) float64 { return math.Exp(-x) }, func(y float64) float64 { return -math.Log(y) })
	},
}

// edgesOf lists the first rune of each run, and the first after it.
func edgesOf(table *unicode.RangeTable) (edges []rune) {
	ranges := []unicode.Range32{}
	for _, r := range table.R16 {
		ranges = append(ranges, unicode.Range32{Lo: uint32(r.Lo), Hi: uint32(r.Hi), Stride: uint32(r.Stride)})
	}
	for _, r := range slices.Concat(ranges, table.R32) {
		if r.Stride == 1 {
			edges = append(edges, rune(r.Lo), rune(r.Hi)+1)
		}
		for c := r.Lo; r.Stride > 1 && c <= r.Hi; c += r.Stride {
			edges = append(edges, rune(c), rune(c)+1)
		}
	}
	return edges
}

// pairsOf lists each rune that a change of case moves, and where to.
func pairsOf(change func(rune) rune) (pairs []rune) {
	for r := range rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi) + 1 {
		if to := change(r); to != r {
			pairs = append(pairs, r, to)
		}
	}
	return pairs
}

// layer is as in library/rand.txt.
type layer struct {
	Inside         uint32
	Width, Density float32
}

// ziggurat stacks layers of one area under a falling density, from the one that ends at edge. Layer 0 is the base with
// the tail, and layer 1 the top. Draws are below scale.
func ziggurat(count int, scale, edge, area float64, density, inverse func(float64) float64) []layer {
	layers, base := make([]layer, count), area/density(edge)
	layers[0] = layer{uint32(edge / base * scale), float32(base / scale), 1}
	for i := count - 1; i > 0; i-- {
		above := 0.0
		if i > 1 {
			above = inverse(area/edge + density(edge))
		}
		layers[i], edge = layer{uint32(above / edge * scale), float32(edge / scale), float32(density(edge))}, above
	}
	return layers
}
