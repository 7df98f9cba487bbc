package work

// In a kernel these are vector code. The ones that are not said to be exact are within OpenCL's error bounds, so
// their last bits may differ from what ordinary Go code gets.

import "math"

// Abs is the absolute value of x. It is exact.
func Abs(x float32) float32 { return float32(math.Abs(float64(x))) }

// Rsqrt is 1/Sqrt(x), within 2 ulp, and faster.
func Rsqrt(x float32) float32 { return float32(1 / math.Sqrt(float64(x))) }

// FMA is x*y + z, rounded once. It is exact. Kernels fuse nothing else.
func FMA(x, y, z float32) float32 {
	product, term := float64(float64(x)*float64(y)), float64(z)
	sum := product + term
	// Rounding an inexact sum to an odd last bit keeps the second rounding from going the wrong way.
	fromTerm := sum - product
	if lost := (product - (sum - fromTerm)) + (term - fromTerm); (lost < 0 || lost > 0) && math.Float64bits(sum)&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}

// Pow is x to the power y, within 16 ulp.
func Pow(x, y float32) float32 { return float32(math.Pow(float64(x), float64(y))) }

// Atan2 is the angle of the point (x, y), in radians, within 6 ulp.
func Atan2(y, x float32) float32 { return float32(math.Atan2(float64(y), float64(x))) }

// Sqrt is the square root of x. It is exact.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Floor is the greatest integer that is not above x. It is exact.
func Floor(x float32) float32 { return float32(math.Floor(float64(x))) }

// Ceil is the least integer that is not below x. It is exact.
func Ceil(x float32) float32 { return float32(math.Ceil(float64(x))) }

// Round is the nearest integer, with halves going away from zero. It is exact.
func Round(x float32) float32 { return float32(math.Round(float64(x))) }

// Exp is e to the power x, within 3 ulp.
func Exp(x float32) float32 { return float32(math.Exp(float64(x))) }

// Log is the natural logarithm of x, within 3 ulp.
func Log(x float32) float32 { return float32(math.Log(float64(x))) }

// Sin is the sine of x radians, within 4 ulp.
func Sin(x float32) float32 { return float32(math.Sin(float64(x))) }

// Cos is the cosine of x radians, within 4 ulp.
func Cos(x float32) float32 { return float32(math.Cos(float64(x))) }

// Tan is the tangent of x radians, within 5 ulp.
func Tan(x float32) float32 { return float32(math.Tan(float64(x))) }

// Asin is the arcsine of x, in radians, within 4 ulp.
func Asin(x float32) float32 { return float32(math.Asin(float64(x))) }

// Acos is the arccosine of x, in radians, within 4 ulp.
func Acos(x float32) float32 { return float32(math.Acos(float64(x))) }

// Tanh is the hyperbolic tangent of x, within 5 ulp.
func Tanh(x float32) float32 { return float32(math.Tanh(float64(x))) }
