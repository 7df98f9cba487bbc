//go:build unix

package jit

import "golang.org/x/sys/unix"

func mapPages(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func unmapPages(memory []byte) error { return unix.Munmap(memory) }

func makeExecutable(memory []byte) error { return unix.Mprotect(memory, unix.PROT_READ|unix.PROT_EXEC) }

func makeGuard(memory []byte) error { return unix.Mprotect(memory, unix.PROT_NONE) }
