package filetest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// patience ends a launch that should have finished by itself.
const patience = time.Minute

// plan is a run's directives, understood.
type plan struct {
	kernel  *ir.Kernel
	launch  launch.Launch // its buffers hold the initial contents, and are never run on
	scalars []scalar      // for each argument
	sameAs  map[int]int
	levels  []check.Level
	timeout time.Duration
}

func (r *testRun) plan(module *ir.Module) (*plan, error) {
	s, err := parseSettings(r.text, "global", "local", "offset", "checks", "timeout", "strict")
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(module.Kernels,
		func(k *ir.Kernel) bool { return k.Name == s.name || s.name == "" && len(module.Kernels) == 1 })
	if i < 0 {
		return nil, fmt.Errorf("none of the %d kernels is named %q", len(module.Kernels), s.name)
	}
	p := &plan{kernel: module.Kernels[i], sameAs: map[int]int{}}
	p.launch.Strict = s.has("strict")
	if p.timeout, err = time.ParseDuration(cmp.Or(s.values["timeout"], patience.String())); err != nil {
		return nil, err
	}
	levels := "safe,off,all"
	if len(r.all("finding")) > 0 {
		levels = "safe"
	}
	for name := range strings.SplitSeq(cmp.Or(s.values["checks"], levels), ",") {
		level, err := check.ParseLevel(name)
		if err != nil {
			return nil, err
		}
		p.levels = append(p.levels, level)
	}
	return p, errors.Join(p.setRange(s), p.setArgs(r.all("arg")))
}

func parseSizes(text, separator string) ([]uint64, error) {
	var sizes []uint64
	for word := range strings.SplitSeq(text, separator) {
		n, err := strconv.ParseUint(word, 10, 64)
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, n)
	}
	return sizes, nil
}

func (p *plan) setRange(s settings) error {
	r := &p.launch.Range
	r.Dims, r.Global = strings.Count(s.values["global"], ",")+1, [3]uint64{1, 1, 1}
	if s.has("local") {
		r.Local = r.Global
	}
	for key, field := range map[string]*[3]uint64{"global": &r.Global, "local": &r.Local, "offset": &r.Offset} {
		if s.has(key) {
			sizes, err := parseSizes(s.values[key], ",")
			if err != nil {
				return err
			}
			copy(field[:], sizes)
		}
	}
	return nil
}

func (p *plan) paramNamed(name string) (int, error) {
	if i := slices.IndexFunc(p.kernel.Params, func(param ir.Param) bool { return param.Name == name }); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("kernel %q has no parameter %q", p.kernel.Name, name)
}

func (p *plan) setArgs(args []*directive) error {
	count := len(p.kernel.Params)
	if len(args) != count {
		return fmt.Errorf("kernel %q takes %d arguments, not %d", p.kernel.Name, count, len(args))
	}
	p.launch.Args, p.scalars = make([]launch.Arg, count), make([]scalar, count)
	for _, d := range args {
		if err := p.setArg(d); err != nil {
			return fmt.Errorf("line %d: %w", d.first+1, err)
		}
	}
	return nil
}

func (p *plan) setArg(d *directive) error {
	head, values := splitData(d.text)
	s, err := parseSettings(head, "as", "count", "image", "unset", "readonly", "writeonly", "mapped")
	if err != nil {
		return err
	}
	i, err := p.paramNamed(s.name)
	if err != nil {
		return err
	}
	arg := &p.launch.Args[i]
	arg.ReadOnly, arg.WriteOnly = s.has("readonly"), s.has("writeonly")
	if s.has("mapped") {
		var m launch.Mapping
		var mode string
		if _, err := fmt.Sscanf(s.values["mapped"], "%d,%d,%s", &m.Start, &m.End, &mode); err != nil {
			return fmt.Errorf("a mapping is START,END,read or START,END,write: %w", err)
		}
		m.Writable = mode == "write"
		arg.Mappings = append(arg.Mappings, m)
	}
	if p.scalars[i], err = scalarNamed(cmp.Or(s.values["as"], scalarOf(p.kernel.Params[i].Data))); err != nil {
		return err
	}
	switch form, rest, _ := strings.Cut(values, ":"); form {
	case "null":
	case "local":
		arg.LocalBytes, err = strconv.ParseInt(rest, 10, 64)
	case "same":
		p.sameAs[i], err = p.paramNamed(rest)
		arg.Bytes = p.launch.Args[p.sameAs[i]].Bytes
	default:
		err = p.setContents(i, s, values)
	}
	return err
}

func scalarOf(data *ir.DataType) string {
	for data != nil && data.Elem != nil {
		data = data.Elem
	}
	if data == nil || data.Scalar == "" {
		return "int"
	}
	return data.Scalar
}

func (p *plan) setContents(i int, s settings, values string) error {
	arg := &p.launch.Args[i]
	count, err := strconv.Atoi(cmp.Or(s.values["count"], "0"))
	if s.has("image") {
		count, err = p.setImage(i, s.values["image"])
	}
	if err != nil {
		return err
	}
	words, err := expand(values, count)
	if err != nil {
		return err
	}
	arg.Bytes, err = p.scalars[i].encode(words)
	if s.has("unset") {
		arg.Unset = slices.Repeat([]byte{0xff}, len(arg.Bytes))
	}
	return err
}

// setImage lays an image out, and returns how many scalars fill it.
func (p *plan) setImage(i int, text string) (int, error) {
	parts := append(strings.Split(text, ","), "", "")
	format, ok := launch.FormatNamed(parts[0], parts[1])
	sides, err := parseSizes(parts[2], "x")
	kind := p.kernel.Params[i].Image
	if !ok || err != nil || len(sides) != kind.Coordinates() {
		return 0, fmt.Errorf("%q is not the ORDER,TYPE,SIZE of %s", text, launch.KindName(kind))
	}
	sides = append(sides, 1, 1)
	m := launch.Image{Kind: kind, Order: format.Order, Type: format.Type, Width: int(sides[0]), Height: int(sides[1]),
		Depth: int(sides[2]), Layers: 1}
	switch kind {
	case ir.Image1DArray:
		m.Height, m.Layers = 1, m.Height
	case ir.Image2DArray:
		m.Depth, m.Layers = 1, m.Depth
	}
	m.RowPitch = int64(m.Width * format.PixelBytes())
	m.SlicePitch = m.RowPitch * int64(m.Height)
	p.launch.Args[i].Image = m
	p.scalars[i] = scalar{
		bytes:  format.ChannelBytes(),
		signed: format.Texel() == ir.TexelInt || strings.HasPrefix(parts[1], "SNORM"),
		float:  strings.HasSuffix(parts[1], "FLOAT"),
	}
	return int(m.SlicePitch) * m.Depth * m.Layers / format.ChannelBytes(), nil
}
