package gpu

import (
	"flag"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/testkit/difftest"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

var long = flag.Bool("long", false, "run every test file on an OpenCL driver")

func TestMain(m *testing.M) {
	difftest.ServeIfWorker()
	os.Exit(m.Run())
}

// skipUnless skips for want of a tool or device, unless KILN_TEST_NEEDS names it, as CI does.
func skipUnless(t *testing.T, name string, err error) {
	t.Helper()
	if err != nil && isNeeded(name) {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func isNeeded(name string) bool { return strings.Contains(os.Getenv("KILN_TEST_NEEDS"), name) }

func onEachDevice(t *testing.T, test func(t *testing.T, d device.Discrete)) {
	for _, name := range []string{"cuda", "opencl"} {
		t.Run(name, func(t *testing.T) {
			d, err := registry.OpenGPU(name, pass.Options{Verify: true})
			skipUnless(t, name, err)
			test(t, d.(device.Discrete))
		})
	}
}

func eachFile(t *testing.T, test func(t *testing.T, path string)) {
	filetest.EachFile(t, "../tests", func(t *testing.T, path string) {
		t.Parallel()
		test(t, path)
	})
}

func TestFiles(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d device.Discrete) {
		eachFile(t, func(t *testing.T, path string) {
			switch {
			case d.Info().Name != "opencl" || *long:
				filetest.Test(t, path, d)
			case crc32.ChecksumIEEE([]byte(path))%8 == 0:
				filetest.TestBriefly(t, path, d)
			default:
				t.Skip("a vendor's compiler takes minutes over all the files: -long runs them")
			}
		})
	})
}

func TestRandomPrograms(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d device.Discrete) {
		for _, mode := range []fuzzgen.Mode{fuzzgen.WellDefined, fuzzgen.Faulty} {
			t.Run(string(mode), func(t *testing.T) {
				t.Parallel()
				h, err := difftest.NewFuzzer(t.Context(), difftest.Options{GPU: d.Info().Name})
				if err != nil {
					t.Fatal(err)
				}
				defer h.Close()
				compared := 0
				for seed := range uint64(8) {
					result, err := h.Try(mode, seed)
					compared += result.Compared
					if err != nil || result.Failure != nil {
						t.Fatal(err, result.Failure)
					}
				}
				if compared == 0 {
					t.Error("nothing was compared")
				}
			})
		}
	})
}
