package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/testkit/gotest"
)

func TestPrintsWhatTheSerialProgramPrints(t *testing.T) {
	want, program := gotest.Serial(t, "."), gotest.Build(t, ".")
	for device, transfers := range map[string]bool{"cpu": false, "opencl": true, "cuda": true} {
		t.Run(device, func(t *testing.T) {
			log := gotest.Compare(t, program, want, device)
			if copies := strings.Count(log, "acc: copy "); copies > 0 != transfers || copies > 5 {
				t.Errorf("the 816 rows took %d transfers:\n%s", copies, log)
			}
		})
	}
}

// broken returns the flag that builds the example with some changes, and the place of a statement in the result.
func broken(t *testing.T, statement string, changes ...string) (flag, place string) {
	original, err := filepath.Abs("main.go")
	must(t, err)
	text, err := os.ReadFile(original)
	must(t, err)
	changed := strings.NewReplacer(changes...).Replace(string(text))
	source, overlay := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "overlay.json")
	listing, err := json.Marshal(map[string]any{"Replace": map[string]string{original: source}})
	must(t, err)
	must(t, os.WriteFile(source, []byte(changed), 0o600))
	must(t, os.WriteFile(overlay, listing, 0o600))
	before, _, _ := strings.Cut(changed, statement)
	return "-overlay=" + overlay, fmt.Sprintf("main.go:%d:", strings.Count(before, "\n")+1)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestSteppedPointerIsRefused(t *testing.T) {
	flag, place := broken(t, "out = out[1:]",
		"(total int) {", "(total int) {\n\tout := make([]uint8, img.W*img.H)",
		"total += code", "total += code\n\t\t\t\tout[0] = uint8(code)\n\t\t\t\tout = out[1:]")
	program, messages := gotest.TryBuild(t, flag, ".")
	if program != "" {
		t.Error("it was built")
	}
	expect(t, messages, place+"5: error: out is carried from one iteration to the next",
		"out := out[((y-1)*(img.W-1-1)+x-1):]")
}

func TestWrongIndependentIsARace(t *testing.T) {
	flag, place := broken(t, "[code] += 1",
		"collapse(2)", "collapse(2) independent", "ripples(1024, 768)", "ripples(128, 128)")
	_, log, err := gotest.Run(gotest.Build(t, flag, "."), "KILN_CHECKS=all", "KILN_DEVICE=cpu")
	if err == nil {
		t.Error("it did not fail")
	}
	expect(t, log, "panic: "+place, "data-race", "by another iteration", "put //acc:atomic", "[code] += 1")
}
