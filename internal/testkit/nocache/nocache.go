// Package nocache keeps a test, and the programs that it starts, from using the user's cache of compiled code.
// Every package whose tests can open a device by name imports it.
package nocache

import "os"

func init() { _ = os.Setenv("KILN_CACHE", "off") }
