package builtin_test

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func TestComparisons(t *testing.T) {
	for _, n := range reals {
		var values []uint64
		for _, x := range edges(n)[:19] {
			values = append(values, n.encode(x))
		}
		var cases []exactCase
		for call, holds := range map[string]func(x, y float64) bool{
			"isequal(X, Y)":        func(x, y float64) bool { return x == y },
			"isnotequal(X, Y)":     func(x, y float64) bool { return x != y },
			"isgreater(X, Y)":      func(x, y float64) bool { return x > y },
			"isgreaterequal(X, Y)": func(x, y float64) bool { return x >= y },
			"isless(X, Y)":         func(x, y float64) bool { return x < y },
			"islessequal(X, Y)":    func(x, y float64) bool { return x <= y },
			"islessgreater(X, Y)":  func(x, y float64) bool { return x < y || x > y },
			"isordered(X, Y)":      func(x, y float64) bool { return !math.IsNaN(x) && !math.IsNaN(y) },
			"isunordered(X, Y)":    func(x, y float64) bool { return math.IsNaN(x) || math.IsNaN(y) },
			"isnan(X)":             func(x, _ float64) bool { return math.IsNaN(x) },
			"isinf(X)":             func(x, _ float64) bool { return math.IsInf(x, 0) },
			"isfinite(X)":          func(x, _ float64) bool { return x == 0 || !isEdge(x) },
			"isnormal(X)":          func(x, _ float64) bool { return !isEdge(x) && math.Ilogb(x) > -n.bias() },
			"signbit(X)":           func(x, _ float64) bool { return math.Signbit(x) },
		} {
			want := func(row []uint64) uint64 { return truth(holds(n.decode(row[0]), n.decode(row[1]))) }
			vector := strings.NewReplacer("X", "("+n.name+"2)(y, x)", "Y", "("+n.name+"2)(x, y)").Replace(call) + ".y"
			cases = append(cases,
				exactCase{expression{intType, strings.ToLower(call)}, func(row []uint64) (uint64, bool) { return want(row), true }},
				exactCase{expression{n.unsigned(), vector}, func(row []uint64) (uint64, bool) { return -want(row), true }})
		}
		isNaN := expression{intType, "isnan(nan(as_" + n.unsigned().name + "(x)))"}
		cases = append(cases, exactCase{isNaN, func([]uint64) (uint64, bool) { return 1, true }})
		checkExact(t, []number{n, n}, tuples(values, values), cases)
	}
}

func choiceCases(n number) []exactCase {
	var cases []exactCase
	define := func(result number, text string, want func(row []uint64) uint64) {
		text = strings.NewReplacer("T", n.name, "U", n.unsigned().name).Replace(text)
		cases = append(cases, exactCase{
			expression{result, text}, func(row []uint64) (uint64, bool) { return want(row), true },
		})
	}
	top := func(x uint64) uint64 { return x >> (n.bits - 1) }
	define(n, "bitselect(x, y, z)", func(r []uint64) uint64 { return r[0]&^r[2] | r[1]&r[2] })
	define(n, "select(x, y, as_U(z))", func(r []uint64) uint64 { return r[truth(r[2] != 0)] })
	define(n, "select((T3)(x), (T3)(y), (U3)(0, 0, as_U(z))).z", func(r []uint64) uint64 { return r[top(r[2])] })
	const eight = "(T8)(x, y, z, z, y, y, x, z)"
	order := []int{0, 1, 2, 2, 1, 1, 0, 2}
	define(n, "shuffle("+eight+", (U2)(0, as_U(z))).y", func(r []uint64) uint64 { return r[order[r[2]%8]] })
	define(n, "shuffle2("+eight+".lo, "+eight+".hi, (U16)(as_U(z))).sd",
		func(r []uint64) uint64 { return r[order[r[2]%8]] })
	if n.signed && n.fraction == 0 {
		define(intType, "any(x)", func(r []uint64) uint64 { return top(r[0]) })
		define(intType, "any((T3)(x, y, z))", func(r []uint64) uint64 { return top(r[0] | r[1] | r[2]) })
		define(intType, "all((T16)((T8)(x), (T4)(y), y, y, y, z))",
			func(r []uint64) uint64 { return top(r[0] & r[1] & r[2]) })
	}
	return cases
}

func TestSelectionsAndShuffles(t *testing.T) {
	for _, n := range slices.Concat(integers, reals) {
		checkExact(t, []number{n, n, n}, integerRows(n.unsigned(), 3), choiceCases(n))
	}
}

// The specification bounds these by absolute error. On small whole numbers every step is exact.
func TestProductsAndBlends(t *testing.T) {
	for _, n := range reals {
		values := []uint64{n.encode(-3), n.encode(1), n.encode(2), n.encode(5)}
		var cases []exactCase
		for text, want := range map[string]func(x, y, z float64) float64{
			"dot(x, y)": func(x, y, _ float64) float64 { return x * y },
			"dot((T4)(x, y, z, 2), (T4)(y, z, 7, x))":     func(x, y, z float64) float64 { return x*y + y*z + 7*z + 2*x },
			"cross((T3)(x, y, z), (T3)(2, 3, 7)).x":       func(_, y, z float64) float64 { return 7*y - 3*z },
			"cross((T3)(x, y, z), (T3)(2, 3, 7)).y":       func(x, _, z float64) float64 { return 2*z - 7*x },
			"cross((T4)(x, y, z, 1), (T4)(2, 3, 7, 1)).z": func(x, y, _ float64) float64 { return 3*x - 2*y },
			"cross((T4)(x, y, z, 1), (T4)(2, 3, 7, 1)).w": func(_, _, _ float64) float64 { return 0 },
			"mad(x, y, z)":                   func(x, y, z float64) float64 { return x*y + z },
			"mix((T2)(x), (T2)(y), z / 4).y": func(x, y, z float64) float64 { return x + (y-x)*z/4 },
			"smoothstep((T)0, (T)4, (T2)(x)).y": func(x, _, _ float64) float64 {
				s := min(max(x/4, 0), 1)
				return s * s * (3 - 2*s)
			},
			"(T)fast_distance((float2)(3 * x, 0), (float2)(0, 4 * x))": func(x, _, _ float64) float64 { return 5 * math.Abs(x) },
		} {
			cases = append(cases,
				exactCase{expression{n, strings.ReplaceAll(text, "T", n.name)}, func(row []uint64) (uint64, bool) {
					return n.encode(want(n.decode(row[0]), n.decode(row[1]), n.decode(row[2]))), true
				}})
		}
		checkExact(t, []number{n, n, n}, tuples(values, values, values), cases)
	}
}
