//go:build !nogpu

package golang_test

// This lets KILN_DEVICE name a GPU. The tag nogpu leaves it out, for a static binary.
import _ "github.com/kiln/kiln/gpu"
