package sanitize_test

import (
	"testing"

	"github.com/kiln/kiln/internal/compiler/sanitize"
	"github.com/kiln/kiln/internal/testkit/irtest"
)

func TestPasses(t *testing.T) {
	irtest.Run(t, sanitize.Pipeline, irtest.Parsed, func(c irtest.Case) error {
		c.Launch.Args[0].ReadOnly = c.Settings["first-argument"] == "read-only"
		if arg := &c.Launch.Args[0]; c.Settings["first-argument"] == "recorded" {
			arg.Reads, arg.Writes = make([]byte, len(arg.Bytes)), make([]byte, len(arg.Bytes))
		}
		c.Launch.Strict = c.Settings["strict"] == "yes"
		_, err := sanitize.Kernel(c.Options, c.Kernel, c.Launch)
		return err
	})
}
