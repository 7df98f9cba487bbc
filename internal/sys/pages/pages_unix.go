//go:build unix

package pages

import "golang.org/x/sys/unix"

func mapPages(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func unmapPages(memory []byte) error { return unix.Munmap(memory) }

// Protect changes the access to pages that Map returned.
func Protect(memory []byte, access Access) error {
	return unix.Mprotect(memory, [...]int{None: unix.PROT_NONE, ReadExecute: unix.PROT_READ | unix.PROT_EXEC}[access])
}
