package gpu

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/testkit/filetest"
)

// NVIDIA's assembler takes the PTX of each launch that the test files make.
func TestPTXAssembles(t *testing.T) {
	ptxas, err := exec.LookPath("ptxas")
	skipUnless(t, "ptxas", err)
	eachFile(t, func(t *testing.T, path string) {
		seen, folder := map[string]bool{}, t.TempDir()
		err := filetest.EachLaunch(path, func(kernel *ir.Kernel, l *launch.Launch) error {
			for _, level := range []check.Level{check.Safe, check.Off} {
				text, err := discrete.Text(discrete.PTX, kernel, level, l)
				if err != nil {
					return err
				} else if seen[text] {
					continue
				}
				seen[text] = true
				file := filepath.Join(folder, "kernel.ptx")
				if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
					return err
				}
				said, err := exec.Command(ptxas, "-arch=sm_90", "-o", file+".cubin", file).CombinedOutput()
				if err != nil || len(said) > 0 {
					t.Errorf("kernel %s, checks %s: %v\n%.2000s", kernel.Name, level, err, said)
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	})
}
