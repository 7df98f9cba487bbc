package builtin_test

// This file runs expressions in OpenCL C over tables of arguments, on every device.

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// number is one of OpenCL C's scalar types. Its values travel as their bits, zero-extended.
type number struct {
	name     string
	bits     int
	signed   bool
	fraction int // the stored bits of a floating type's significand
}

var (
	half     = number{"half", 16, true, 10}
	float    = number{"float", 32, true, 23}
	double   = number{"double", 64, true, 52}
	intType  = integerOf(32, true)
	reals    = []number{half, float, double}
	integers = []number{
		integerOf(8, true), integerOf(8, false), integerOf(16, true), integerOf(16, false),
		integerOf(32, true), integerOf(32, false), integerOf(64, true), integerOf(64, false),
	}
)

func integerOf(bits int, signed bool) number {
	name := map[int]string{8: "char", 16: "short", 32: "int", 64: "long"}[bits]
	if !signed {
		name = "u" + name
	}
	return number{name: name, bits: bits, signed: signed}
}

func (n number) unsigned() number { return integerOf(n.bits, false) }
func (n number) ones() uint64     { return math.MaxUint64 >> (64 - n.bits) }
func (n number) bias() int        { return 1<<(n.bits-n.fraction-2) - 1 }

// ulp is the spacing of a floating type's values around x.
func (n number) ulp(x float64) float64 {
	return math.Ldexp(1, min(max(math.Ilogb(x), 1-n.bias()), n.bias())-n.fraction)
}

// round gives the value of a floating type that lies nearest to x.
func (n number) round(x float64) float64 {
	x = math.RoundToEven(x/n.ulp(x)) * n.ulp(x)
	if math.Abs(x) >= math.Ldexp(1, n.bias()+1) {
		return math.Copysign(math.Inf(1), x)
	}
	return x
}

// encode gives the bits of x in a floating type or int.
func (n number) encode(x float64) uint64 {
	switch n {
	case half:
		return uint64(float16.Fromfloat32(float32(n.round(x))).Bits())
	case float:
		return uint64(math.Float32bits(float32(x)))
	case double:
		return math.Float64bits(x)
	}
	return uint64(uint32(int32(x)))
}

func (n number) decode(bits uint64) float64 {
	switch n {
	case half:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case float:
		return float64(math.Float32frombits(uint32(bits)))
	case double:
		return math.Float64frombits(bits)
	}
	return float64(int32(bits))
}

type namedDevice struct {
	name string
	device.Device
}

func devices(t *testing.T) []namedDevice {
	t.Helper()
	all := []namedDevice{{"interp", interp.New()}}
	for _, isa := range cpu.ISAs() {
		d, err := cpu.New(cpu.Options{ISA: isa})
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, namedDevice{isa, d})
	}
	return all
}

func compile(t testing.TB, text string) *ir.Module {
	t.Helper()
	text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + text
	module, diagnostics := opencl.Compile(source.NewFile("test.cl", []byte(text)), opencl.Options{Version: 300})
	if module == nil {
		t.Fatalf("does not compile:\n%s", diagnostics.String())
	}
	return module
}

// expression is OpenCL C over the arguments x, y, z, w, a, b, c and d. It may use t, of x's type, and the int q.
type expression struct {
	result number
	text   string
}

func tableKernel(params []number, expressions []expression) string {
	var text strings.Builder
	fmt.Fprintf(&text, "kernel void table(global const ulong *in, global ulong *out) {\n"+
		"size_t i = get_global_id(0), rows = get_global_size(0); %s t; int q;\n", params[0].name)
	for k, p := range params {
		fmt.Fprintf(&text, "%s %c = as_%[1]s((%[3]s)in[%[4]d * rows + i]);\n", p.name, "xyzwabcd"[k], p.unsigned().name, k)
	}
	for k, e := range expressions {
		fmt.Fprintf(&text, "out[%d * rows + i] = as_%s((%s));\n", k, e.result.unsigned().name, e.text)
	}
	return text.String() + "}\n"
}

// evaluate computes each expression for each row of arguments on each device, and passes every result to visit.
func evaluate(t *testing.T, params []number, rows [][]uint64, expressions []expression,
	visit func(device string, row, expression int, got uint64),
) {
	t.Helper()
	kernel := compile(t, tableKernel(params, expressions)).Kernels[0]
	var in []byte
	for k := range params {
		for _, row := range rows {
			in = binary.LittleEndian.AppendUint64(in, row[k])
		}
	}
	for _, d := range devices(t) {
		out := make([]byte, 8*len(rows)*len(expressions))
		executable, err := d.Load(kernel, check.Safe)
		if err != nil {
			t.Fatalf("%s: %v", d.name, err)
		}
		findings, err := executable.Run(context.Background(), &launch.Launch{
			Range: launch.Range{Dims: 1, Global: [3]uint64{uint64(len(rows)), 1, 1}},
			Args:  []launch.Arg{{Bytes: in}, {Bytes: out}},
		})
		executable.Release()
		if err != nil || len(findings) > 0 {
			t.Fatalf("%s: error %v, findings %v", d.name, err, findings)
		}
		for i := range len(out) / 8 {
			visit(d.name, i%len(rows), i/len(rows), binary.LittleEndian.Uint64(out[8*i:]))
		}
	}
}

// exactCase is an expression and the bits that it must give.
type exactCase struct {
	expression
	want func(row []uint64) (bits uint64, defined bool)
}

// checkExact reports the first wrong result of each case. Any NaN stands for any other.
func checkExact(t *testing.T, params []number, rows [][]uint64, cases []exactCase) {
	t.Helper()
	var expressions []expression
	for _, c := range cases {
		expressions = append(expressions, c.expression)
	}
	failed := make([]bool, len(cases))
	evaluate(t, params, rows, expressions, func(device string, row, k int, got uint64) {
		result := cases[k].result
		want, defined := cases[k].want(rows[row])
		want &= result.ones()
		bothNaN := result.fraction != 0 && math.IsNaN(result.decode(got)) && math.IsNaN(result.decode(want))
		if defined && got != want && !bothNaN && !failed[k] {
			failed[k] = true
			t.Errorf("%s: %s of %s %#x is %#x, want %#x", device, cases[k].text, params[0].name, rows[row], got, want)
		}
	})
}

// tuples returns every way to take one value from each set.
func tuples[T any](sets ...[]T) [][]T {
	rows := [][]T{nil}
	for _, set := range sets {
		var longer [][]T
		for _, row := range rows {
			for _, value := range set {
				longer = append(longer, append(row[:len(row):len(row)], value))
			}
		}
		rows = longer
	}
	return rows
}
