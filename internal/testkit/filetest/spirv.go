package filetest

// Running a test a second time, from the SPIR-V that Clang makes of it.

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/frontend/spirv"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

const clang, translator = "clang-15", "llvm-spirv-15"

// NeedSPIRVTools skips a test for want of programs, unless KILN_TEST_NEEDS names spirv, as CI does.
func NeedSPIRVTools(t testing.TB, others ...string) {
	t.Helper()
	for _, tool := range append(others, clang, translator) {
		if _, err := exec.LookPath(tool); err != nil && strings.Contains(os.Getenv("KILN_TEST_NEEDS"), "spirv") {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

// SPIRV compiles a file of OpenCL C to a module.
func SPIRV(path string, flags ...string) ([]byte, error) {
	text := fmt.Sprintf("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#include %q\n", path)
	bitcode, err := pipe([]byte(text), clang,
		slices.Concat(flags, strings.Fields("-c -target spir64 -emit-llvm -w -o - -x cl -"))...)
	if err != nil {
		return nil, err
	}
	return pipe(bitcode, translator, "--spirv-ext=+all,-SPV_INTEL_usm_storage_classes", "-o", "-", "-")
}

func pipe(input []byte, program string, args ...string) ([]byte, error) {
	var messages strings.Builder
	command := exec.Command(program, args...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &messages
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %.600s", program, err, messages.String())
	}
	return output, nil
}

// ErrNoSPIRV is wrapped by the result of a file that the tools cannot translate, mostly for what only kiln accepts.
var ErrNoSPIRV = errors.New("there is no SPIR-V for this file")

// CheckSPIRV is Check for the module that Clang makes with these flags. Only with -O0 -g does a fault stay where the
// source has it, so other flags leave out the launches that have one. Of a finding, only the line and the kind count.
func CheckSPIRV(path string, flags []string, devices ...device.Device) error {
	return open(path, func(f *testFile) (err error) {
		hasLines := slices.Contains(flags, "-g")
		f.keepRuns(hasLines && slices.Contains(flags, "-O0"))
		if len(f.runs) == 0 || f.errors != nil || !hasLines && strings.Contains(strings.Join(f.lines, ""), "kiln:allow") {
			return ErrNothingToRun
		}
		options := must(opencl.ParseOptions(f.options))
		isOwn := func(word string) bool { return strings.HasPrefix(word, opencl.SubGroupOption) }
		flags := slices.Concat(flags, slices.DeleteFunc(strings.Fields("-cl-std=CL1.2"+f.options), isOwn))
		data, err := SPIRV(path, flags...)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrNoSPIRV, err)
		}
		module, log := spirv.Compile(path+".spv", data, spirv.Options{
			SubGroupSize: options.SubGroupSize, UniformGroups: options.UniformGroups,
		})
		if module == nil {
			return errors.New(log.String())
		}
		if f.module != nil {
			spellAs(module, f.module)
		}
		f.module = module
		for _, d := range devices {
			mismatches, _ := f.examine(d)
			for _, m := range mismatches {
				err = errors.Join(err, fmt.Errorf("%s: %s", d.Info().Name, m.message))
			}
		}
		return err
	})
}

func (f *testFile) keepRuns(withFaults bool) {
	f.runs = lists.Filter(f.runs, func(r *testRun) bool { return withFaults || r.all("finding", "fails") == nil })
	for _, run := range f.runs {
		run.body = lists.Filter(run.body, func(d *directive) bool { return d.verb != "note" })
		for _, d := range run.all("finding") {
			if parts := strings.SplitN(d.text, ":", 3); len(parts) == 3 {
				d.text = parts[0] + ":" + parts[1]
			}
		}
	}
}

// spellAs gives parameters the names and types that a test's directives use, which SPIR-V need not keep.
func spellAs(module, original *ir.Module) {
	for _, kernel := range module.Kernels {
		own := lists.Find(original.Kernels, func(k *ir.Kernel) bool { return k.Name == kernel.Name })
		for i, param := range own.Declared() {
			kernel.Params[i].Name, kernel.Params[i].Data = param.Name, param.Data
		}
	}
}
