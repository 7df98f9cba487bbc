//go:build !linux

package alloc

import "math"

// AdviseHugePages does nothing: only Linux gives huge pages on request to an ordinary process.
func AdviseHugePages([]byte) {}

// systemCapacity sets no limit: Windows refuses what it cannot hold, and macOS grows its swap.
func systemCapacity() int64 { return math.MaxInt64 }
