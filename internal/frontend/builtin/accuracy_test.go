package builtin_test

// This file measures each maths function's error over its edge cases and a seeded sample.

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	samples = flag.Int("samples", 1000, "random arguments for each function of float; double gets an eighth as many")
	seed    = flag.Uint64("seed", 1, "seed of the random arguments")
)

// edges returns the values at which functions change their behaviour, most important first.
func edges(n number) []float64 {
	least, normal := n.ulp(0), math.Ldexp(1, 1-n.bias())
	greatest, whole := n.decode(n.encode(math.Inf(1))-1), math.Ldexp(1, n.fraction)
	values := []float64{math.NaN()}
	for _, x := range []float64{
		0, math.Inf(1), 1, least, greatest, 0.5, 2, 3, normal, 1.5, 2.5, 1 - n.ulp(0.5), 1 + n.ulp(1), whole + 1, 2 * whole,
		normal - least, 0.5 - n.ulp(0.25), whole - 0.5, 0.25, 4, 8, 10, 23, 24, 24.5, 1000, 0x1p17, 0x1p30, 0x1p31, 0x1p60,
		math.Pi / 4, math.Pi / 2, math.Pi, 3 * math.Pi / 2, 100 * math.Pi,
		88.72, 89.4, 103.9, 127.99, 128, 149, 171.6, 177.5, 709.78, 710.4, 745.1, 1023.99, 1024, 1074,
		0x1.f37c8ap95, 0x1.6ac5b262ca1ffp849, // the float and the double nearest to a multiple of pi/2
	} {
		values = append(values, n.round(x), -n.round(x))
	}
	return values
}

func edgeRows(f function, n number) [][]float64 {
	var sets [][]float64
	for _, kind := range f.args {
		set := edges(n)
		if len(f.args) > 1 {
			set = set[:[]int{2: 31, 3: 11, 4: 6}[len(f.args)]]
		}
		if kind == 'i' {
			set = []float64{
				0, 1, -1, 2, -2, 3, -3, 127, 128, -127, -150, 1024, -1023, -1075, 2098, 1<<24 + 1, math.MaxInt32, math.MinInt32,
			}
		}
		sets = append(sets, set)
	}
	return tuples(sets...)
}

// randomValue draws from one of the function's spans, from near zero, or from all the type's values.
func randomValue(r *rand.Rand, f function, n number, kind int) float64 {
	switch {
	case kind < len(f.spans):
		s := f.spans[kind]
		return n.round(s.low + (s.high-s.low)*r.Float64())
	case kind == len(f.spans):
		return n.round(math.Ldexp(2*r.Float64()-1, 4-r.IntN(20)))
	}
	return n.decode(r.Uint64())
}

func randomRow(r *rand.Rand, f function, n number) []float64 {
	row := make([]float64, len(f.args))
	kind := r.IntN(len(f.spans) + 2)
	for i := range row {
		row[i] = randomValue(r, f, n, kind)
		if f.args[i] == 'i' {
			row[i] = float64(int32(r.Uint32()) >> r.IntN(32))
		}
		if r.IntN(3) == 0 {
			kind = r.IntN(len(f.spans) + 2)
		}
	}
	switch {
	case r.IntN(2) == 0: // as drawn
	case strings.Contains(f.call, "pow"): // a result anywhere in the range, where the error is greatest
		if y := (2*r.Float64() - 1) * float64(n.bias()) / math.Log2(math.Abs(row[0])); f.args[1] == 'r' {
			row[1] = n.round(y)
		} else if math.Abs(y) < math.MaxInt32 {
			row[1] = math.Round(y)
		}
	case slices.Contains([]string{"sin(x)", "cos(x)", "tan(x)"}, f.call) && r.IntN(2) == 0: // next to a zero or a pole
		row[0] = n.round(math.Round(row[0]) * (math.Pi / 2))
	}
	return row
}

func argumentRows(f function, n number) [][]float64 {
	rows := edgeRows(f, n)
	count := *samples
	if n == half && f.args == "r" && count >= 1<<16 {
		for bits := range uint64(1 << 16) {
			rows = append(rows, []float64{half.decode(bits)})
		}
		return rows
	}
	if n != float {
		count /= 8
	}
	r := rand.New(rand.NewPCG(*seed, 0))
	for range count {
		rows = append(rows, randomRow(r, f, n))
	}
	if f.limit == 0 {
		return rows
	}
	return slices.DeleteFunc(rows, func(row []float64) bool {
		return slices.ContainsFunc(row, func(x float64) bool {
			return !(math.Abs(x) <= f.limit && math.Abs(x) >= 0.001/f.limit)
		})
	})
}

// target is what a function should give: the sum of high and low.
type target struct {
	high, low  float64 // low is in units of the last place
	prescribed bool    // only the nearest value will do
}

func isEdge(x float64) bool { return x == 0 || math.IsNaN(x) || math.IsInf(x, 0) }

func targetOf(f function, n number, row []float64) target {
	plain := f.plain(row)
	atEdge := slices.ContainsFunc(row, isEdge)
	// Besides poles and exact zeros, the specification prescribes the simple results at zero, one and infinity.
	simple := (atEdge || math.Abs(row[0]) == 1) &&
		(isEdge(plain) || slices.Contains([]float64{0.25, 0.5, 0.75, 1}, math.Abs(plain)))
	if f.ulps.of(n) == 0 || math.IsNaN(plain) || isPole(f, row, plain) || simple && isPrescribed(f, row) {
		return target{high: plain, prescribed: true}
	}
	if n != double || f.exact == nil || atEdge {
		return target{high: plain}
	}
	exact := f.exact(row)
	high := near(exact)
	if math.IsInf(high, 0) {
		return target{high: high}
	}
	return target{high: high, low: near(quo(sub(exact, num(high)), num(n.ulp(high))))}
}

