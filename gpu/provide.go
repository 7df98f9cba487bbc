//go:build !nogpu

package gpu

import (
	"github.com/kiln/kiln/gpu/internal/cuda"
	"github.com/kiln/kiln/gpu/internal/opencl"
	"github.com/kiln/kiln/internal/device/registry"
)

func init() {
	registry.Provide("cuda", cuda.Find)
	registry.Provide("opencl", opencl.Find)
}
