package opt_test

import (
	"testing"

	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/testkit/irtest"
)

func TestPasses(t *testing.T) {
	irtest.Run(t, opt.Pipeline, irtest.Lowered, func(c irtest.Case) error { return opt.Pipeline.Run(c.Unit) })
}
