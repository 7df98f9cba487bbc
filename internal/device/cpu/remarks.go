package cpu

import (
	"github.com/kiln/kiln/internal/back"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
)

// Remarks makes the executable a device.Remarker.
func (e *executable) Remarks(l *launch.Launch) (remarks []device.Remark, err error) {
	if l, err = l.Prepared(e.kernel); err != nil {
		return nil, err
	}
	defer e.recoverInto(&err)
	f, err := e.newFamily(l)
	if err != nil {
		return nil, err
	}
	program, _, err := e.compile(f, f.newVariant(f.describe(l, nil)), back.Options{})
	if err != nil {
		return nil, err
	}
	for _, r := range program.Remarks {
		remarks = append(remarks, device.Remark{Pos: r.Pos, Text: r.String()})
	}
	return remarks, nil
}
