//go:build !linux

package alloc

import "math"

// adviseHugePages does nothing: only Linux gives huge pages on request to an ordinary process.
func adviseHugePages([]byte) {}

// systemCapacity sets no limit: Windows refuses what it cannot hold, and macOS grows its swap.
func systemCapacity() int64 { return math.MaxInt64 }
