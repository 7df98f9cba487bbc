package compiled

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/launch"
)

// sample links a program that uses every part of a binary: options, both kinds of header and a library. Its kernel
// stores 2 * (100 + 20 + 3).
func sample(t *testing.T) *Program {
	t.Chdir(t.TempDir())
	err := errors.Join(os.Mkdir("include", 0o700), os.WriteFile("include/disk.h", []byte("#define DISK 100\n"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	must := func(p *Program, log string, err error) *Program {
		if err != nil {
			t.Fatal(log)
		}
		return p
	}
	const text = "#include <disk.h>\n#include \"given.h\"\n" +
		"kernel void k(global int *out) { *out = twice(DISK + GIVEN + OPTION); }"
	caller := must(Compile([]byte(text), "-I include -D OPTION=3 -Werror",
		[]File{{"given.h", []byte("#define GIVEN 20\nint twice(int);")}}))
	callee := must(Compile([]byte("int twice(int x) { return 2 * x; } // caf\xe9"), "", nil))
	if err := os.RemoveAll("include"); err != nil {
		t.Fatal(err)
	}
	return must(Link(Executable, caller, must(Link(Library, callee))))
}

func checkSample(t *testing.T, data []byte) {
	t.Helper()
	opened, err := Open(data)
	if err != nil {
		t.Fatal(err)
	}
	built, log, err := opened.Rebuild("")
	if err != nil {
		t.Fatal(log)
	}
	executable, err := interp.New().Load(built.Module.Kernels[0], check.Safe)
	if err != nil {
		t.Fatal(err)
	}
	out := make([]byte, 4)
	_, err = executable.Run(t.Context(),
		&launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{1, 1, 1}}, Args: []launch.Arg{{Bytes: out}}})
	if got := binary.LittleEndian.Uint32(out); err != nil || got != 246 {
		t.Errorf("got %d and %v, want 246", got, err)
	}
}

func TestBinaryNeedsNoFiles(t *testing.T) { checkSample(t, sample(t).Binary()) }

// The fixtures are binaries as releases have written them, and must never be changed. They are of sample, but for
// version 3, which links two modules of SPIR-V that give the same result.
func TestEveryVersionOpens(t *testing.T) {
	for version := 1; version <= formatVersion; version++ {
		data, err := os.ReadFile(filepath.Join("testdata", fmt.Sprintf("version%d.bin", version)))
		if err != nil {
			t.Fatal(err)
		}
		checkSample(t, data)
	}
}

// The fixture is of the first release. Its pointers have no address space, and it has names that 3.0 reserves.
func TestVersion1KeepsItsLanguage(t *testing.T) {
	data, err := os.ReadFile("testdata/version1-cl3.bin")
	if err != nil {
		t.Fatal(err)
	}
	checkSample(t, data)
}

func TestDamagedBinariesAreRefused(t *testing.T) {
	data := sample(t).Binary()
	for i := range data {
		changed := bytes.Clone(data)
		changed[i] ^= 0x81
		for _, damaged := range [][]byte{data[:i], changed} {
			if _, err := Open(damaged); err == nil {
				t.Fatalf("damage at byte %d was not noticed", i)
			}
		}
	}
	data[len(magic)] = formatVersion + 1
	if _, err := Open(data); err == nil || !strings.Contains(err.Error(), "format version") {
		t.Errorf("a later version gave %v", err)
	}
}

func TestLinkOptions(t *testing.T) {
	for options, want := range map[string]Kind{
		"": Executable, "-cl-fast-relaxed-math": Executable, "-enable-link-options -create-library": Library,
		"-enable-link-options": 0, "-DX": 0,
	} {
		if got, err := ParseLinkOptions(options); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d and %v, want %d", options, got, err, want)
		}
	}
}
