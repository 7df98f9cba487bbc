//go:build unix

package alloc

import "golang.org/x/sys/unix"

func mapPages(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func unmapPages(mapping []byte) {
	_ = unix.Munmap(mapping) // If this fails, the pages merely stay mapped.
}
