package random

import (
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/interp"
)

func instructionSets() []string { return nil }

func optionalPasses() []string { return nil }

func openDevice(Config) (device.Device, error) { return interp.New(), nil }
