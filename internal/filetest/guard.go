package filetest

// AllocateGuarded lends the guarded memory of these tests to others.
func AllocateGuarded(size int) (memory []byte, free func() error, err error) {
	return allocateGuarded(size)
}
