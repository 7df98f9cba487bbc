//go:build linux && cgo && (amd64 || arm64)

package main

import "C"

import "github.com/kiln/kiln/internal/runtime/queue"

// tellTime gives the host and the device one clock, which is that of events.
func tellTime(name string, device handle, deviceOut, hostOut address) int32 {
	return answer(name, func(c *call) {
		find[*computeDevice](c, "device", device)
		need("host_timestamp", hostOut)
		need("device_timestamp", deviceOut)
		now := int64(queue.Now())
		store(deviceOut, now)
		store(hostOut, now)
	})
}

//export kilnGetDeviceAndHostTimer
func kilnGetDeviceAndHostTimer(device handle, deviceOut, hostOut address) int32 {
	return tellTime("clGetDeviceAndHostTimer", device, deviceOut, hostOut)
}

//export kilnGetHostTimer
func kilnGetHostTimer(device handle, out address) int32 {
	return tellTime("clGetHostTimer", device, out, out)
}
