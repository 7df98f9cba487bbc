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
