// Package irtest runs the tests of single passes. Each is a txtar file, testdata/PASS.txtar or PASS.CASE.txtar:
//
//	What the case shows, in prose. Then any settings, one to a line:
//	global: 64 8     the range, by default 64
//	local: 16 1      the group, by default 16
//	arg n: 5         a value, or the bytes of a buffer; a value is otherwise unknown, and a buffer has 1024 bytes
//	with: unroll     optional passes to run besides this one
//	after: widen     the pass after which to look, if this one only steers a later one
//	-- source --     OpenCL C, from which -update makes the input if there is none
//	-- input --      the IR that the pipeline is given
//	-- output --     the IR after the pass; -update rewrites it
package irtest

import (
	"cmp"
	"encoding/binary"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/tools/txtar"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

var update = flag.Bool("update", false, "rewrite the expected IR of the passes' tests")

// Input says how far a source is compiled to give a pipeline's input.
type Input int

// The inputs.
const (
	Parsed Input = iota
	Lowered
	Optimised
)

// Pipeline is the part of a pass.Pipeline that names its passes.
type Pipeline interface {
	Names() []string
	Optional() []string
}

// Case is a test's input.
type Case struct {
	*pass.Unit // of Kernel's entry, with the facts of Launch
	Kernel     *ir.Kernel
	Launch     *launch.Launch
	Settings   map[string]string // a pipeline may have its own
}

// Run runs the files in testdata, and fails if a pass has none or does nothing in one. compile runs the pipeline.
func Run(t *testing.T, pipeline Pipeline, input Input, compile func(Case) error) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	untested := pipeline.Names()
	for _, path := range paths {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		untested = slices.DeleteFunc(untested, func(other string) bool { return other == name })
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			f := read(t, path)
			if *update && f.section("input") == "" {
				f.setSection("input", f.makeInput(input))
			}
			f.check(name, pipeline, compile)
		})
	}
	if len(untested) > 0 {
		t.Errorf("testdata has no file for %s", strings.Join(untested, ", "))
	}
}

type file struct {
	*testing.T
	*txtar.Archive
	path     string
	settings map[string]string
}

var (
	setting   = regexp.MustCompile(`(?m)^([a-z-]+(?: \w+)?): (.*)$`)
	positions = regexp.MustCompile(`(?m) +at=\S+$|^file .*\n`)
)

func read(t *testing.T, path string) *file {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	f := &file{t, archive, path, map[string]string{}}
	for _, match := range setting.FindAllStringSubmatch(string(archive.Comment), -1) {
		f.settings[match[1]] = match[2]
	}
	return f
}

func (f *file) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *file) section(name string) string {
	for _, section := range f.Files {
		if section.Name == name {
			return string(section.Data)
		}
	}
	return ""
}

func (f *file) setSection(name, text string) {
	f.Files = slices.DeleteFunc(f.Files, func(section txtar.File) bool { return section.Name == name })
	f.Files = append(f.Files, txtar.File{Name: name, Data: []byte(text)})
	f.must(os.WriteFile(f.path, txtar.Format(f.Archive), 0o666))
}

func (f *file) check(name string, pipeline Pipeline, compile func(Case) error) {
	others := slices.DeleteFunc(pipeline.Optional(), func(other string) bool {
		return other == name || slices.Contains(strings.Fields(f.settings["with"]), other)
	})
	watched := cmp.Or(f.settings["after"], name)
	run := func(disabled []string) (before, after string) {
		module, err := ir.ParseModule(f.section("input"))
		f.must(err)
		c := f.newCase(module.Kernels[0])
		latest := c.Func.String()
		c.Disabled, c.Observe = disabled, func(ran string, result *ir.Func) {
			text := result.String()
			if ran == watched {
				before, after = cmp.Or(before, latest), text
			}
			latest = text
		}
		f.must(compile(c))
		return before, after
	}
	before, got := run(others)
	if watched != name && slices.Contains(pipeline.Optional(), name) {
		_, before = run(append(others, name))
	}
	if got == before {
		f.Fatalf("the pass changes nothing")
	}
	if *update {
		f.setSection("output", got)
	} else if difference := diff.Diff("want", []byte(f.section("output")), "got", []byte(got)); difference != nil {
		f.Errorf("if this change is meant, run the test with -update:\n%s", difference)
	}
}

func (f *file) makeInput(input Input) string {
	options := opencl.Options{Version: 300, Primitives: true}
	module, log := opencl.Compile(source.NewFile("k.cl", []byte(f.section("source"))), options)
	if module == nil {
		f.Fatal(log)
	}
	kernel := module.Kernels[0]
	kernel.SubGroupSize = int(f.numbers("subgroup", "0")[0])
	if input >= Lowered {
		lowered, err := lower.Kernel(kernel, f.newCase(kernel).Launch, check.Safe)
		f.must(err)
		kernel.Entry = lowered.Func
		if input == Optimised {
			f.must(opt.Pipeline.Run(f.newCase(kernel).Unit))
		}
		kernel.Entry = kernel.Entry.Clone() // numbers its values afresh
		module.Funcs = []*ir.Func{kernel.Entry}
	}
	return positions.ReplaceAllString(module.String(), "")
}

func (f *file) numbers(key, otherwise string) (numbers []uint64) {
	for _, word := range strings.Fields(cmp.Or(f.settings[key], otherwise)) {
		n, err := strconv.ParseInt(word, 0, 64)
		f.must(err)
		numbers = append(numbers, uint64(n))
	}
	return numbers
}

func (f *file) newCase(kernel *ir.Kernel) Case {
	l := &launch.Launch{Range: launch.Range{Global: [3]uint64{1, 1, 1}, Local: [3]uint64{1, 1, 1}}}
	l.Dims = copy(l.Global[:], f.numbers("global", "64"))
	copy(l.Local[:], f.numbers("local", "16"))
	facts := &analysis.Facts{Inputs: map[ir.Input]uint64{}, Narrow: true, Threads: 2}
	know := func(in ir.Input) { facts.Inputs[in] = l.Input(kernel, in) }
	for kind := ir.InputGlobalSize; kind <= ir.InputGlobalOffset; kind++ {
		for d := range uint16(3) {
			know(ir.Input{Kind: kind, Index: d})
		}
	}
	for i, param := range kernel.Params {
		n, in := f.numbers("arg "+param.Name, "1024")[0], ir.Input{Kind: ir.InputSize, Index: uint16(i)}
		switch param.Kind {
		case ir.ParamValue:
			in.Kind, in.Bytes = ir.InputValue, uint8(param.Data.Size)
			l.Args = append(l.Args, launch.Arg{Bytes: binary.LittleEndian.AppendUint64(nil, n)[:in.Bytes]})
		case ir.ParamLocal:
			l.Args = append(l.Args, launch.Arg{LocalBytes: int64(n)})
		default:
			l.Args = append(l.Args, launch.Arg{Bytes: make([]byte, n)})
		}
		if param.Kind != ir.ParamValue || f.settings["arg "+param.Name] != "" {
			know(in)
		}
		facts.Buffers = append(facts.Buffers, analysis.Buffer{Overlap: i, Slack: 4096, Small: true})
	}
	return Case{pass.NewUnit(kernel.Entry, facts, pass.Options{Verify: true}), kernel, l, f.settings}
}
