package tests

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// withoutFindings gives test a way to launch a correct kernel over count work-items, on each device in turn.
func withoutFindings(t *testing.T, text string, test func(t *testing.T, run func(count int, args ...launch.Arg))) {
	onEveryDevice(t, text, check.Safe, func(t *testing.T, run func(*launch.Launch) []check.Finding) {
		test(t, func(count int, args ...launch.Arg) {
			l := &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{uint64(count), 1, 1}}, Args: args}
			if findings := run(l); findings != nil {
				t.Fatal(findings)
			}
		})
	})
}

func floatArg(t *testing.T, values []float32) launch.Arg {
	bytes, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		t.Fatal(err)
	}
	return launch.Arg{Bytes: bytes}
}

// sampleAxis gives the weight of each index along a side, by the specification's formulas. -1 is the border.
func sampleAxis(s float64, side int, sampler uint32) map[int]float64 {
	mode := sampler & ir.SamplerAddressMask
	switch mode {
	case ir.SamplerRepeat:
		s -= math.Floor(s)
	case ir.SamplerMirroredRepeat:
		s = math.Abs(s - 2*math.RoundToEven(s/2))
	}
	if sampler&ir.SamplerNormalized != 0 {
		s *= float64(side)
	}
	weights := map[int]float64{}
	add := func(i int, weight float64) {
		switch {
		case mode == ir.SamplerRepeat:
			i = (i + side) % side
		case mode != ir.SamplerClamp:
			i = min(max(i, 0), side-1)
		case i < 0 || i >= side:
			i = -1
		}
		weights[i] += weight
	}
	if first := math.Floor(s - 0.5); sampler&ir.SamplerLinear != 0 {
		add(int(first), 1-(s-0.5-first))
		add(int(first)+1, s-0.5-first)
	} else {
		add(int(math.Floor(s)), 1)
	}
	return weights
}

func TestEverySamplerFollowsTheSpecification(t *testing.T) {
	const text = `kernel void k(image3d_t image, sampler_t sampler, global const float4 *at, global float *out) {
		out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]).x;
	}`
	const count, row, slice = 200, 6, 20 // both pitches have padding
	random, pixels, at := rand.New(rand.NewPCG(3, 4)), make([]float32, 2*slice), make([]float32, 4*count)
	for i := range pixels {
		pixels[i] = random.Float32()
	}
	for i := range at {
		at[i] = float32(random.IntN(80)-24) / 16
	}
	image := floatArg(t, pixels)
	image.Image = launch.Image{
		Kind: ir.Image3D, Order: launch.OrderR, Type: launch.TypeFloat, Width: 5, Height: 3, Depth: 2, Layers: 1,
		RowPitch: 4 * row, SlicePitch: 4 * slice,
	}
	reference := func(at []float32, sampler uint32) (sum float64) {
		for x, wx := range sampleAxis(float64(at[0]), 5, sampler) {
			for y, wy := range sampleAxis(float64(at[1]), 3, sampler) {
				for z, wz := range sampleAxis(float64(at[2]), 2, sampler) {
					if min(x, y, z) >= 0 {
						sum += wx * wy * wz * float64(pixels[z*slice+y*row+x])
					}
				}
			}
		}
		return sum
	}
	withoutFindings(t, text, func(t *testing.T, run func(int, ...launch.Arg)) {
		for _, addressing := range []uint32{2, 3, 4, 5, 7, 9} {
			for _, sampler := range []uint32{addressing | ir.SamplerNearest, addressing | ir.SamplerLinear} {
				out := make([]byte, 4*count)
				run(count, image, launch.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, sampler)}, floatArg(t, at),
					launch.Arg{Bytes: out})
				for i := range count {
					got, want := math.Float32frombits(binary.LittleEndian.Uint32(out[4*i:])), reference(at[4*i:], sampler)
					if !(math.Abs(float64(got)-want) < 1e-6) {
						t.Fatalf("sampler %#x at %v: got %v, want %v", sampler, at[4*i:4*i+3], got, want)
					}
				}
			}
		}
	})
}

func TestEveryFormatSurvivesReadingAndWriting(t *testing.T) {
	const count = 37
	for texel, suffix := range []string{"f", "i", "ui"} {
		text := strings.ReplaceAll(`kernel void k(read_only image1d_t from, write_only image1d_t to) {
			int x = get_global_id(0);
			write_image$(to, x, read_image$(from, x));
		}`, "$", suffix)
		withoutFindings(t, text, func(t *testing.T, run func(int, ...launch.Arg)) {
			random := rand.New(rand.NewPCG(5, 6))
			for _, format := range launch.Formats() {
				if format.Texel() != ir.Texel(texel) {
					continue
				}
				from, to := make([]byte, count*format.PixelBytes()), make([]byte, count*format.PixelBytes())
				for i := range from {
					from[i] = byte(random.Uint32()) | 1 // never the least value of a signed channel, which reads as its neighbour
					if (format.IsPacked() || format.Type >= launch.TypeHalfFloat) && (i+1)%format.ChannelBytes() == 0 {
						from[i] &= 0x3f // no unused bits, and no NaN
					}
				}
				image := launch.Image{Kind: ir.Image1D, Order: format.Order, Type: format.Type, Width: count, Height: 1, Depth: 1,
					Layers: 1}
				run(count, launch.Arg{Bytes: from, Image: image}, launch.Arg{Bytes: to, Image: image})
				if !slices.Equal(from, to) {
					t.Errorf("%s: % x became % x", format, from, to)
				}
			}
		})
	}
}
