package registry

import (
	"io"
	"os"
	"slices"
	"strings"
)

// LogAcc is the topic of outlined loops' launches, and of the copies of Go memory to and from a device.
const LogAcc = "acc"

// Log returns where to write about a topic, or nil unless KILN_LOG names it.
func Log(topic string) io.Writer {
	if topics := variable("KILN_LOG"); topics != "" &&
		slices.Contains(strings.Split(strings.ToLower(topics), ","), topic) {
		return os.Stderr
	}
	return nil
}
