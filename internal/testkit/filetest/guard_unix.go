//go:build unix

package filetest

import (
	"os"

	"golang.org/x/sys/unix"
)

// AllocateGuarded returns at least size bytes between two pages that cannot be touched.
func AllocateGuarded(size int) (memory []byte, free func() error, err error) {
	page := os.Getpagesize()
	size = (size/page + 1) * page
	all, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, nil, err
	}
	memory = all[page : page+size : page+size]
	return memory, func() error { return unix.Munmap(all) }, unix.Mprotect(memory, unix.PROT_READ|unix.PROT_WRITE)
}
