package gpu

import (
	"errors"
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
		assembleAt := func(level check.Level) func(*ir.Kernel, *launch.Launch) error {
			return func(kernel *ir.Kernel, l *launch.Launch) error {
				text, err := discrete.Text(discrete.PTX, kernel, level, l)
				if seen[text] || l.GroupSize() > 1024 {
					return nil
				} else if err != nil {
					return err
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
				return nil
			}
		}
		err := errors.Join(filetest.EachLaunch(path, assembleAt(check.Safe)),
			filetest.EachLaunch(path, assembleAt(check.Off)), filetest.EachLaunchWithEveryCheck(path, assembleAt(check.All)))
		if err != nil {
			t.Error(err)
		}
	})
}
