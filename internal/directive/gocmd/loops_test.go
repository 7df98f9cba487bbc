package gocmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/testkit/gotest"
)

func TestLoopsPrintWhatTheSerialProgramPrints(t *testing.T) {
	const loops = "./testdata/loops"
	want, program := gotest.Serial(t, loops), gotest.Build(t, loops)
	for _, device := range []string{"cpu", "opencl", "cuda"} {
		t.Run(device, func(t *testing.T) {
			if testing.Short() && device == "opencl" {
				t.Skip("a vendor's compiler may take a second for each of the loops")
			}
			log := gotest.Compare(t, program, want, device)
			for _, place := range launches(t) {
				if !strings.Contains(log, "acc: loop "+place+" on ") {
					t.Errorf("the loop at %s was never launched", place)
				}
			}
		})
	}
	t.Run("no races", func(t *testing.T) { gotest.Compare(t, program, want, "cpu", "KILN_CHECKS=all") })
}

// launches lists the parallel loops of the test's program that have iterations.
func launches(t *testing.T) (places []string) {
	names, err := filepath.Glob("testdata/loops/*.go")
	if err != nil || len(names) == 0 {
		t.Fatal(names, err)
	}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if strings.Contains(line, "//acc:parallel loop") && !strings.Contains(line, "// empty") {
				places = append(places, fmt.Sprintf("%s:%d", filepath.Base(name), i+1))
			}
		}
	}
	return places
}
