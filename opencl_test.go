package kiln_test

import (
	"errors"
	"image"
	"image/color"
	"maps"
	"testing"

	"github.com/kiln/kiln"
)

const openCLText = `
typedef struct { char tap_count; float3 tint; short taps[2]; } options;
kernel void mix(global const int *in, global float4 *out, local int *scratch, options o, uchar bias) {
    scratch[0] = in[0];
    out[0] = (float4)(o.tint * scratch[0], o.tap_count + o.taps[1] + bias + EXTRA);
}
kernel void brighten(read_only image2d_t from, write_only image2d_t to) {
    const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, 2 * read_imagef(from, edge, at + 1).xxxx);
}`

const addText = `kernel void add(global const int *from, global int *to) {
    to[get_global_id(0)] += from[get_global_id(0)];
}
kernel void cast(global const int *to) { *(global int *)to = 7; }`

type options struct {
	TapCount int8
	_        [15]byte
	Tint     [4]float32
	Taps     [2]int16
	_        [12]byte
}

func TestOpenCLArguments(t *testing.T) {
	program, out := must(kiln.BuildOpenCL("a.cl", openCLText, "-D EXTRA=1000")), must(kiln.NewBuffer[[4]float32](1))
	good := kiln.Args{"in": filled[int32](2).Reader(), "out": out.Writer(), "scratch": kiln.LocalBytes(4), "bias": 200,
		"o": options{TapCount: 3, Tint: [4]float32{1, 2, 3}, Taps: [2]int16{0, 40}}}
	succeed(t, must(kiln.NewQueue()).Submit(t.Context(), kiln.Range1(1), must(program.Kernel("mix", good))).Wait())
	equal(t, contents(t, out), [4]float32{2, 4, 6, 1243})

	type unpadded struct {
		TapCount int8
		Tint     [4]float32
		Taps     [2]int16
	}
	for _, test := range []struct {
		name  string
		value any
		want  string
	}{
		{"in", nil, "it is missing"},
		{"extra", 1, `no parameter "extra"`},
		{"in", new(int32), "it takes a slice or a buffer's"},
		{"in", []uint32{1}, "int is int32 in Go, not uint32"},
		{"in", []*int32{}, "*int32 is not made of numbers alone"},
		{"in", filled[uint32](1).Reader(), "int is int32 in Go, not uint32"},
		{"in", filled[int32](1).Writer(), "a Writer does not allow"},
		{"out", out.Reader(), "a Reader does not allow"},
		{"out", filled([3]float32{}).Writer(), "float4 is [4]float32 in Go"},
		{"scratch", 4, "kiln.LocalBytes"},
		{"bias", 256, "does not fit"},
		{"bias", 0.5, "does not fit"},
		{"bias", int32(1), "uchar is uint8 in Go"},
		{"o", unpadded{}, "field Tint is at byte 4 in Go and at 16 in OpenCL C: add _ [12]byte before it"},
		{"o", struct{ Count int8 }{}, "has the field Count where"},
		{"o", struct{ TapCount int8 }{}, "lacks the field tint"},
	} {
		args := maps.Clone(good)
		args[test.name] = test.value
		_, err := program.Kernel("mix", args)
		failWith(t, err, test.want, `"`+test.name+`"`)
	}
	_, err := program.Kernel("nix", nil)
	failWith(t, err, `["brighten" "mix"]`)
}

func TestOpenCLTakesSlices(t *testing.T) {
	program := must(kiln.BuildOpenCL("a.cl", addText))
	everywhere(t, func(t *testing.T, q *kiln.Queue) {
		add := func(n int, from any, to []int32) error {
			return q.Run(t.Context(), kiln.Range1(n), must(program.Kernel("add", kiln.Args{"from": from, "to": to})))
		}
		data := []int32{1, 2, 3, 10, 20, 30, 0}
		succeed(t, add(3, data[:3], data[3:6]))
		succeed(t, add(1, data[1:], data[:2])) // they overlap
		succeed(t, add(2, filled[int32](100, 200).Reader(), data[5:]))
		equal(t, data, 3, 2, 3, 11, 22, 133, 200)

		failWith(t, add(3, data[:3], data[3:5]), "out-of-bounds", `"to"`)
		equal(t, data, 3, 2, 3, 14, 24, 133, 200) // A slice ends at its length.
		failWith(t, add(1, data, []int32{}), "out-of-bounds")
		failWith(t, add(1, data, nil), "null-pointer")
		succeed(t, add(0, data[:0], nil))

		k := must(program.Kernel("cast", kiln.Args{"to": data}))
		failWith(t, q.Submit(t.Context(), kiln.Range1(1), k).Wait(), "cast.to refers to Go memory")
		if err := q.Run(t.Context(), kiln.Range1(1), k); data[0] != 7 {
			failWith(t, err, "declare it without const")
		}
	})
}

func TestOpenCLImages(t *testing.T) {
	program := must(kiln.BuildOpenCL("a.cl", openCLText, "-DEXTRA"))
	from := must(kiln.NewImage[color.Gray](&image.Gray{Pix: []uint8{1, 2, 3, 4, 5, 6}, Stride: 3,
		Rect: image.Rect(0, 0, 3, 2)}))
	to := must(kiln.NewBuffer[color.RGBA](2, 1))
	must(kiln.NewQueue()).Submit(t.Context(), kiln.Range2(2, 1),
		must(program.Kernel("brighten", kiln.Args{"from": from.Reader(), "to": to.Writer()})))
	equal(t, must(kiln.ReadImage(t.Context(), to)).(*image.RGBA).Pix, 10, 10, 10, 10, 12, 12, 12, 12)
	_, err := program.Kernel("brighten",
		kiln.Args{"from": filled[float32](1).Reader(), "to": must(kiln.NewBuffer[float64](1, 1)).Writer()})
	failWith(t, err, "the buffer has 1", "float64 is not a pixel")
}

func TestOpenCLMistakesAreFindings(t *testing.T) {
	_, err := kiln.BuildOpenCL("a.cl", openCLText)
	if f, ok := errors.AsType[*kiln.Finding](err); !ok || f.Kind != "compile-error" || f.File != "a.cl" || f.Line != 5 {
		t.Errorf("got %#v", f)
	}
}

func TestOpenCLGlobalVariablesLastBetweenLaunches(t *testing.T) {
	program := must(kiln.BuildOpenCL("count.cl", `int count = 5;
		kernel void add(int n) { atomic_add(&count, n); }
		kernel void read(global int *out) { *out = count; }`, "-cl-std=CL2.0"))
	q, out := must(kiln.NewQueue()), []int32{0}
	for range 3 {
		q.Submit(t.Context(), kiln.Range1(10), must(program.Kernel("add", kiln.Args{"n": 2})))
	}
	err := q.Run(t.Context(), kiln.Range1(1), must(program.Kernel("read", kiln.Args{"out": out})))
	if err != nil || out[0] != 65 {
		t.Errorf("got %d, %v; want 65", out[0], err)
	}
}
