// Package directives has ordinary loops with directives. The script "compare" times their serial build against their
// accelerated one.
package directives

import (
	"math"
	"strings"
)

// Stencil is a sweep of the five-point Jacobi stencil over a flat grid.
func Stencil(to, from []float32, w, h int) {
	//acc:parallel loop collapse(2)
	for y := 1; y < h-1; y++ {
		for x := 1; x < w-1; x++ {
			i := y*w + x
			to[i] = 0.25 * (from[i-1] + from[i+1] + from[i-w] + from[i+w])
		}
	}
}

// StencilRows is that sweep over a slice of rows. It returns the largest change.
func StencilRows(to, from [][]float32) (change float32) {
	h, w := len(from), len(from[0])
	//acc:parallel loop collapse(2) reduction(max:change)
	for y := 1; y < h-1; y++ {
		for x := 1; x < w-1; x++ {
			to[y][x] = 0.25 * (from[y][x-1] + from[y][x+1] + from[y-1][x] + from[y+1][x])
			d := to[y][x] - from[y][x]
			change = max(change, d, -d)
		}
	}
	return change
}

// Body is a point with a mass.
type Body struct{ X, Y, Z, Mass float32 }

// System is bodies that attract each other.
type System struct {
	Bodies    []Body
	Pull      [][3]float32
	Softening float32
}

// Attract sets the acceleration of each body.
func (s *System) Attract() {
	//acc:parallel loop
	for i, own := range s.Bodies {
		var ax, ay, az float32
		for _, other := range s.Bodies {
			dx, dy, dz := other.X-own.X, other.Y-own.Y, other.Z-own.Z
			squared := dx*dx + dy*dy + dz*dz + s.Softening
			pull := other.Mass / (squared * float32(math.Sqrt(float64(squared))))
			ax, ay, az = ax+dx*pull, ay+dy*pull, az+dz*pull
		}
		s.Pull[i] = [3]float32{ax, ay, az}
	}
}

// normal is the standard normal distribution's cumulative function.
func normal(x float64) float64 { return 0.5 * math.Erfc(-x/math.Sqrt2) }

// Price gives the Black-Scholes prices of European calls.
func Price(calls, spots, strikes, years []float64, rate, volatility float64) {
	//acc:parallel loop
	for i := range calls {
		spread := volatility * math.Sqrt(years[i])
		d := (math.Log(spots[i]/strikes[i]) + (rate+volatility*volatility/2)*years[i]) / spread
		calls[i] = spots[i]*normal(d) - strikes[i]*math.Exp(-rate*years[i])*normal(d-spread)
	}
}

// Dot is the dot product of two vectors.
func Dot(a, b []float32) (sum float32) {
	//acc:parallel loop reduction(+:sum)
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// Multiply sets y to the product of a matrix and x.
func Multiply(y []float32, matrix [][]float32, x []float32) {
	//acc:parallel loop
	for i, row := range matrix {
		var sum float32
		//acc:loop vector reduction(+:sum)
		for j, v := range row {
			sum += v * x[j]
		}
		y[i] = sum
	}
}

// Histogram counts each value.
func Histogram(pixels []uint8) (counts [256]int) {
	//acc:parallel loop reduction(+:counts)
	for _, v := range pixels {
		counts[v]++
	}
	return counts
}

// SumByKey adds each value to the sum that its key names.
func SumByKey(sums []float64, keys []uint8, values []float64) {
	//acc:parallel loop reduction(+:sums)
	for i, key := range keys {
		sums[key] += values[i]
	}
}

// CountPrefixed counts the names that start with a prefix.
func CountPrefixed(names []string, prefix string) (count int) {
	//acc:parallel loop reduction(+:count)
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			count++
		}
	}
	return count
}
