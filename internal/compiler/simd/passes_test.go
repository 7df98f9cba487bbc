package simd_test

import (
	"testing"

	"github.com/kiln/kiln/internal/backend/x86"
	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/simd"
	"github.com/kiln/kiln/internal/testkit/irtest"
)

// The files are for AVX2, which has 8 lanes. Nothing in them is run, so any machine can check them.
func TestPasses(t *testing.T) {
	irtest.Run(t, simd.Pipeline, irtest.Optimised, func(c irtest.Case) error {
		var strategy *abi.Strategy
		if c.Settings["strategy"] == "refill" {
			strategy = &abi.Strategy{Parts: 1, Refills: true}
		}
		_, err := simd.Compile(c.Unit, x86.New(x86.AVX2), strategy)
		return err
	})
}
