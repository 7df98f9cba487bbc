// Package examples_test runs the commands in README.md, and checks what they write against plain Go.
package examples_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/kiln/kiln/internal/workbench" // so that a change to kiln drops the cached result
	"github.com/kiln/kiln/internal/workbench/array"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestExamples(t *testing.T) {
	folder := t.TempDir()
	kiln := filepath.Join(folder, "kiln.exe")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", kiln, "../cmd/kiln")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	must(t, os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(".")))
	t.Chdir(folder)

	page, err := os.ReadFile("examples/README.md")
	must(t, err)
	for _, block := range strings.Split(strings.ReplaceAll(string(page), "\r", ""), "```console\n$ kiln ")[1:] {
		block, _, _ = strings.Cut(block, "```")
		arguments, want, _ := strings.Cut(block, "\n")
		output, err := exec.Command(kiln, strings.Fields(arguments)...).CombinedOutput()
		if isClean := strings.Contains(want, " wrote "); isClean != (err == nil) || !isTranscript(string(output), want) {
			t.Errorf("kiln %s\ngave (%v)\n%swant\n%s", arguments, err, output, want)
		}
	}
	t.Run("blur", checkBlur)
	t.Run("edges", checkEdges)
	t.Run("heat", checkHeat)
	t.Run("blocks", checkBlocks)
	t.Run("landscape", checkLandscape)
}

// isTranscript compares line by line. A wanted line that begins with "..." gives only its end.
func isTranscript(got, want string) bool {
	return slices.EqualFunc(strings.Split(got, "\n"), strings.Split(want, "\n"), func(got, want string) bool {
		end, isPartial := strings.CutPrefix(want, "...")
		return got == want || isPartial && strings.HasSuffix(got, end)
	})
}

const width, height = 480, 320

func loadPicture(t *testing.T, path string) image.Image {
	t.Helper()
	file, err := os.ReadFile(path)
	must(t, err)
	picture, err := png.Decode(bytes.NewReader(file))
	if err == nil && picture.Bounds() != image.Rect(0, 0, width, height) {
		err = errors.New(path + " has the wrong size")
	}
	must(t, err)
	return picture
}

// colourAt gives the red, green and blue of the nearest pixel.
func colourAt(picture image.Image, x, y int) [3]int {
	c := picture.(image.RGBA64Image).RGBA64At(min(max(x, 0), width-1), min(max(y, 0), height-1))
	return [3]int{int(c.R >> 8), int(c.G >> 8), int(c.B >> 8)}
}

func checkBlur(t *testing.T) {
	src, dst := loadPicture(t, "examples/landscape.png"), loadPicture(t, "blurred.png")
	weights := []int{1, 10, 45, 120, 210, 252, 210, 120, 45, 10, 1}
	for i := range width * height {
		x, y := i%width, i/width
		var want [3]int
		for row, down := range weights {
			for column, across := range weights {
				for channel, level := range colourAt(src, x+column-5, y+row-5) {
					want[channel] += down * across * level
				}
			}
		}
		for channel, sum := range want {
			want[channel] = (sum + 1<<19) >> 20
		}
		if got := colourAt(dst, x, y); got != want {
			t.Fatalf("pixel (%d, %d) is %v, want %v", x, y, got, want)
		}
	}
}

func checkEdges(t *testing.T) {
	src, dst := loadPicture(t, "examples/landscape.png"), loadPicture(t, "edges.png")
	grey := func(x, y int) int {
		c := colourAt(src, x, y)
		return (19595*c[0] + 38470*c[1] + 7471*c[2] + 1<<15) >> 16
	}
	for i := range width * height {
		x, y, sum := i%width, i/width, 0
		if x > 0 && x < width-1 && y > 0 && y < height-1 {
			for n := range 9 {
				sum += grey(x+n%3-1, y+n/3-1) - grey(x, y)
			}
		}
		if got, want := dst.At(x, y), (color.Gray{Y: uint8(min(2*max(sum, -sum), 255))}); got != want {
			t.Fatalf("pixel (%d, %d) is %v, want %v", x, y, got, want)
		}
	}
}

func loadArray[T int32 | float32](t *testing.T, path string, shape ...int64) []T {
	t.Helper()
	a, err := array.LoadNPY(path)
	must(t, err)
	defer a.Free()
	if !slices.Equal(a.Shape, shape) {
		t.Fatalf("%s has shape %v, want %v", path, a.Shape, shape)
	}
	values := make([]T, len(a.Bytes)/4)
	_, err = binary.Decode(a.Bytes, binary.LittleEndian, values)
	must(t, err)
	return values
}

func checkHeat(t *testing.T) {
	const row, plane = 64, 64 * 48
	src, dst := loadArray[float32](t, "before.npy", 32, 48, 64), loadArray[float32](t, "after.npy", 32, 48, 64)
	if low, high := slices.Min(src), slices.Max(src); low < 0 || low > 0.01 || high < 0.99 || high >= 1 {
		t.Fatalf("the random cells run from %v to %v", low, high)
	}
	for i, got := range dst {
		var want float32
		if x, y, z := i%row, i%plane/row, i/plane; x%63 != 0 && y%47 != 0 && z%31 != 0 {
			want = src[i]/4 + (src[i-1]+src[i+1]+src[i-row]+src[i+row]+src[i-plane]+src[i+plane])/8
		}
		if !(math.Abs(float64(got-want)) < 1e-6) {
			t.Fatalf("cell %d is %v, want %v", i, got, want)
		}
	}
}

func checkBlocks(t *testing.T) {
	// The upper blocks end at 2,015 and 2,047, and the lower ones at 4,063 and 4,095.
	if got, want := loadArray[int32](t, "bits.npy", 2, 2), []int32{11, 11, 12, 12}; !slices.Equal(got, want) {
		t.Errorf("the depths are %v, want %v", got, want)
	}
}

// checkLandscape compares with landscape.png, which Intel's runtime painted. Rounding may move a few edges.
func checkLandscape(t *testing.T) {
	got, want, differing := loadPicture(t, "painted.png"), loadPicture(t, "examples/landscape.png"), 0
	for i := range width * height {
		if colourAt(got, i%width, i/width) != colourAt(want, i%width, i/width) {
			differing++
		}
	}
	if differing > width*height/1000 {
		t.Errorf("%d pixels differ", differing)
	}
}
