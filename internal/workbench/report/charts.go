package report

// This file lays out the roofline and the heat map.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/workbench/profile"
	"github.com/kiln/kiln/internal/workbench/tune"
)

// The edges of the roofline's grid within its view box.
const roofLeft, roofRight, roofTop, roofBottom = 52, 424, 14, 226

type tick struct {
	At    float64
	Label string
}

type roofline struct {
	Roof           string // its points
	X, Y           float64
	XTicks, YTicks []tick
	Unit, Caption  string
}

// logAxis covers some values with whole powers of ten.
func logAxis(from, to float64, values ...float64) (place func(float64) float64, least, most float64, ticks []tick) {
	low, high := math.Floor(math.Log10(slices.Min(values)/2)), math.Ceil(math.Log10(slices.Max(values)*2))
	place = func(x float64) float64 { return math.Round(from + (to-from)*(math.Log10(x)-low)/(high-low)) }
	for power := low; power <= high; power += math.Ceil((high - low) / 7) {
		ticks = append(ticks, tick{place(math.Pow(10, power)), profile.Round(math.Pow(10, power))})
	}
	return place, math.Pow(10, low), math.Pow(10, high), ticks
}

func newRoofline(p *profile.Profile) *roofline {
	if p == nil {
		return nil
	}
	amount, peak, unit := p.Arithmetic()
	if amount == 0 || p.Traffic == 0 {
		return nil
	}
	intensity, ridge := amount/p.Traffic, peak/p.Limits.Bytes
	x, least, most, xTicks := logAxis(roofLeft, roofRight, intensity, ridge/2, ridge)
	y, _, _, yTicks := logAxis(roofBottom, roofTop, p.Rate(amount), peak, least*p.Limits.Bytes*2)
	bound := "arithmetic"
	if intensity < ridge {
		bound = "memory"
	}
	return &roofline{
		Roof: fmt.Sprint(x(least), y(least*p.Limits.Bytes), x(ridge), y(peak), x(most), y(peak)),
		X:    x(intensity), Y: y(p.Rate(amount)), XTicks: xTicks, YTicks: yTicks, Unit: unit,
		Caption: fmt.Sprintf("At %s operations a byte, the limit is %s. The roof is measured: %s GB/s and %s %s.",
			profile.Round(intensity), bound, profile.Round(p.Limits.Bytes), profile.Round(peak), unit),
	}
}

type heatMap struct {
	Columns []uint64
	Rows    []heatRow
}

type heatRow struct {
	Label string
	Cells []heatCell
}

type heatCell struct {
	*tune.Variant
	Ratio  float64 // of its time to the best
	Hue    int
	IsBest bool
}

// newHeatMap has a column for each local x, and a row for each combination of the rest.
func newHeatMap(result *tune.Result) *heatMap {
	if result == nil {
		return nil
	}
	all, m := slices.Concat(result.Timed, result.Refused), &heatMap{}
	slices.SortFunc(all, func(a, b *tune.Variant) int {
		byValue := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
		return cmp.Or(slices.CompareFunc(a.Defines, b.Defines, byValue), cmp.Compare(a.Local[2], b.Local[2]),
			cmp.Compare(a.Local[1], b.Local[1]))
	})
	best := math.Inf(1)
	for _, v := range result.Timed {
		best = min(best, float64(v.First.Median))
	}
	var varies [3]bool
	for _, v := range all {
		m.Columns = append(m.Columns, v.Local[0])
		varies[1], varies[2] = varies[1] || v.Local[1] > 1, varies[2] || v.Local[2] > 1
	}
	slices.Sort(m.Columns)
	m.Columns = slices.Compact(m.Columns)
	for _, v := range all {
		words := slices.Clone(v.Defines)
		for d, name := range [...]string{1: "y", 2: "z"} {
			if varies[d] {
				words = append(words, fmt.Sprintf("%s %d", name, v.Local[d]))
			}
		}
		if label := strings.Join(words, ", "); len(m.Rows) == 0 || m.Rows[len(m.Rows)-1].Label != label {
			m.Rows = append(m.Rows, heatRow{label, make([]heatCell, len(m.Columns))})
		}
		cell := heatCell{Variant: v}
		if v.Refusal == "" {
			// Green is the best, and red three times as slow, so that mere noise keeps one colour.
			cell.Ratio, cell.IsBest = float64(v.First.Median)/best, float64(v.First.Median) == best
			cell.Hue = int(150 * (1 - min(math.Log(cell.Ratio)/math.Log(3), 1)))
		}
		m.Rows[len(m.Rows)-1].Cells[slices.Index(m.Columns, v.Local[0])] = cell
	}
	return m
}
