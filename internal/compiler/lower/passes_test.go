package lower_test

import (
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/testkit/irtest"
)

func TestPasses(t *testing.T) {
	irtest.Run(t, lower.Pipeline, irtest.Parsed, func(c irtest.Case) error {
		_, err := lower.KernelWith(c.Options, c.Kernel, c.Launch, check.Safe)
		return err
	})
}
