package arm64

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/testkit/backtest"
)

// assemble returns what GNU as makes of text.
func assemble(t *testing.T, text string) []byte {
	as := "aarch64-linux-gnu-as"
	if _, err := exec.LookPath(as); err != nil || runtime.GOOS != "linux" {
		t.Skip(as, "is not installed")
	}
	object := filepath.Join(t.TempDir(), "code.o")
	if err := os.WriteFile(object+".s", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command(as, "-march=armv8-a", "-o", object, object+".s").CombinedOutput()
	if err != nil || len(out) > 0 {
		t.Fatalf("%v\n%.2000s", err, out)
	}
	file, err := elf.Open(object)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	code, err := file.Section(".text").Data()
	if err != nil {
		t.Fatal(err)
	}
	return code
}

// Whole listings must assemble to the very same bytes, jumps included. Only the pool's address is left out.
func TestEncodingAgreesWithGNU(t *testing.T) {
	const spacing = 1 << 15 // each function starts at a multiple of this
	var text strings.Builder
	var codes [][]byte
	add := func(c backtest.Case) {
		e := newEmitter(selectInstructions(c.Func), true)
		code := e.Assemble(&e.Program, e)
		listing, _, _ := strings.Cut(code.Listing, "\t.data\n")
		before, after, _ := strings.Cut(listing, "\tadr x26, pool // in four instructions\n")
		clear(code.Bytes[4*strings.Count(before, "\n"):][:16])
		n := len(codes)
		local := strings.NewReplacer(".L", fmt.Sprint(".L", n, "_"), "host", fmt.Sprint("host", n))
		fmt.Fprintf(&text, ".org %d\n%s\t.skip 16\n%s", n*spacing, before, local.Replace(after))
		codes = append(codes, code.Bytes[:len(code.Bytes)-e.Pool.Size()])
	}
	for c := range backtest.Operations(New()) {
		add(c)
	}
	generator := backtest.NewGenerator(New())
	for seed := range *seeds / 4 {
		add(generator.Case(seed, 120))
	}
	fmt.Fprintf(&text, ".org %d\n", len(codes)*spacing)
	theirs, wrong := assemble(t, text.String()), 0
	for n, code := range codes {
		for at := 0; at < len(code) && wrong < 20; at += 4 {
			if got, want := code[at:][:4], theirs[n*spacing+at:][:4]; !bytes.Equal(got, want) {
				t.Errorf("function %d at %#x: encoded % x, want % x", n, at, got, want)
				wrong++
			}
		}
	}
}
