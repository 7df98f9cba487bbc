package cpu

import (
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/testkit/filetest"
)

// eachPassFile runs a test on each instruction set, for the file of each optional pass.
func eachPassFile(t *testing.T, test func(t *testing.T, isa, name, path string)) {
	for _, name := range Passes() {
		t.Run(name, func(t *testing.T) {
			onEachISA(t, func(t *testing.T, isa string) { test(t, isa, name, "../../../tests/lanes/pass-"+name+".cl") })
		})
	}
}

// The tests of package tests run the same files with every pass on.
func TestResultsHoldWithoutEachPass(t *testing.T) {
	eachPassFile(t, func(t *testing.T, isa, name, path string) {
		d := open(t, Options{ISA: isa, Threads: 2, Passes: pass.Options{Disabled: []string{name}}})
		if err := filetest.Check(path, d); err != nil {
			t.Error(err)
		}
	})
}

func TestCodeIsTheSameInEveryBuild(t *testing.T) {
	eachPassFile(t, func(t *testing.T, isa, _, path string) {
		d := open(t, Options{ISA: isa, Threads: 2}).(*cpu)
		err := filetest.EachLaunch(path, func(kernel *ir.Kernel, l *launch.Launch) error {
			first, err := newExecutable(d, kernel, check.Safe).Assembly(l)
			if second, _ := newExecutable(d, kernel, check.Safe).Assembly(l); second != first {
				t.Errorf("kernel %s compiles to\n%s\nand then to\n%s", kernel.Name, first, second)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	})
}