// isPole reports a zero or an infinity at a multiple of a half, of the functions that have them there.
func isPole(f function, row []float64, plain float64) bool {
	periodic := strings.Contains(f.call, "pi(x)") && f.call[0] != 'a' ||
		strings.Contains(f.call, "gamma") && row[0] <= 0 && sinpi(row[0]) == 0
	return periodic && isEdge(plain) && math.Mod(row[0], 0.5) == 0
}

// isPrescribed rules out results that only happen to be simple.
func isPrescribed(f function, row []float64) bool {
	if f.limit != 0 || strings.Contains(f.call, "rsqrt") && row[0] == 1 || f.call == "exp2(x)" && row[0] == -1 {
		return false
	}
	vector := strings.Contains(f.call, "(T")
	return !vector && (slices.ContainsFunc(row, isEdge) || row[0] == 1)
}

// errorOf measures got in units of the last place.
func errorOf(f function, n number, got float64, want target) float64 {
	nearest := want.high
	if !f.integer {
		nearest = n.round(want.high)
	}
	sameSign := math.Signbit(got) == math.Signbit(nearest) || f.eitherZero && got == 0 || f.integer
	switch {
	case math.IsNaN(got) && math.IsNaN(nearest), got == nearest && sameSign && (want.prescribed || math.IsInf(got, 0)):
		return 0
	case want.prescribed || math.IsNaN(got) || math.IsInf(want.high, 0):
		return math.Inf(1)
	}
	unit := n.ulp(max(math.Abs(want.high), f.absolute))
	steps := got / unit
	if math.IsInf(got, 0) { // one step past the greatest number
		steps = math.Copysign(math.Ldexp(1, n.bias())/unit*2, got)
	}
	return math.Abs(steps - want.high/unit - want.low*(n.ulp(want.high)/unit))
}

// worstError returns the greatest error on any device.
func worstError(t *testing.T, f function, n number) float64 {
	params, result := make([]number, len(f.args)), n
	for i, kind := range f.args {
		params[i] = n
		if kind == 'i' {
			params[i] = intType
		}
	}
	if f.integer {
		result = intType
	}
	rows := argumentRows(f, n)
	encoded, targets := make([][]uint64, len(rows)), make([]target, len(rows))
	for i, row := range rows {
		for k, x := range row {
			encoded[i] = append(encoded[i], params[k].encode(x))
		}
		targets[i] = targetOf(f, n, row)
	}
	worst, report := 0.0, ""
	call := expression{result, strings.ReplaceAll(f.call, "(T", "("+n.name)}
	evaluate(t, params, encoded, []expression{call}, func(device string, i, _ int, bits uint64) {
		if e := errorOf(f, n, result.decode(bits), targets[i]); !(e <= worst) {
			worst = e
			report = fmt.Sprintf("%s: %s at %v is %v, want %v", device, call.text, rows[i], result.decode(bits), targets[i].high)
		}
	})
	if !(worst <= f.ulps.of(n)) {
		t.Errorf("%s in %s: %.2f ulp, over the bound of %v", report, n.name, worst, f.ulps.of(n))
	}
	return worst
}

// TestAccuracy prints, when verbose, a row of the table in docs/reference/builtins.md for each function.
func TestAccuracy(t *testing.T) {
	for i, f := range functions(float) {
		t.Run(f.call, func(t *testing.T) {
			row := "| `" + f.call + "` |"
			for _, n := range []number{float, double, half} {
				if f := functions(n)[i]; f.ulps.of(n) == absent {
					row += " |"
				} else {
					row += fmt.Sprintf(" %.2f (%v) |", worstError(t, f, n), f.ulps.of(n))
				}
			}
			t.Log(row)
		})
	}
}

// Programs lean on these, though the specification's bounds would allow otherwise.
func TestResultsThatAreExact(t *testing.T) {
	for _, n := range []number{float, double} {
		var rows [][]uint64
		for k := range 11 {
			rows = append(rows, []uint64{n.encode(float64(k)), n.encode(math.Pow10(k)), n.encode(math.Ldexp(1, k))})
		}
		column := func(k int) func([]uint64) (uint64, bool) {
			return func(row []uint64) (uint64, bool) { return row[k], true }
		}
		checkExact(t, []number{n, n, n}, rows, []exactCase{
			{expression{n, "log10(y)"}, column(0)},
			{expression{n, "log2(z)"}, column(0)},
			{expression{n, "cbrt(x * x * x)"}, column(0)},
			{expression{n, "sqrt(pow(x, 2))"}, column(0)},
			{expression{n, "tgamma(x + 2) / tgamma(x + 1) - 1"}, column(0)},
			{expression{n, "exp2(x)"}, column(2)},
			{expression{n, "pow(2, x)"}, column(2)},
		})
	}
}

// A sine beyond one would make asin and sqrt(1 - s*s) give NaN.
func TestSineStaysWithinOne(t *testing.T) {
	var rows [][]uint64
	for step := range uint64(8000) {
		rows = append(rows, []uint64{float.encode(math.Pi/2) - 4000 + step})
	}
	within := exactCase{
		expression{intType, "sin(x) <= 1 && cos(x - M_PI_2_F) <= 1"}, func([]uint64) (uint64, bool) { return 1, true },
	}
	checkExact(t, []number{float}, rows, []exactCase{within})
}
