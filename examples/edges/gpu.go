//go:build !nogpu

package main

// This lets KILN_DEVICE name a GPU. The tag nogpu leaves it out, for a static binary.
import _ "github.com/kiln/kiln/gpu"
