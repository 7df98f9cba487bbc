//go:build !amd64 && !arm64

package cpu

func targets() []target { return nil }
