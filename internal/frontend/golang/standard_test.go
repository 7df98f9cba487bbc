package golang_test

import (
	"image"
	"image/color/palette"
	"math"
	"math/cmplx"
	"runtime"
	"testing"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/internal/lists"
)

func noise(planes ...[]uint8) {
	for i, plane := range planes {
		for j := range plane {
			plane[j] = uint8(scramble(1000*i + j))
		}
	}
}

func TestImagesAgreeWithGo(t *testing.T) {
	bounds := image.Rect(-7, -5, 6, 7)
	k := photos{Clear: image.NewNYCbCrA(bounds, image.YCbCrSubsampleRatio420)}
	k.Paletted = image.NewPaletted(bounds, palette.Plan9)
	noise(k.Clear.Y, k.Clear.Cb, k.Clear.Cr, k.Clear.A, k.Paletted.Pix)
	for ratio := range k.Opaque {
		m := image.NewYCbCr(bounds, image.YCbCrSubsampleRatio(ratio))
		noise(m.Y, m.Cb, m.Cr)
		k.Opaque[ratio] = m.SubImage(bounds.Inset(ratio % 2)).(*image.YCbCr)
	}
	agree(t, "photos", k, equal)
	agree(t, "painting", painting{}, equal)
	agree(t, "geometry", geometry{}, equal)
	agree(t, "colors", colors{}, equal)
	agree(t, "conversions", conversions{Step: 211}, equal)
}

func TestStandardLibraryAgreesWithGo(t *testing.T) {
	words := []string{"", "a", "ab", "abab,b", "ba", ",", " a\tb\u2003c \n", "é", "É", "ſK", "Sk", "a\nb\n\nc", "\xff",
		"aé\xe2\x82", "\uFFFDa", "aaa"}
	agree(t, "strings", textual{words}, equal)
	asBytes := func(s string) []byte { return []byte(s) }
	agree(t, "bytes", bytewise{lists.Map(words, asBytes)}, equal)
	numbers := []string{"+12x", "-0_1", "9223372036854775807", "92233720368547758080x", "-9223372036854775808",
		"-9223372036854775809", "184467440737095516160x", "18446744073709551615x"}
	agree(t, "parsing", parsing{lists.Map(numbers, asBytes)}, equal)
	agree(t, "ordering", ordering{}, equal)
	agree(t, "runes", runes{Step: 97}, equal)
	agree(t, "binary", encodings{}, equal)
	agree(t, "slices", searching{}, equal)
	agree(t, "atomic", atomics{}, equal)
	if runtime.GOARCH == "amd64" { // elsewhere the Go compiler fuses products
		agree(t, "rand", random{}, equal)
		agree(t, "cmplx", exactComplex{}, equal)
	}
}

// TestEveryRuneAndColor leaves out the interpreter, which is too slow for it.
func TestEveryRuneAndColor(t *testing.T) {
	all := devices
	defer func() { devices = all }()
	devices = devices[:1]
	if devices[0] == "interp" || testing.Short() {
		t.Skip("it takes too long")
	}
	agree(t, "runes", runes{Step: 1}, equal)
	agree(t, "conversions", conversions{Step: 1}, equal)
}

func TestComplexFunctionsAreCloseToGo(t *testing.T) {
	kiln.Register[roughComplex](cases)
	k := roughComplex{}
	for i := range 2 * inputs {
		// Go's own functions lose their accuracy far from 1.
		isExtreme := func(x float64) bool { x = math.Abs(x); return x > 100 && x < math.Inf(1) || x > 0 && x < 1e-9 }
		if z := anyComplex(i); !isExtreme(real(z)) && !isExtreme(imag(z)) {
			k.In, k.Out = append(k.In, z), append(k.Out, [18]complex128{})
		}
	}
	q, err := kiln.NewQueue()
	if err == nil {
		err = q.Run(t.Context(), kiln.Range1(len(k.In)), k)
	}
	if err != nil {
		t.Fatal(err)
	}
	for i, z := range k.In {
		for j, want := range k.all(z) {
			isClose := func(got, part float64) bool {
				return got == part || got != got && part != part || math.Abs(got-part) < 1e-12*min(1+cmplx.Abs(want), 1e6)
			}
			got := k.Out[i][j]
			// Beside a NaN a sign means nothing, and Go's Cot has no limit at infinity.
			if math.IsNaN(real(want)) || math.IsNaN(imag(want)) {
				if j == 8 && cmplx.IsInf(z) {
					continue
				}
				got, want = complex(math.Abs(real(got)), math.Abs(imag(got))), complex(math.Abs(real(want)), math.Abs(imag(want)))
			}
			if !isClose(real(got), real(want)) || !isClose(imag(got), imag(want)) {
				t.Errorf("function %d of %v: got %v, want %v", j, z, got, want)
			}
		}
	}
}
