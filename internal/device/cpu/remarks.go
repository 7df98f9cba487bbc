package cpu

import (
	"github.com/kiln/kiln/internal/back"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/variant"
	"github.com/kiln/kiln/internal/launch"
)

// Remarks makes the executable a device.Remarker.
func (e *executable) Remarks(l *launch.Launch) (remarks []device.Remark, err error) {
	err = e.variants.Inspect(l, func(request variant.Request) error {
		program, _, err := e.compile(request, back.Options{})
		if err != nil {
			return err
		}
		for _, r := range program.Remarks {
			remarks = append(remarks, device.Remark{Pos: r.Pos, Text: r.String()})
		}
		return nil
	})
	return remarks, err
}
