//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/kiln/kiln/cmd/libkiln/internal/cl"
	_ "github.com/kiln/kiln/gpu" // for KILN_DEVICE
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/workbench/hosted"
)

const (
	productName = "kiln"
	profile     = "FULL_PROFILE"
	apiVersion  = "OpenCL 3.0 kiln"
)

type platform struct{ object }

func (*platform) kind() kind { return kind{"a platform", cl.INVALID_PLATFORM} }

// thePlatform is the only one. The loader asks for it in every OpenCL program, so it costs next to nothing.
var thePlatform = sync.OnceValue(func() handle { return publish(&platform{}, nil) })

// checkPlatform takes null to mean kiln, as the specification lets a driver do.
func checkPlatform(c *call, h handle) {
	if h != 0 {
		find[*platform](c, "platform", h)
	}
}

// settings are what the environment says, apart from the choice of device.
type settings struct {
	logAPI      bool
	failOnFault bool
	strict      bool
}

var environment = sync.OnceValue(func() settings {
	return settings{
		logAPI:      strings.Contains(","+os.Getenv("KILN_LOG")+",", ",api,"),
		failOnFault: os.Getenv("KILN_ON_FAULT") == "fail",
		strict:      os.Getenv("KILN_STRICT") == "1",
	}
})

// openDevice opens the device that the environment names. It is nil, and standard error says why, if that is wrong.
var openDevice = sync.OnceValue(func() *computeDevice {
	d := &computeDevice{}
	var err error
	if mode := os.Getenv("KILN_ON_FAULT"); mode != "" && mode != "fail" && mode != "continue" {
		err = fmt.Errorf("KILN_ON_FAULT is %q: it must be continue or fail", mode)
	} else if d.checks, err = registry.Checks(""); err == nil {
		d.Device, err = registry.Open("")
	}
	if err != nil {
		fmt.Fprintln(standardError, "kiln:", err)
		return nil
	}
	record(hosted.Finding{})
	publish(d, nil)
	return d
})

//export kilnGetPlatformIDs
func kilnGetPlatformIDs(room uint32, out, countOut address) int32 {
	return answer("clGetPlatformIDs", func(*call) {
		need("platforms, like num_platforms,", out|countOut)
		storeList([]handle{thePlatform()}, room, out, countOut)
	})
}

//export kilnGetPlatformInfo
func kilnGetPlatformInfo(h handle, name uint32, room uint64, value, sizeOut address) int32 {
	return answer("clGetPlatformInfo", func(c *call) {
		checkPlatform(c, h)
		query{name, room, value, sizeOut}.from(info{
			cl.PLATFORM_PROFILE:                 profile,
			cl.PLATFORM_VERSION:                 apiVersion,
			cl.PLATFORM_NUMERIC_VERSION:         version(3, 0),
			cl.PLATFORM_NAME:                    productName,
			cl.PLATFORM_VENDOR:                  productName,
			cl.PLATFORM_EXTENSIONS:              "cl_khr_icd",
			cl.PLATFORM_EXTENSIONS_WITH_VERSION: versioned(version(1, 0), "cl_khr_icd"),
			cl.PLATFORM_HOST_TIMER_RESOLUTION:   uint64(0),
			cl.PLATFORM_ICD_SUFFIX_KHR:          "KILN",
		})
	})
}

//export kilnUnloadPlatformCompiler
func kilnUnloadPlatformCompiler(h handle) int32 {
	return answer("clUnloadPlatformCompiler", func(c *call) { find[*platform](c, "platform", h) })
}
