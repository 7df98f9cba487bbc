package spirv_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/frontend/builtin"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/frontend/spirv"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/testkit/filetest"
)

// TestInstructions runs what OpenCL C itself never compiles to, and so the project's other tests do not reach.
func TestInstructions(t *testing.T) {
	filetest.NeedSPIRVTools(t)
	filetest.EachFile(t, "testdata", func(t *testing.T, path string) {
		if err := filetest.CheckSPIRV(path, []string{"-O0", "-g"}, interp.New()); err != nil {
			t.Error(err)
		}
	})
}

// builtinNames lists the functions of OpenCL C that become OpenCL.std's, conversions, or tests of numbers.
func builtinNames() (names []string) {
	for _, name := range slices.Concat(slices.Collect(maps.Values(spirv.StandardNames))...) {
		if !strings.HasPrefix(name, "v") && name != "printf" && name != "prefetch" {
			names = append(names, strings.TrimPrefix(strings.TrimPrefix(name, "s_"), "u_"))
		}
	}
	names = append(names, strings.Fields(`dot any all isnan isinf isfinite isnormal signbit isordered isunordered isequal
		isnotequal isless islessequal isgreater isgreaterequal islessgreater vload3 vload16 vstore2 vstore3 vload_half
		vload_half4 vloada_half3 vstore_half vstore_half_rtz vstore_half8 vstore_half3_rtn vstorea_half3 vstorea_half4_rtp
		convert_char_sat convert_uchar3_sat_rte convert_short_sat_rtp convert_ushort_sat convert_int2_sat_rtn
		convert_uint_sat convert_long_sat_rte convert_ulong_sat convert_half convert_half4_rtz convert_float
		convert_float_rtp convert_double convert_double2_rtn`)...)
	slices.Sort(names)
	return slices.Compact(names)
}

// callerOf writes a kernel that passes elements of its buffers to an overload, and stores the result.
func callerOf(kernel, name string, o builtin.Overload, width string) string {
	if o.Width != 0 {
		width = fmt.Sprint(o.Width)
	} else if o.Spread == builtin.Exact {
		width = ""
	}
	var params, args []string
	for i, param := range o.Params {
		arg := fmt.Sprintf("a%d[get_global_id(0)]", i)
		if elem, isPointer := strings.CutSuffix(param, "*"); isPointer {
			param, arg = elem, "&"+arg
		} else if name[0] == 'v' && i == len(o.Params)-2 {
			arg += " & 1"
		}
		params, args = append(params, fmt.Sprintf("global %s%s *a%d", param, width, i)), append(args, arg)
	}
	call := name + "(" + strings.Join(args, ", ") + ")"
	if result := o.Result + width; o.Result != "void" {
		if o.Spread == builtin.Relational {
			call, result = "convert_int"+width+"("+call+")", "int"+width
		}
		params, call = append(params, "global "+result+" *result"), "result[get_global_id(0)] = "+call
	}
	return fmt.Sprintf("kernel void %s(%s) { %s; }\n", kernel, strings.Join(params, ", "), call)
}

// TestBuiltinsAgree calls the built-in functions from OpenCL C and through SPIR-V, on the same random bits.
func TestBuiltinsAgree(t *testing.T) {
	filetest.NeedSPIRVTools(t)
	var text strings.Builder
	count := 0
	for _, name := range builtinNames() {
		overloads := builtin.Lookup(name)
		if len(overloads) == 0 {
			t.Errorf("there is no built-in %s", name)
		}
		for i := 0; i < len(overloads); i += 1 + len(overloads)/12 {
			o := overloads[i]
			if strings.HasPrefix(name, "fast_") && !strings.HasPrefix(o.Result, "float") {
				continue // Clang lacks these forms.
			} else if o.Params[0] == "half" && (strings.HasPrefix(name, "convert_half") || name == "min" || name == "max") {
				continue // The translator changes what these do with a NaN.
			}
			count++
			text.WriteString(callerOf(fmt.Sprint(name, "_", i), name, o, []string{"", "3", "", "8", "2"}[count%5]))
		}
	}
	path := filepath.Join(t.TempDir(), "calls.cl")
	if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	data, err := filetest.SPIRV(path, "-O0", "-cl-std=CL2.0")
	if err != nil {
		t.Fatal(err)
	}
	direct, log := opencl.Compile(source.NewFile(path, []byte(text.String())), opencl.Options{Version: 200})
	translated, more := spirv.Compile("calls.spv", data, spirv.Options{})
	if direct == nil || translated == nil || len(translated.Kernels) != count {
		t.Fatal(log, more)
	}
	for i, kernel := range translated.Kernels {
		got, want := runOnRandomBits(t, kernel), runOnRandomBits(t, direct.Kernels[i])
		if !slices.EqualFunc(got, want, func(a, b launch.Arg) bool { return bytes.Equal(a.Bytes, b.Bytes) }) {
			t.Errorf("the results differ for %s", strings.Split(text.String(), "\n")[i])
		}
	}
}

// runOnRandomBits returns the buffers. The fourth components of vectors of three, which Clang stores, are cleared.
func runOnRandomBits(t *testing.T, kernel *ir.Kernel) []launch.Arg {
	const items = 16
	random, args := rand.NewChaCha8([32]byte{}), make([]launch.Arg, len(kernel.Params))
	for i := range args {
		args[i].Bytes = make([]byte, 128*items+256)
		_, _ = random.Read(args[i].Bytes)
		for at := 1; at < len(args[i].Bytes); at += 2 {
			if at/64%2 == 0 { // half of the numbers are of a modest size
				args[i].Bytes[at] = args[i].Bytes[at]&0x80 | 0x3f
			}
		}
	}
	if findings := run(t, kernel, items, args...); findings != nil {
		t.Errorf("%s: %v", kernel.Name, findings)
	}
	for i, param := range kernel.Params {
		for at, size := int64(0), param.Data.Size; param.Data.Length == 3 && at < items*size; at += size {
			clear(args[i].Bytes[at+size/4*3 : at+size])
		}
	}
	return args
}

func run(t *testing.T, kernel *ir.Kernel, items uint64, args ...launch.Arg) []check.Finding {
	t.Helper()
	return runOver(t, kernel, launch.Range{Dims: 1, Global: [3]uint64{items, 1, 1}}, args...)
}

func runOver(t *testing.T, kernel *ir.Kernel, r launch.Range, args ...launch.Arg) []check.Finding {
	t.Helper()
	executable, err := interp.New().Load(kernel, check.Safe)
	if err != nil {
		t.Fatal(err)
	}
	defer executable.Release()
	findings, err := executable.Run(t.Context(), &launch.Launch{Range: r, Args: args})
	if err != nil {
		t.Fatal(err)
	}
	return findings
}
