// Package golang compares kernels written in Go with their OpenCL C twins, and with the same loops in plain Go on
// all cores:
//
//	go test ./bench/golang -run '^$' -bench Twins
package golang
