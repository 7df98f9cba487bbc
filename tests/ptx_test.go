package tests

import (
	"hash/crc32"
	"testing"

	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

// TestThroughPTX runs the files from the PTX that a GPU would get, which tests that back end and the front end alike.
func TestThroughPTX(t *testing.T) {
	host, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Skip(err)
	}
	d := gpusim.Open(gpusim.PTX(host))
	filetest.EachFile(t, ".", func(t *testing.T, path string) {
		if !*long && crc32.ChecksumIEEE([]byte(path))%4 != 0 {
			t.Skip("-long runs this file")
		}
		filetest.Test(t, path, d)
	})
}
