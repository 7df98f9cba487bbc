package workbench

// A file is written under another name beside its place and then renamed, so that it is whole or not there.

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/workbench/array"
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

// findResultDestination also refuses to put a result in place of a kernel or a job, which only a slip would ask for.
func findResultDestination(path string) (destination, error) {
	to, err := findDestination(path)
	if err == nil && to.existing != nil && slices.Contains([]string{".cl", ".h", ".toml", ".sim"}, strings.ToLower(filepath.Ext(path))) {
		return to, errors.New("that would replace a source file or a job: name another file")
	}
	return to, err
}

// Writer writes a file, whole or not at all.
type Writer func(contents func(io.Writer) error) error

// ResultWriter checks now that a result can be written to path.
func ResultWriter(path string) (Writer, error) { return newWriter(path, findResultDestination) }

// JobWriter checks now that a job can be written to path.
func JobWriter(path string, mayReplace bool) (Writer, error) {
	return newWriter(path, func(path string) (destination, error) {
		to, err := findDestination(path)
		switch {
		case err != nil || !to.isFile:
		case !isJob(path):
			err = errors.New("a job's name ends in .toml")
		case to.existing != nil && to.existing.Size() > 0 && !mayReplace:
			err = errors.New("it exists: add --force to replace it, or name another file with -o")
		}
		return to, err
	})
}

func newWriter(path string, find func(string) (destination, error)) (Writer, error) {
	to, err := find(path)
	if err != nil {
		return nil, Usagef("cannot write %s: %v", path, array.Cause(err))
	}
	return func(contents func(io.Writer) error) error {
		_, err := writeOutputs(context.Background(), []output{{path, to, contents}})
		return err
	}, nil
}

// Bytes writes contents that are in memory.
func (write Writer) Bytes(contents []byte) error {
	return write(func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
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

// pending is a written file that is not yet in its place. The zero value has nothing to move.
type pending struct{ temporary, final string }

// prepare writes the contents. The result must be discarded, even after an error.
func (to destination) prepare(write func(io.Writer) error) (p pending, err error) {
	var file *os.File
	if !to.isFile {
		file, err = os.OpenFile(to.path, os.O_WRONLY|os.O_APPEND, 0)
	} else if file, err = to.createTemporary(); err == nil {
		p = pending{file.Name(), to.path}
	}
	if err != nil {
		return p, err
	}
	buffered := bufio.NewWriter(file)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil && to.existing != nil {
		_ = file.Chmod(to.existing.Mode().Perm()) // Some file systems have no modes.
		err = file.Sync()                         // so that a power cut cannot lose both the old and the new
	}
	return p, errors.Join(err, file.Close())
}

func (p pending) commit() error {
	if p.temporary == "" {
		return nil
	}
	return os.Rename(p.temporary, p.final)
}

func (p pending) discard() {
	if p.temporary != "" {
		_ = os.Remove(p.temporary) // It is gone if it was committed.
	}
}
