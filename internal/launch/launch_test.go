package launch

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kiln/kiln/internal/ir"
)

func line(global, local uint64) Range {
	return Range{Dims: 1, Global: [3]uint64{global, 1, 1}, Local: [3]uint64{local, 1, 1}}
}

func TestValidateNamesTheCause(t *testing.T) {
	kernel := &ir.Kernel{Name: "k", Entry: &ir.Func{}, Params: []ir.Param{
		{Name: "n", TypeName: "int", Data: &ir.DataType{Size: 4}},
		{Name: "part", Kind: ir.ParamLocal},
		{Name: "picture", Kind: ir.ParamImage, Image: ir.Image2D},
	}}
	for want, spoil := range map[string]func(*Launch){
		"":                           func(*Launch) {},
		"dimensions, not 4":          func(l *Launch) { l.Dims = 4 },
		"is zero in dimension 0":     func(l *Launch) { l.Global[0] = 0 },
		"an offset in dimension 2":   func(l *Launch) { l.Offset[2] = 1 },
		"does not fit in 64 bits":    func(l *Launch) { l.Offset[0] = math.MaxUint64 },
		"2^62 work-items":            func(l *Launch) { l.Dims, l.Global = 2, [3]uint64{1 << 32, 1 << 32, 1} },
		"global size up to 9":        func(l *Launch) { l.Local[0] = 3 },
		"that a group may have":      func(l *Launch) { l.Range = line(1<<13, 1<<13) },
		"takes 3 arguments, not 1":   func(l *Launch) { l.Args = l.Args[:1] },
		"int has 4 bytes, not 0":     func(l *Launch) { l.Args[0].Bytes = nil },
		"local memory needs a size":  func(l *Launch) { l.Args[1].LocalBytes = 0 },
		"image2d_t, not image3d_t":   func(l *Launch) { l.Args[2].Image.Kind = ir.Image3D },
		"RGB FLOAT is not an image":  func(l *Launch) { l.Args[2].Image.Order = OrderRGB },
		"must be at least 8":         func(l *Launch) { l.Args[2].Image.RowPitch = 4 },
		"needs 20 bytes, but has 16": func(l *Launch) { l.Args[2].Image.RowPitch = 12 },
		"larger than a buffer":       func(l *Launch) { l.Args[2].Image.RowPitch = 1 << 62 },
	} {
		image := Image{Kind: ir.Image2D, Order: OrderR, Type: TypeFloat, Width: 2, Height: 2, Depth: 1, Layers: 1,
			RowPitch: 8}
		l := &Launch{Range: line(8, 4),
			Args: []Arg{{Bytes: make([]byte, 4)}, {LocalBytes: 8}, {Bytes: make([]byte, 16), Image: image}}}
		spoil(l)
		if err := l.Validate(kernel); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRequiredGroupSize(t *testing.T) {
	kernel := &ir.Kernel{Entry: &ir.Func{}, GroupSize: [3]uint64{4, 1, 1}}
	open := Range{Dims: 1, Global: [3]uint64{8, 1, 1}}
	if l, err := (&Launch{Range: open}).Prepared(kernel); err != nil || l.Local != kernel.GroupSize {
		t.Errorf("with no local size: %v, %v", l, err)
	}
	open.Global[0] = 6
	for _, r := range []Range{line(8, 2), open} {
		if (&Launch{Range: r}).Validate(kernel) == nil {
			t.Errorf("%v was accepted", r)
		}
	}
}

func TestChooseLocal(t *testing.T) {
	kernel := &ir.Kernel{Entry: &ir.Func{}}
	for global, want := range map[[3]uint64][3]uint64{
		{1 << 20, 1, 1}: {256, 1, 1}, {2000, 1, 1}: {80, 1, 1}, {1000, 1, 1}: {200, 1, 1}, {257, 1, 1}: {1, 1, 1},
		{8, 8, 8}: {8, 8, 4},
	} {
		if got := ChooseLocal(kernel, Range{Dims: 3, Global: global}); got != want {
			t.Errorf("%v: got %v, want %v", global, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		l := Launch{Range: Range{Dims: 3,
			Global: [3]uint64(rapid.SliceOfN(rapid.Uint64Range(1, 5000), 3, 3).Draw(t, "global"))}}
		l.Local = ChooseLocal(kernel, l.Range)
		if err := l.Validate(kernel); err != nil || l.GroupSize() > preferredGroupSize {
			t.Fatalf("chose %v: %v", l.Local, err)
		}
	})
}

type writerFunc func(text []byte)

func (w writerFunc) Write(text []byte) (int, error) {
	w(text)
	return len(text), nil
}

// A kernel may print and then never end.
func TestHeldTextComesWithoutAFlush(t *testing.T) {
	written := make(chan string)
	p := NewPrinter(&Launch{Output: writerFunc(func(text []byte) { written <- string(text) })})
	for _, text := range []string{"first", "second"} {
		if err := p.Print(&ir.Format{Text: text}, nil, nil); err != nil || <-written != text {
			t.Errorf("%q did not come: %v", text, err)
		}
	}
}

// The expected texts are those of C's printf.
func TestPrint(t *testing.T) {
	for _, c := range []struct {
		format string
		value  any
		want   string
	}{
		{"%d%%", -5, "-5%"}, {"%+05d", 42, "+0042"}, {"%-5u|", -1, "4294967295|"}, {"%5.3d", 7, "  007"}, {"%.0d", 0, ""},
		{"%hhd", 200, "-56"}, {"%hx", -1, "ffff"}, {"%#X", 255, "0XFF"}, {"%#o", 8, "010"}, {"%3c", 65, "  A"},
		{"%ld", int64(math.MinInt64), "-9223372036854775808"}, {"%v3hld", []int{1, -2, 3}, "1,-2,3"},
		{"%f", 1.5, "1.500000"}, {"% 08.2f", 1.005, " 0001.00"}, {"%#.0f", 3.0, "3."}, {"%.2E", 12345.0, "1.23E+04"},
		{"%g", 1e6, "1e+06"}, {"%g", 100000.0, "100000"}, {"%g", 0.00001, "1e-05"}, {"%#g", 1.0, "1.00000"},
		{"%.3g", 999.9, "1e+03"}, {"%.70000f", 0.5, "0.5" + strings.Repeat("0", 69999)},
		{"%a", 0.75, "0x1.8p-1"}, {"%.1A", 1.0, "0X1.0P+0"}, {"%a", 0x1.ep+20, "0x1.ep+20"},
		{"%06f", math.Inf(-1), "  -inf"}, {"%F", math.NaN(), "NAN"},
		{"%6.3s|", "string", "   str|"}, {"%d %d %y", 1, "1 %d %y"},
	} {
		var arg ir.FormatArg
		var types []ir.Type
		var values []uint64
		add := func(t ir.Type, bits uint64) { types, values = append(types, t), append(values, bits&t.Ones()) }
		switch v := c.value.(type) {
		case int:
			add(ir.I32, uint64(v))
		case int64:
			add(ir.I64, uint64(v))
		case float64:
			add(ir.F64, math.Float64bits(v))
		case string:
			arg.Text = v
		case []int:
			for _, n := range v {
				add(ir.I32, uint64(n))
			}
		}
		arg.Values = len(values)
		if got := string(Print(&ir.Format{Text: c.format, Args: []ir.FormatArg{arg}}, types, values)); got != c.want {
			t.Errorf("%s of %v: got %q, want %q", c.format, c.value, got, c.want)
		}
	}
}

func TestSlabsCoverARangeOnce(t *testing.T) {
	kernel := &ir.Kernel{Entry: &ir.Func{}}
	rapid.Check(t, func(t *rapid.T) {
		whole := Range{Dims: 3, Offset: [3]uint64{5, 6, 7},
			Global: [3]uint64(rapid.SliceOfN(rapid.Uint64Range(1, 2000), 3, 3).Draw(t, "global"))}
		aligned, items := rapid.Bool().Draw(t, "aligned"), uint64(0)
		slabs := slices.Collect(whole.Slabs(aligned))
		for i, slab := range slabs {
			if err := slab.Validate(kernel); err != nil || slab.GroupSize() > preferredGroupSize || i > 2 {
				t.Fatalf("slab %d is %v: %v", i, slab, err)
			}
			items += slab.Global[0] * slab.Global[1] * slab.Global[2]
			isApart := i == 0
			for d, size := range slab.Global {
				start := slab.Offset[d] - whole.Offset[d]
				if start+size > whole.Global[d] || aligned && start%slab.Local[d] != 0 {
					t.Fatalf("slab %d is %v", i, slab)
				}
				isApart = isApart || slab.Offset[d] == slabs[i-1].Offset[d]+slabs[i-1].Global[d]
			}
			if !isApart {
				t.Fatalf("the slabs %v overlap", slabs)
			}
		}
		if items != whole.Global[0]*whole.Global[1]*whole.Global[2] {
			t.Fatalf("the slabs %v have %d work-items", slabs, items)
		}
	})
}
