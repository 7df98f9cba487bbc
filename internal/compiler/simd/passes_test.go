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
		strategies := map[string]*abi.Strategy{
			"refill": {Parts: 1, Refills: true}, "scalars": {Scalars: 2}, "half": {Parts: 1, Half: true},
		}
		_, err := simd.Compile(c.Unit, x86.New(x86.AVX2), strategies[c.Settings["strategy"]])
		return err
	})
}
