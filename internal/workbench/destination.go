package workbench

// A file is written under another name beside its place and then renamed, so that it is whole or not there.

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// destination is a place that can be written.
type destination struct {
	path     string      // with links followed
	isFile   bool        // and not a pipe or a device, which is written directly
	existing fs.FileInfo // nil for a new file
}

// findDestination fails if path could not be written now.
func findDestination(path string) (destination, error) {
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return destination{}, err
	case existing.IsDir():
		return destination{}, errors.New("it is a folder")
	case !existing.Mode().IsRegular() || isStandardOutput(existing):
		return destination{path: path}, nil
	case existing.Mode().Perm()&0o222 == 0:
		return destination{}, errors.New("it is read-only")
	default:
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return destination{}, err
		}
	}
	if path, err = filepath.Abs(path); err != nil {
		return destination{}, err
	}
	to := destination{path: path, isFile: true, existing: existing}
	trial, err := to.createTemporary()
	if errors.Is(err, fs.ErrNotExist) {
		return to, errors.New("its folder does not exist")
	} else if err != nil {
		return to, err
	}
	return to, errors.Join(trial.Close(), os.Remove(trial.Name()))
}

// isStandardOutput recognises /dev/stdout when a shell has sent it to a file, which must not be replaced.
func isStandardOutput(file fs.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && os.SameFile(file, stdout)
}

// createTemporary does not use os.CreateTemp, whose files ignore the umask and are private.
func (to destination) createTemporary() (*os.File, error) {
	name := filepath.Join(filepath.Dir(to.path), fmt.Sprintf(".kiln-%016x.part", rand.Uint64()))
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// draft is a written file that is not yet in its place. The zero draft has nothing to move.
type draft struct{ temporary, final string }

// prepare writes the contents. The draft must be discarded, even after an error.
func (to destination) prepare(write func(io.Writer) error) (d draft, err error) {
	var file *os.File
	if !to.isFile {
		file, err = os.OpenFile(to.path, os.O_WRONLY|os.O_APPEND, 0)
	} else if file, err = to.createTemporary(); err == nil {
		d = draft{file.Name(), to.path}
	}
	if err != nil {
		return d, err
	}
	buffered := bufio.NewWriter(file)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil && to.existing != nil {
		_ = file.Chmod(to.existing.Mode().Perm()) // Some file systems have no modes.
		err = file.Sync()                         // so that a power cut cannot lose both the old and the new
	}
	return d, errors.Join(err, file.Close())
}

func (d draft) commit() error {
	if d.temporary == "" {
		return nil
	}
	return os.Rename(d.temporary, d.final)
}

func (d draft) discard() {
	if d.temporary != "" {
		_ = os.Remove(d.temporary) // It is gone if it was committed.
	}
}
