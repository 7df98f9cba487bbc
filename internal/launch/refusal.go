package launch

import "fmt"

// Refusal is the error for a kernel that is past one of the compiler's limits. The source is to blame, not the device.
type Refusal string

// Refusef formats a Refusal.
func Refusef(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

func (r Refusal) Error() string { return string(r) }
