package diskcache

import (
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
)

// privateFolder returns a folder's path without links. It fails if another user could reach into the folder, or put
// another in its place.
func privateFolder(folder string) (string, error) { return checkPath(folder, true) }

// makeFolder makes nothing below a folder that is unfit. Root, run with a user's HOME, would lock that user out of it.
func makeFolder(folder string) error {
	for path := folder; ; path = filepath.Dir(path) {
		if _, err := checkPath(path, path == folder); err == nil {
			return os.MkdirAll(folder, 0o700)
		} else if !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
			return err
		}
	}
}

// checkPath is privateFolder, but unless isPrivate is set it asks no more of the folder than of those above it.
func checkPath(folder string, isPrivate bool) (string, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return "", err
	}
	for path := folder; ; path, isPrivate = filepath.Dir(path), false {
		info, err := os.Lstat(path)
		if err != nil {
			return "", err
		}
		switch owner, mode := int(info.Sys().(*syscall.Stat_t).Uid), info.Mode(); {
		case owner != os.Geteuid() && (owner != 0 || isPrivate):
			return "", fmt.Errorf("%s belongs to another user", path)
		case isPrivate && mode&0o077 != 0, mode&0o022 != 0 && mode&fs.ModeSticky == 0:
			return "", fmt.Errorf("%s is open to other users", path)
		case path == filepath.Dir(path):
			return folder, nil
		}
	}
}

// checkFileSize fails if writing a file of that size would raise SIGXFSZ, which kills a host that is not in Go.
func checkFileSize(size int) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	if uint64(size) > limit.Cur {
		return fmt.Errorf("this process may write no file of over %d bytes", limit.Cur)
	}
	return nil
}

// buildID is the go command's hash of the program or the shared library that this code is in.
func buildID() (string, error) {
	path, err := ownFile()
	if err != nil {
		return "", err
	}
	file, err := elf.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	if section := file.Section(".note.go.buildid"); section != nil {
		// The go command's own have four parts. Other builders may put a fixed word there.
		if note, err := section.Data(); err != nil || strings.Count(string(note), "/") >= 3 {
			return string(note), err
		}
	}
	return "", fmt.Errorf("%s has no build ID", path)
}

// ownFile finds the file that this code was loaded from. If that has been replaced since, the kernel adds " (deleted)"
// to its name, so that it cannot be opened.
func ownFile() (string, error) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return "", err
	}
	here := reflect.ValueOf(privateFolder).Pointer()
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil && start <= here && here < end {
			_, path, _ := strings.Cut(line, "/")
			return "/" + strings.TrimSuffix(path, "\n"), nil
		}
	}
	return "", errors.New("the program is not in /proc/self/maps")
}
