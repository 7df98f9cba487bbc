package clc_test

import (
	"testing"

	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

// The text is compiled by kiln's own front end and run on its CPU device, so no driver is needed.
func TestFiles(t *testing.T) {
	found, err := gpusim.Text()
	if err != nil {
		t.Skip(err)
	}
	d := gpusim.Open(found)
	filetest.EachFile(t, "../../../tests", func(t *testing.T, path string) {
		t.Parallel()
		filetest.Test(t, path, d)
	})
}
