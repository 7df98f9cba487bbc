package launch

import "fmt"

// Refusal is the error for a kernel that is past one of the compiler's limits. It is the source's fault, not the device's.
type Refusal string

// Refusef formats a Refusal.
func Refusef(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

func (r Refusal) Error() string { return string(r) }
