package report

import (
	"fmt"
	"math"
	"strings"
)

// A plot's view box, and the most channels that it shows.
const plotWidth, plotHeight, maxCurves = 256, 160, 4

// plot shows the numbers of a flat buffer against their indices.
type plot struct {
	Curves    []string // the points of each channel
	NotFinite []int    // the columns that have such a number
}

// newPlot takes each curve through the least and the most of every column, so that shrinking hides no peak.
func newPlot(numbers field, count, channels int, least, most float64) *plot {
	p, columns := &plot{}, min(count, plotWidth)
	for channel := range channels {
		var points strings.Builder
		for column := range columns {
			x, low, high, isMarked := column*plotWidth/(columns-1), math.Inf(1), math.Inf(-1), false
			for i, end := part(column, columns, count); i < end; i++ {
				if value := numbers(i, channel); isFinite(value) {
					low, high = min(low, value), max(high, value)
				} else if !isMarked {
					p.NotFinite, isMarked = append(p.NotFinite, x), true
				}
			}
			if low <= high {
				fmt.Fprintf(&points, "%d,%.0f %d,%.0f ", x, plotHeight*(1-share(low, least, most)), x,
					plotHeight*(1-share(high, least, most)))
			}
		}
		p.Curves = append(p.Curves, points.String())
	}
	return p
}
