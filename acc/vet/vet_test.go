package vet_test

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/kiln/kiln/acc/vet"
)

// TestMistakes expects just what the "want" comments in testdata say.
func TestMistakes(t *testing.T) {
	analysistest.Run(t, "../..", vet.Analyzer, "./acc/vet/testdata/refused", "./acc/vet/testdata/kernels",
		"./acc/vet/testdata/offering", "./internal/directive/gocmd/testdata/loops/...")
}
