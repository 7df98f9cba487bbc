package spirv_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/frontend/spirv"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/testkit/filetest"
)

// doubling declares structs that each hold two of the one before, up to t60.
func doubling(first string) string {
	text := first
	for i := 1; i <= 60; i++ {
		text += fmt.Sprintf(";Struct t%d t%d t%d", i, i-1, i-1)
	}
	return text
}

func TestRefusals(t *testing.T) {
	plain := kernel("", "Store out one")
	patched := func(word int, value uint32) []byte {
		data := assemble(plain)
		binary.LittleEndian.PutUint32(data[4*word:], value)
		return data
	}
	for _, c := range []struct {
		want string
		data []byte
	}{
		{"not a SPIR-V module", []byte("kernel void k() {}")},
		{"SPIR-V 2.0", patched(1, 0x20000)},
		{"claims 4294967295 ids", patched(3, 0xffffffff)},
		{"needs a length", patched(5, 15)},
		{"Vulkan", assemble("MemoryModel 0 1")},
		{"Vulkan", assemble(strings.Replace(plain, "EntryPoint 6", "EntryPoint 5", 1))},
		{"spir64", assemble("MemoryModel 1 2")},
		{"two kernels named", assemble("EntryPoint 6 k 'k;" + plain)},
		{"sub-groups of 64", assemble(kernel("Mode k 35 64", ""))},
		{"pipes", assemble(kernel("", "ReadPipe int x out out"))},
		{"pipes", assemble(kernel("Pipe pipe 0", "Load pipe x out"))},
		{"integers of 128 bits", assemble(kernel("Int wide 128 0", "Load wide x out"))},
		{`"v" is used but never defined`, assemble(importer)},
		{"calls itself", assemble(kernel("", "Call void x k out"))},
		{"not defined", assemble(kernel("", "Store out nothing"))},
		{"types agree", assemble(kernel("", "Add long x one one"))},
		{"does not dominate", assemble(kernel("Null bool no", `Load int a out; Branch next; Label next; BranchIf no left right
			Label left; Load int x out; Branch right; Label right; Store out x`))},
		{"refers to itself", assemble(kernel("Struct loop loop", "Load loop x out"))},
		{"refers to itself", assemble(kernel("SpecOp int loop 128 loop one", "Store out loop"))},
		{"a type of more than", assemble(kernel(doubling("Int t0 8 0"), "Load t60 x out"))},
		{"a value of more than", assemble(kernel("Constant int n 1000000; Array big int n", "Load big x out"))},
		{"too large", assemble(kernel("Constant int n 16000; Array big int n", strings.Repeat("Load big x out;", 9999)))},
	} {
		if module, log := spirv.Compile("k.spv", c.data, spirv.Options{}); module != nil ||
			!strings.Contains(log.String(), c.want) {
			t.Errorf("got %q, want %q", log, c.want)
		}
	}
}

func TestEmptyStructsTakeNoTime(t *testing.T) {
	expect(t, link(t, spirv.Options{}, kernel(doubling("Struct t0"), "Load t60 x out; Store out x; Store out one")), 1)
}

func TestEveryTruncationIsRefused(t *testing.T) {
	data := assemble(sycl)
	for size := range len(data) {
		if _, err := spirv.Read("k.spv", data[:size]); err == nil || size > 4 && !strings.Contains(err.Error(), "cut short") {
			t.Errorf("%d bytes of %d: %v", size, len(data), err)
		}
	}
}

// samples gives the modules that are assembled here, and some of Clang's if it is installed.
func samples() (modules [][]byte) {
	for _, text := range []string{specialised, importer, sycl} {
		modules = append(modules, assemble(text))
	}
	if _, err := exec.LookPath("llvm-spirv-15"); err != nil {
		return modules
	}
	paths, _ := filepath.Glob("testdata/*/*.cl")
	for _, name := range []string{"images/samplers", "language/structs", "language/global-variables", "async/correct"} {
		paths = append(paths, "../../../tests/"+name+".cl")
	}
	for i, path := range paths {
		if data, err := filetest.SPIRV(path, "-cl-std=CL2.0", "-g", []string{"-O0", "-O2"}[i/3%2]); err == nil {
			modules = append(modules, data)
		}
	}
	return modules
}

// survive requires a module to be refused with a reason, or else to lower to valid IR.
func survive(t *testing.T, data []byte) (isAccepted bool) {
	options := spirv.Options{Marks: len(data)%8 == 0, ReadFile: func(string) ([]byte, error) { return nil, nil }}
	module, log := spirv.Compile("k.spv", data, options)
	if module == nil {
		if !log.HasErrors() || strings.Contains(log.String(), "internal error") {
			t.Fatalf("the log is %q", log)
		}
		return false
	}
	for _, k := range module.Kernels {
		l := &launch.Launch{Args: make([]launch.Arg, len(k.Params))}
		for i, param := range k.Params {
			if l.Args[i].Bytes = make([]byte, 4); param.Kind == ir.ParamImage {
				format, _ := launch.FormatNamed("R", "FLOAT")
				l.Args[i].Image = launch.NewImage(param.Image, format, []int{1, 1, 1}[:param.Image.Coordinates()])
			}
		}
		_, err := lower.KernelWith(pass.Options{Verify: true}, k, l, check.All)
		if _, isRefused := errors.AsType[launch.Refusal](err); err != nil && !isRefused {
			t.Fatal(err)
		}
	}
	return true
}

// mutate changes a few instructions: each gets another opcode, an operand from nearby, a near number or a wrong bit.
func mutate(data []byte, seed uint64) []byte {
	random, words := rand.New(rand.NewPCG(seed, 0)), make([]uint32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, words)
	var starts []int
	for at := 5; at < len(words); at += max(int(words[at]>>16), 1) {
		starts = append(starts, at)
	}
	for n := random.IntN(3); n >= 0 && starts != nil; n-- {
		start := starts[random.IntN(len(starts))]
		near := func(spread int) *uint32 { return &words[min(max(start+random.IntN(spread+6)-spread, 0), len(words)-1)] }
		switch random.IntN(6) {
		case 0, 1:
			words[start] = words[start]&^0xffff | uint32(random.IntN(410))
		case 2:
			words[start] = words[start]&^0xffff | words[starts[random.IntN(len(starts))]]&0xffff
		case 3:
			*near(0) = *near(40)
		case 4:
			*near(0) += uint32(random.IntN(17) - 8)
		default:
			*near(0) ^= 1 << random.IntN(32)
		}
	}
	data, _ = binary.Append(nil, binary.LittleEndian, words)
	return data
}

func TestDamagedModules(t *testing.T) {
	accepted, tried := 0, 0
	for _, data := range samples() {
		for seed := range uint64(150) {
			if tried++; survive(t, mutate(data, seed)) {
				accepted++
			}
		}
	}
	if accepted == 0 || accepted == tried {
		t.Errorf("%d of %d were accepted", accepted, tried)
	}
}

func FuzzCompile(f *testing.F) {
	for _, data := range samples() {
		f.Add(data, uint64(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		survive(t, data)
		survive(t, mutate(data, seed))
	})
}
