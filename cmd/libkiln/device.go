//go:build linux && cgo && (amd64 || arm64)

package main

// #include "host.h"
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	_ "github.com/kiln/kiln/gpu" // for KILN_DEVICE
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/sys/threadpool"
	"github.com/kiln/kiln/internal/workbench/hosted"
)

// The largest images, in pixels.
const maxImageSide, maxImageDepth, maxImageBuffer = C.KILN_IMAGE_SIDE, C.KILN_IMAGE_DEPTH, C.KILN_IMAGE_BUFFER

// The platform and the device have their handles from C, which gives them out before Go has started.
var (
	platformHandle = handle(unsafe.Pointer(&C.kiln_roots[0]))
	deviceHandle   = handle(unsafe.Pointer(&C.kiln_roots[1]))
)

type platform struct{ object }

func (*platform) kind() kind { return kind{"a platform", cl.INVALID_PLATFORM} }

type computeDevice struct{ object }

func (*computeDevice) kind() kind { return kind{"a device", cl.INVALID_DEVICE} }

// checkDevices makes sure that a list names nothing but the device.
func checkDevices(c *call, name string, list []handle) {
	for _, h := range list {
		findOr[*computeDevice](c, cl.INVALID_DEVICE, "an entry of "+name, h)
	}
}

// The device's limits. The host may be told lower ones.

func toldGroupSize() uint64 { return uint64(C.kiln_device.told.group_size) }
func maxGroupSize() uint64  { return uint64(C.kiln_device.max_group_size) }
func groupMultiple() uint64 { return uint64(C.kiln_device.lanes) }
func maxLocalBytes() int64  { return int64(C.kiln_device.local_bytes) }
func maxAllocation() uint64 { return uint64(C.kiln_device.max_allocation) }

// settings are what the environment says, apart from the choice of device.
type settings struct{ logAPI, failOnFault, strict bool }

var environment = sync.OnceValue(func() settings {
	return settings{
		logAPI:      strings.Contains(","+os.Getenv("KILN_LOG")+",", ",api,"),
		failOnFault: os.Getenv("KILN_ON_FAULT") == "fail",
		strict:      os.Getenv("KILN_STRICT") == "1",
	}
})

// chosenDevice is the device and the checks that the environment names.
type chosenDevice struct {
	device.Device
	checks       check.Level
	suppressions hosted.Suppressions
}

var openDevice = sync.OnceValues(func() (d chosenDevice, err error) {
	if mode := os.Getenv("KILN_ON_FAULT"); mode != "" && mode != "fail" && mode != "continue" {
		return d, fmt.Errorf("KILN_ON_FAULT is %q: it must be continue or fail", mode)
	}
	if as := os.Getenv("KILN_AS"); as != "" && as != "cpu" && as != "gpu" {
		return d, fmt.Errorf("KILN_AS is %q: it must be cpu or gpu", as)
	}
	if d.checks, err = registry.Checks(""); err != nil {
		return d, err
	}
	if d.suppressions, err = hosted.ReadSuppressions(os.Getenv(hosted.SuppressionsVariable)); err != nil {
		return d, fmt.Errorf("%s: %w", hosted.SuppressionsVariable, err)
	}
	threadpool.BePatient()
	if d.Device, err = registry.Open(""); err == nil {
		record(hosted.Entry{})
	}
	return d, err
})

func mustOpenDevice() chosenDevice {
	d, err := openDevice()
	if err != nil {
		refuseLoudly(cl.DEVICE_NOT_FOUND, "%v", err)
	}
	return d
}

// kilnDescribeDevice corrects what listing.c has found out about the CPU, when the environment asks for more than that.
//
//export kilnDescribeDevice
func kilnDescribeDevice() int32 {
	return answer("clGetDeviceIDs", func(*call) {
		d := mustOpenDevice()
		about, facts := d.Info(), &C.kiln_device
		description := unsafe.Slice((*byte)(unsafe.Pointer(&facts.description)), len(facts.description)-1)
		clear(description[copy(description, about.Description):])
		_, isDiscrete := d.Device.(device.Discrete)
		facts.is_gpu, facts.is_discrete = C.bool(about.IsGPU), C.bool(isDiscrete)
		facts.threads, facts.lanes = C.uint32_t(about.Threads), C.uint32_t(max(about.Lanes, 1))
		facts.max_group_size = cmp.Or(C.uint64_t(about.MaxGroupSize), facts.max_group_size)
		facts.local_bytes = cmp.Or(C.uint64_t(about.MaxLocalBytes), facts.local_bytes)
		if isDiscrete {
			facts.memory_bytes = C.uint64_t(about.MemoryBytes)
			facts.max_allocation = min(facts.max_allocation, C.uint64_t(about.MaxBufferBytes))
		}
	})
}
