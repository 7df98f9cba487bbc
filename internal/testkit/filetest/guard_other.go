//go:build !unix

package filetest

// AllocateGuarded returns size bytes. Here they have no guard pages, so only stray writes are noticed.
func AllocateGuarded(size int) (memory []byte, free func() error, err error) {
	return make([]byte, size), func() error { return nil }, nil
}
