package device

import "fmt"

// Unsupported is the error of asking a device for what it cannot do, though another might.
type Unsupported string

func (u Unsupported) Error() string { return string(u) }

// Failure is an error of a device or its driver, not of what was asked of it.
type Failure string

func (f Failure) Error() string { return string(f) }

// Failuref formats a Failure.
func Failuref(format string, args ...any) error { return Failure(fmt.Sprintf(format, args...)) }
