// Gohost uses the driver from Go. Its own runtime must keep its signals: a failure is a hang or a crash.
package main

// #cgo LDFLAGS: -lOpenCL
// #include "../process.h"
import "C"

import (
	"os"
	"runtime"
)

func checkRuntime() {
	runtime.GC() // needs SIGURG to stop the loop in main
	defer func() { _ = recover() }()
	*(*int)(nil) = 0
}

func main() {
	go func() {
		for {
		}
	}()
	runtime.LockOSThread()
	before := C.process_now()
	C.find_device()
	checkRuntime()
	C.start()
	for range 10 {
		C.launches(20)
		checkRuntime()
	}
	C.expect_unchanged(&before, 0)
	os.Exit(int(C.finish()))
}
