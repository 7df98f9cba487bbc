//go:build !amd64

package x86

func host() processor { return processor{} }
