package tests

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/testkit/filetest"
)

const maxFuzzedSource = 1500

var (
	comments = regexp.MustCompile(`//.*\n`)
	// Each is a kind of word that can often stand for another of its kind.
	wordKinds = []*regexp.Regexp{
		regexp.MustCompile(`\b\d+\b`), regexp.MustCompile(`\b[a-z]\w{0,2}\b`), regexp.MustCompile(`\b\w+\(`),
		regexp.MustCompile(` [-+*/%&|^<>=!]+ `),
		regexp.MustCompile(`\b(u?(char|short|int|long)|half|float|double)\d*\b`), regexp.MustCompile(`(?m)^ +.*;$`),
	}
)

// FuzzLaunch takes source text all the way to machine code, and runs it between guard pages. Whatever compiles must
// give no internal error, and must not crash. The seed changes a few words, which keeps more programs valid than
// changing bytes does.
func FuzzLaunch(f *testing.F) {
	paths, _ := filepath.Glob("*/*.cl")
	for i, path := range paths {
		raw, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		if text := comments.ReplaceAllString(string(raw), "\n"); len(text) <= maxFuzzedSource {
			f.Add(text, uint32(i))
		}
	}
	var devices []device.Device
	for _, isa := range cpu.ISAs() {
		d, err := cpu.New(cpu.Options{ISA: isa, Passes: pass.Options{Verify: true}})
		if err != nil {
			f.Fatal(err)
		}
		devices = append(devices, d)
	}
	if devices == nil {
		f.Skip("this processor has no back end")
	}
	noDisk := preprocess.Options{ReadFile: func(string) ([]byte, error) { return nil, os.ErrNotExist }}
	f.Fuzz(func(t *testing.T, text string, seed uint32) {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		text = changeWords(text[:min(len(text), maxFuzzedSource)], random)
		module, _ := opencl.Compile(source.NewFile("fuzz.cl", []byte(text)), opencl.Options{Options: noDisk})
		if module == nil || len(module.Kernels) == 0 {
			return
		}
		kernel := module.Kernels[random.IntN(len(module.Kernels))]
		level := []check.Level{check.Safe, check.Safe, check.All}[random.IntN(3)]
		executable, err := devices[random.IntN(len(devices))].Load(kernel, level)
		if err == nil {
			defer executable.Release()
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			defer cancel()
			_, err = executable.Run(ctx, anyLaunch(t, kernel, random))
		}
		if err != nil && (strings.Contains(err.Error(), "internal") || strings.Contains(err.Error(), "cannot compile")) {
			t.Fatalf("%v\nin kernel %s, with checks %v, of\n%s", err, kernel.Name, level, text)
		}
	})
}

func changeWords(text string, random *rand.Rand) string {
	for range random.IntN(5) {
		if words := wordKinds[random.IntN(len(wordKinds))].FindAllStringIndex(text, -1); words != nil {
			to, from := words[random.IntN(len(words))], words[random.IntN(len(words))]
			text = text[:to[0]] + text[from[0]:from[1]] + text[to[1]:]
		}
	}
	return text
}

// anyLaunch gives a kernel small arguments of the right kinds.
func anyLaunch(t *testing.T, kernel *ir.Kernel, random *rand.Rand) *launch.Launch {
	side := uint64(1 + random.IntN(20))
	l := &launch.Launch{Range: launch.Range{Dims: 2, Global: [3]uint64{2 * side, 2, 1},
		Local: [3]uint64{side, 1 + side%2, 1}}}
	for _, param := range kernel.Params {
		var arg launch.Arg
		switch param.Kind {
		case ir.ParamLocal:
			arg.LocalBytes = 1 + random.Int64N(256)
		case ir.ParamSampler:
			arg.Bytes = []byte{byte(random.IntN(64)), 0, 0, 0}
		case ir.ParamValue:
			arg.Bytes = make([]byte, min(param.Data.Size, 1<<16))
		case ir.ParamImage:
			format := launch.Formats()[random.IntN(len(launch.Formats()))]
			row := 3 * int64(format.PixelBytes())
			arg.Image = launch.Image{Kind: param.Image, Order: format.Order, Type: format.Type, Width: 3, Height: 1, Depth: 1,
				Layers: 1, RowPitch: row, SlicePitch: row}
			arg.Bytes = guardedBytes(t, int(row))
		default:
			arg.Bytes = guardedBytes(t, 1+random.IntN(300))
		}
		for i := 0; i < len(arg.Bytes) && param.Kind != ir.ParamSampler; i += 4 {
			arg.Bytes[i] = byte(random.IntN(9))
		}
		l.Args = append(l.Args, arg)
	}
	return l
}

func guardedBytes(t *testing.T, size int) []byte {
	memory, free, err := filetest.AllocateGuarded(size)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := free(); err != nil {
			t.Error(err)
		}
	})
	return memory[len(memory)-size:]
}
