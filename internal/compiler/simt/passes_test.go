package simt_test

import (
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/analysis"
	"github.com/kiln/kiln/internal/testkit/irtest"
)

// Besides the usual settings, "language: opencl" chooses the traits of OpenCL C in place of PTX, and
// "shadow: NAME" makes a local array a shadow that leaves no room for anything else.
func TestPasses(t *testing.T) {
	irtest.Run(t, simt.Pipeline, irtest.Optimised, func(c irtest.Case) error {
		job := simt.Job{
			Traits: discrete.PTX.Traits, Kernel: c.Kernel, Level: check.Safe, Units: 1,
			SpareLocalBytes: 1 << 16, MayReplay: true,
			Grouped:   analysis.FindFeatures(c.Func).NeedsGroupSize(),
			Block:     [3]int{int(c.Launch.Local[0]), 1, 1},
			Alignment: slices.Repeat([]int64{simt.MaxAlign}, len(c.Kernel.Params)),
			Silenced:  func(*ir.Site) bool { return false },
		}
		if c.Settings["language"] == "opencl" {
			job.Traits = discrete.OpenCLC.Traits
		}
		for _, object := range c.Func.Objects() {
			if object.Name == c.Settings["shadow"] {
				object.IsShadow, job.MaxLocalBytes = true, object.Size
			}
		}
		_, err := simt.Compile(c.Unit, job)
		return err
	})
}
