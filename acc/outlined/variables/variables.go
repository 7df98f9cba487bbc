// Package variables lets a loop reach the variables of other packages, which need not export them, and which its own
// package need not import. It is only for the code that "kiln go" generates.
package variables

import "sync"

var addresses sync.Map

// Add notes the address of a variable, whose name includes its package's path.
func Add(name string, address any) bool {
	addresses.Store(name, address)
	return true
}

// Find returns an address, or nil if that variable has not been initialised yet.
func Find(name string) any {
	address, _ := addresses.Load(name)
	return address
}
