package alloc

import (
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func adviseHugePages(pages []byte) {
	_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // A kernel without huge pages gives small ones.
}

// systemCapacity is the machine's memory and swap, or its container's limit if that is less.
func systemCapacity() int64 {
	least := int64(math.MaxInt64)
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		least = (int64(info.Totalram) + int64(info.Totalswap)) * int64(info.Unit)
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			least = min(least, limit)
		}
	}
	return least
}
