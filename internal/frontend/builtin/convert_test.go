package builtin_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// roundRatio rounds to an integer in the mode that a conversion's suffix names.
func roundRatio(x *big.Rat, mode string) *big.Int {
	floor, rest := new(big.Int).DivMod(x.Num(), x.Denom(), new(big.Int))
	past := rest.Lsh(rest, 1).Cmp(x.Denom())
	up := mode == "_rtp" || mode == "_rtz" && x.Sign() < 0 ||
		mode == "_rte" && (past > 0 || past == 0 && floor.Bit(0) == 1)
	if up && !x.IsInt() {
		floor.Add(floor, big.NewInt(1))
	}
	return floor
}

// ratioOf gives a value exactly, or nil with the infinity or NaN, and in any case the nearest float64.
func ratioOf(n number, bits uint64) (*big.Rat, float64) {
	if n.fraction != 0 {
		return new(big.Rat).SetFloat64(n.decode(bits)), n.decode(bits)
	}
	exact := new(big.Rat).SetInt(n.value(bits))
	x, _ := exact.Float64()
	return exact, x
}

func toInteger(to, from number, bits uint64, saturate bool, mode string) (result uint64, defined bool) {
	exact, x := ratioOf(from, bits)
	if math.IsNaN(x) {
		return 0, saturate
	}
	if exact == nil {
		exact = new(big.Rat).SetFloat64(math.Copysign(1e30, x))
	}
	whole := roundRatio(exact, mode)
	if saturate {
		return to.saturate(whole), true
	}
	return wrap(whole), from.fraction == 0 || to.value(wrap(whole)&to.ones()).Cmp(whole) == 0
}

func toReal(to, from number, bits uint64, mode string) uint64 {
	exact, x := ratioOf(from, bits)
	if exact == nil || x == 0 {
		return to.encode(x)
	}
	inner := x
	if from.fraction == 0 { // x may have been rounded up to the next power of two
		inner = math.Ldexp(1, exact.Num().BitLen()-1)
	}
	unit := to.ulp(inner)
	steps, _ := roundRatio(exact.Quo(exact, new(big.Rat).SetFloat64(unit)), mode).Float64()
	r := to.round(math.Copysign(steps*unit, x))
	if inward := mode == "_rtz" || mode == "_rtp" && x < 0 || mode == "_rtn" && x > 0; inward && math.IsInf(r, 0) {
		return to.encode(r) - 1
	}
	return to.encode(r)
}

// conversionRows returns values at and beside the limits and the ties of every type, and random ones.
func conversionRows(n number) [][]uint64 {
	var centres []uint64
	for _, e := range []int{-150, -149, -126, -25, -24, -14, -1, 0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64, 128} {
		for _, x := range []float64{1, 1.5, 1 + 0x1p-11, 2 - 0x1p-11, 1 + 0x1p-24} {
			x = math.Ldexp(x, e)
			if n.fraction != 0 {
				centres = append(centres, n.encode(x), n.encode(-x))
			} else if x < 0x1p64 {
				centres = append(centres, uint64(x), -uint64(x))
			}
		}
	}
	var values []uint64
	for _, c := range append(centres, 0, n.encode(math.Inf(1)), n.ones()/2+1) {
		values = append(values, (c-1)&n.ones(), c&n.ones(), (c+1)&n.ones())
	}
	r := rand.New(rand.NewPCG(*seed, 2))
	for range *samples / 50 {
		values = append(values, r.Uint64()&n.ones())
	}
	slices.Sort(values)
	return tuples(slices.Compact(values))
}

func conversionCases(to, from number) []exactCase {
	var cases []exactCase
	for _, suffix := range []string{"", "_rte", "_rtz", "_rtp", "_rtn"} {
		mode := suffix
		if to.fraction != 0 {
			if mode == "" {
				mode = "_rte"
			}
			cases = append(cases, exactCase{
				expression{to, "convert_" + to.name + suffix + "(x)"},
				func(row []uint64) (uint64, bool) { return toReal(to, from, row[0], mode), true },
			})
			continue
		}
		if mode == "" {
			mode = "_rtz"
		}
		for _, sat := range []string{"", "_sat"} {
			cases = append(cases, exactCase{
				expression{to, "convert_" + to.name + sat + suffix + "(x)"},
				func(row []uint64) (uint64, bool) { return toInteger(to, from, row[0], sat != "", mode) },
			})
		}
	}
	return cases
}

func TestConversions(t *testing.T) {
	numbers := slices.Concat(integers, reals)
	for _, from := range numbers {
		var cases []exactCase
		for _, to := range numbers {
			cases = append(cases, conversionCases(to, from)...)
		}
		checkExact(t, []number{from}, conversionRows(from), cases)
	}
}

func TestHalfStoresRoundAndLoadsAreExact(t *testing.T) {
	for _, from := range []number{float, double} {
		var cases []exactCase
		for _, mode := range []string{"_rte", "_rtz", "_rtp", "_rtn"} {
			for _, trip := range []string{
				"vstore_half%[1]s(x, 5, p); vload_half(5, p)",
				"vstore_half3%[1]s((%[2]s3)(0, 0, x), 1, p); vload_half2(2, p).y",
				"vstorea_half3%[1]s((%[2]s3)(0, x, 0), 1, p); vload_half3(1, p).z",
				"vstorea_half4%[1]s((%[2]s4)(0, 0, x, 0), 1, p); vloada_half3(1, p).z",
			} {
				text := "{ ushort8 room = 0; half *p = (half*)&room; " + fmt.Sprintf(trip, mode, from.name) + "; }"
				cases = append(cases, exactCase{expression{float, text}, func(row []uint64) (uint64, bool) {
					return float.encode(half.decode(toReal(half, from, row[0], mode))), true
				}})
			}
		}
		checkExact(t, []number{from}, conversionRows(from), cases)
	}
}
