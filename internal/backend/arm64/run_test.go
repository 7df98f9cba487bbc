package arm64

import (
	"flag"
	"runtime"
	"testing"

	"github.com/kiln/kiln/internal/sys/jit"
	"github.com/kiln/kiln/internal/testkit/backtest"
)

var seeds = flag.Uint64("seeds", 200, "how many random functions to run")

func needNEON(t *testing.T) {
	if runtime.GOARCH != "arm64" || !jit.Supported() {
		t.Skip("this system cannot run the code; .ci/arm64 runs it under emulation")
	}
}

func TestOperations(t *testing.T) {
	needNEON(t)
	for c := range backtest.Operations(New()) {
		if err := c.Check(New()); err != nil {
			t.Error(err)
		}
	}
}

func TestRandomFunctions(t *testing.T) {
	needNEON(t)
	generator := backtest.NewGenerator(New())
	for _, statements := range []int{2, 12, 120} {
		for seed := range *seeds {
			if err := generator.Case(seed, statements).Check(New()); err != nil {
				t.Fatalf("%d statements: %v\n%.4000v", statements, err, generator.Case(seed, statements).Func)
			}
		}
	}
}
