package registry

import (
	"errors"

	"github.com/kiln/kiln/internal/device"
)

func cpuISAs() []string   { return nil }
func cpuPasses() []string { return nil }

func cpuNew(string, int, []string) (device.Device, error) {
	return nil, errors.New("this build has no back end")
}
