//go:build !linux

package memory

// adviseHugePages does nothing: only Linux gives huge pages on request to an ordinary process.
func adviseHugePages([]byte) {}
