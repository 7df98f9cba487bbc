package cpu

import (
	"github.com/kiln/kiln/internal/backend"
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
