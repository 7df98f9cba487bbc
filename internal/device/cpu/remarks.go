package cpu

import (
	"fmt"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/compiler/simd"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/launch"
)

// Remarks makes the executable a device.Remarker.
func (e *executable) Remarks(l *launch.Launch) (remarks []device.Remark, err error) {
	err = e.variants.Inspect(l, func(job specialize.Job) error {
		program, _, err := e.compile(job, backend.Options{})
		if err != nil {
			return err
		}
		for _, r := range program.Remarks {
			remarks = append(remarks, device.Remark(r))
		}
		return nil
	})
	return remarks, err
}

// logRemarks gives each remark once, however many variants it is made on.
func (e *executable) logRemarks(program *simd.Program) {
	for _, r := range program.Remarks {
		if !r.Pos.IsKnown() {
			continue
		}
		line := fmt.Sprintf("speed: %s: %s: line %d %s\n", e.kernel.Label(), r.Pos.File.Name, r.Pos.Line, r.Text)
		if _, isKnown := e.remarked.LoadOrStore(line, true); !isKnown {
			_, _ = fmt.Fprint(e.device.remarks, line)
		}
	}
}
