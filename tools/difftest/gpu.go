//go:build !nogpu

package main

// The tag nogpu leaves this out, for a static binary.
import _ "github.com/kiln/kiln/gpu"
