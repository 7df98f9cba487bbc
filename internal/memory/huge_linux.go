package memory

import "golang.org/x/sys/unix"

func adviseHugePages(pages []byte) {
	_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // A kernel without huge pages gives small ones.
}
