// Package cuda has the numbers and the containers of CUDA's driver and runtime.
package cuda

import "github.com/kiln/kiln/cmd/libkiln/internal/cl"

// Version is the release of CUDA whose structures these are.
const Version = 13020

// The errors, which the driver and the runtime number alike. They travel as statuses, of which OpenCL's are negative.
const (
	InvalidValue         cl.Status = 1
	OutOfMemory          cl.Status = 2
	InvalidConfiguration cl.Status = 9
	InvalidPitch         cl.Status = 12
	InvalidSymbol        cl.Status = 13
	InvalidDirection     cl.Status = 21
	InvalidFunction      cl.Status = 98
	NoDevice             cl.Status = 100
	InvalidDevice        cl.Status = 101
	InvalidImage         cl.Status = 200
	NoKernelImage        cl.Status = 209
	InvalidPTX           cl.Status = 218
	FileNotFound         cl.Status = 301
	InvalidHandle        cl.Status = 400
	NotFound             cl.Status = 500
	NotReady             cl.Status = 600
	FailedAssertion      cl.Status = 710
	LaunchFailure        cl.Status = 719
	NotPermitted         cl.Status = 800
)

// ErrorFor gives the error that stands for a status of the code that CUDA's functions share with OpenCL's.
func ErrorFor(status cl.Status) cl.Status {
	switch {
	case status > 0:
		return status
	case status == cl.DEVICE_NOT_FOUND:
		return NoDevice
	case status == cl.OUT_OF_HOST_MEMORY || status == cl.OUT_OF_RESOURCES || status == cl.INVALID_BUFFER_SIZE:
		return OutOfMemory
	}
	return InvalidValue
}

// Direction is a cudaMemcpyKind.
type Direction uint32

// The directions.
const (
	HostToHost Direction = iota
	HostToDevice
	DeviceToHost
	DeviceToDevice
	Inferred
)

// The limits of a launch.
const (
	WarpSize      = 32
	MaxBlockSize  = 1024
	MaxBlockDepth = 64
	MaxGridWidth  = 1<<31 - 1
	MaxGridSide   = 65535
	SharedBytes   = 48 << 10
)

// LaunchConfiguration is a cudaLaunchConfig_t.
type LaunchConfiguration struct {
	Grid, Block                     [3]uint32
	SharedBytes, Stream, Attributes uint64
	AttributeCount                  uint32
}

// LaunchAttribute is a cudaLaunchAttribute.
type LaunchAttribute struct {
	id, _ uint32
	value [16]uint32
}

// JoinsBlocks reports whether it asks for blocks to run together. Other attributes are hints.
func (a LaunchAttribute) JoinsBlocks() bool {
	const cooperative, clusterSize = 2, 4
	return a.id == cooperative && a.value[0] != 0 || a.id == clusterSize && max(a.value[0], a.value[1], a.value[2]) > 1
}
