// Package tests holds the tests that are text files. README.md describes them.
package tests

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/testkit/filetest"
)

var update = flag.Bool("update", false, "rewrite the expectations that the interpreter does not meet")

func TestFiles(t *testing.T) {
	t.Run("interp", func(t *testing.T) { runFiles(t, interp.New(), *update) })
	for _, isa := range cpu.ISAs() {
		d, err := cpu.New(cpu.Options{ISA: isa, Verify: true})
		if err != nil {
			t.Fatal(err)
		}
		t.Run(isa, func(t *testing.T) { runFiles(t, d, false) })
	}
}

func runFiles(t *testing.T, d device.Device, rewrite bool) {
	paths, err := filepath.Glob("*/*.cl")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no test files: %v", err)
	}
	for _, path := range paths {
		path = filepath.ToSlash(path)
		t.Run(strings.TrimSuffix(path, ".cl"), func(t *testing.T) {
			if rewrite {
				if err := filetest.Update(path, d); err != nil {
					t.Fatal(err)
				}
			}
			if err := filetest.Check(path, d); err != nil {
				t.Error(err)
			}
		})
	}
}
