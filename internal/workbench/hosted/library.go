package hosted

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
)

const (
	libraryName = "libkiln.so"
	modulePath  = "github.com/kiln/kiln"
)

// Library returns the path of the driver that belongs to an executable: the one beside it, or else one that is built
// into the user's cache, once for each build of the executable. It tells progress when it has to build.
func Library(executable string, progress io.Writer) (string, error) {
	if runtime.GOOS != "linux" {
		return "", fmt.Errorf("kiln's OpenCL driver exists only for Linux, not for %s", runtime.GOOS)
	}
	beside := filepath.Join(filepath.Dir(executable), libraryName)
	if _, err := os.Stat(beside); err == nil {
		return beside, nil
	}
	library, err := cachedLibrary(executable, progress)
	if err != nil {
		return "", fmt.Errorf("there is no %s, and it cannot be built: %w\n"+
			"  to make it, run this in kiln's source tree: go build -buildmode=c-shared -o %s ./cmd/libkiln", beside, err,
			beside)
	}
	return library, nil
}

func cachedLibrary(executable string, progress io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	own, err := os.Stat(executable)
	if err != nil {
		return "", err
	}
	library := filepath.Join(cache, "kiln", fmt.Sprintf("driver-%.8x", sha256.Sum256([]byte(executable))), libraryName)
	// The library is given its executable's time, so that any other build, older or newer, replaces it.
	if built, err := os.Stat(library); err == nil && built.ModTime().Equal(own.ModTime()) {
		return library, nil
	}
	if err := checkTools(); err != nil {
		return "", err
	}
	tree, err := sourceTree(executable)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(progress, "kiln: building the OpenCL driver into %s\n", library)
	if err := build(tree, library); err != nil {
		return "", err
	}
	return library, os.Chtimes(library, own.ModTime(), own.ModTime())
}

func checkTools() error {
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("the go command is not on the path")
	}
	compiler, err := runGo("", "env", "CC")
	if err != nil {
		return err
	}
	name, _, _ := strings.Cut(strings.TrimSpace(string(compiler)), " ")
	if _, err := exec.LookPath(name); err != nil {
		return fmt.Errorf("the C compiler %q is not on the path", name)
	}
	return nil
}

// sourceTree finds kiln's source: where this code was compiled, around the executable, or else the module's release.
func sourceTree(executable string) (string, error) {
	_, thisFile, _, _ := runtime.Caller(0)
	for _, path := range []string{thisFile, executable} {
		for ; filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
			module, _ := os.ReadFile(filepath.Join(path, "go.mod"))
			if bytes.HasPrefix(module, []byte("module "+modulePath+"\n")) {
				return path, nil
			}
		}
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Sum == "" {
		return "", errors.New("the source tree that kiln was built from cannot be found")
	}
	answer, err := runGo(os.TempDir(), "mod", "download", "-json", modulePath+"@"+info.Main.Version)
	if err != nil {
		return "", err
	}
	var module struct{ Dir string }
	err = json.Unmarshal(answer, &module)
	return module.Dir, err
}

// build puts the library in place in one step, since another kiln may be loading or building it.
func build(tree, library string) (err error) {
	if err := os.MkdirAll(filepath.Dir(library), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(library), "build-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	built := filepath.Join(scratch, libraryName)
	if _, err := runGo(tree, "build", "-buildmode=c-shared", "-buildvcs=false", "-o", built, "./cmd/libkiln"); err != nil {
		return err
	}
	return os.Rename(built, library)
}

func runGo(folder string, args ...string) ([]byte, error) {
	command := exec.Command("go", args...)
	command.Dir = folder
	command.Env = append(os.Environ(), "CGO_ENABLED=1", "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(complaints.Bytes()))
	}
	return output, nil
}
