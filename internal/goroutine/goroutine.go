// Package goroutine tells goroutines apart, for callers that have no context to carry a mark in or cannot trust one.
package goroutine

import (
	"bytes"
	"runtime"
	"strconv"
)

// ID returns the calling goroutine's number, which only its stack trace gives. It takes microseconds.
func ID() uint64 {
	var trace [40]byte
	id, _ := strconv.ParseUint(string(bytes.Fields(trace[:runtime.Stack(trace[:], false)])[1]), 10, 64)
	return id
}
