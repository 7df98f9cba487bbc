package filetest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/workbench/args"
)

// patience ends a launch that should have finished by itself.
const patience = time.Minute

// plan is a run's directives, understood.
type plan struct {
	*testFile
	*testRun
	kernel  *ir.Kernel
	launch  launch.Launch // its buffers hold the initial contents, and are never run on
	scalars []scalar      // for each argument
	sameAs  map[int]int
	levels  []check.Level
	timeout time.Duration
	onGPU   bool
}

func (f *testFile) plan(r *testRun) *plan {
	f.current = r.first
	s, kernels := parseSettings(r.text, "global", "local", "offset", "checks", "timeout", "strict"), f.module.Kernels
	p := &plan{testFile: f, testRun: r, sameAs: map[int]int{}}
	isMeant := func(k *ir.Kernel) bool { return k.Name == s.name || s.name == "" && len(kernels) == 1 }
	p.kernel = lists.Find(kernels, isMeant)
	if p.kernel == nil {
		failf("none of the %d kernels is named %q", len(kernels), s.name)
	}
	p.launch.Strict, p.timeout = s.has("strict"), must(time.ParseDuration(cmp.Or(s.values["timeout"], patience.String())))
	levels := "safe,off,all"
	if len(r.all("finding")) > 0 {
		levels = "safe"
	}
	for name := range strings.SplitSeq(cmp.Or(s.values["checks"], levels), ",") {
		p.levels = append(p.levels, must(check.ParseLevel(name)))
	}
	p.setRange(s)
	given, count := r.all("arg"), len(p.kernel.Params)
	declared := len(p.kernel.Declared())
	if len(given) != declared {
		failf("kernel %q takes %d arguments, not %d", p.kernel.Name, declared, len(given))
	}
	p.launch.Args, p.scalars = make([]launch.Arg, count), make([]scalar, count)
	for i, arg := range FreshVariables(p.kernel) {
		p.launch.Args[declared+i], p.scalars[declared+i] = arg, scalarNamed(scalarOf(p.kernel.Params[declared+i].Data))
	}
	for _, d := range given {
		p.setArg(d)
	}
	f.current = r.first
	return p
}

// FreshVariables returns the arguments that follow a kernel's declared ones, as a new program has them.
func FreshVariables(kernel *ir.Kernel) []launch.Arg {
	return lists.Map(kernel.Params[len(kernel.Declared()):], func(param ir.Param) launch.Arg {
		bytes := make([]byte, param.Variable.Size)
		copy(bytes, param.Variable.Data)
		return launch.Arg{Bytes: bytes}
	})
}

func parseSize(word string) uint64 { return must(strconv.ParseUint(word, 10, 64)) }

func (p *plan) setRange(s settings) {
	r := &p.launch.Range
	r.Dims, r.Global = strings.Count(s.values["global"], ",")+1, [3]uint64{1, 1, 1}
	if s.has("local") {
		r.Local = r.Global
	}
	for key, field := range map[string]*[3]uint64{"global": &r.Global, "local": &r.Local, "offset": &r.Offset} {
		if s.has(key) {
			copy(field[:], lists.Map(strings.Split(s.values[key], ","), parseSize))
		}
	}
}

func (p *plan) paramNamed(name string) int {
	i := slices.IndexFunc(p.kernel.Params, func(param ir.Param) bool { return param.Name == name })
	if i < 0 {
		failf("kernel %q has no parameter %q", p.kernel.Name, name)
	}
	return i
}

func (p *plan) setArg(d *directive) {
	p.current = d.first
	s, _, values := parseData(d, "as", "count", "image", "unset", "readonly", "writeonly", "mapped")
	i := p.paramNamed(s.name)
	arg := &p.launch.Args[i]
	arg.ReadOnly, arg.WriteOnly = s.has("readonly"), s.has("writeonly")
	if s.has("mapped") {
		var m launch.Mapping
		var mode string
		if _, err := fmt.Sscanf(s.values["mapped"], "%d,%d,%s", &m.Start, &m.End, &mode); err != nil {
			failf("a mapping is START,END,read or START,END,write: %w", err)
		}
		m.Writable = mode == "write"
		arg.Mappings = append(arg.Mappings, m)
	}
	p.scalars[i] = scalarNamed(cmp.Or(s.values["as"], scalarOf(p.kernel.Params[i].Data)))
	switch form, rest, _ := strings.Cut(values, ":"); form {
	case "null":
	case "local":
		arg.LocalBytes = must(strconv.ParseInt(rest, 10, 64))
	case "same":
		p.sameAs[i] = p.paramNamed(rest)
		arg.Bytes = p.launch.Args[p.sameAs[i]].Bytes
	default:
		count := s.number("count")
		if s.has("image") {
			count = p.setImage(i, s.values["image"])
		}
		arg.Bytes = p.scalars[i].encode(expand(values, count)...)
		if s.has("unset") {
			arg.Unset = slices.Repeat([]byte{0xff}, len(arg.Bytes))
		}
	}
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

// setImage lays an image out, and returns how many scalars fill it.
func (p *plan) setImage(i int, text string) int {
	parts, kind := append(strings.Split(text, ","), "", ""), p.kernel.Params[i].Image
	format, ok := launch.FormatNamed(parts[0], parts[1])
	sides := lists.Map(strings.Split(parts[2], "x"), func(side string) int { return must(strconv.Atoi(side)) })
	if !ok || len(sides) != kind.Coordinates() {
		failf("%q is not the ORDER,TYPE,SIZE of %s", text, launch.KindName(kind))
	}
	m := launch.NewImage(kind, format, sides)
	p.launch.Args[i].Image, p.scalars[i].Type = m, args.ChannelOf(format)
	return int(m.SlicePitch) * m.Depth * m.Layers / format.ChannelBytes()
}
