package workbench

// This file plans what a command writes. It finds out early what could not be written, so that no launch is wasted.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/kiln/kiln/internal/workbench/array"
)

func (b *binding) planOutputs() []output {
	var outputs []output
	for _, u := range b.job.argumentOutputs() {
		if o, err := b.planOutput(u); err == nil {
			outputs = append(outputs, o)
		} else if !errors.Is(err, errReported) {
			b.mistakes.addf("%s: %v", u.role, err)
		}
	}
	return outputs
}

func (b *binding) planOutput(u use) (o output, err error) {
	if u.path == "" {
		return o, errors.New("an output needs a file, as in dst=dst.npy")
	}
	format, err := array.FormatOf(u.path)
	if err != nil {
		return o, err
	}
	d, dataErr := b.dataNamed(u.argument)
	owner := u.argument
	if d != nil {
		owner = d.Name
	}
	if o.destination, err = b.job.claimResult(u, owner); err != nil {
		return o, fmt.Errorf("cannot write %s: %w", u.path, array.Cause(err))
	} else if dataErr != nil {
		return o, dataErr
	}
	o.write, err = d.Writer(format, b.job.Messages)
	return o, err
}

// Writer writes a file, whole or not at all.
type Writer func(contents func(io.Writer) error) error

// Bytes writes contents that are in memory.
func (write Writer) Bytes(contents []byte) error {
	return write(func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}

// newWriter claims a destination now, and again when it writes, since more of the job's inputs are known by then.
func newWriter(name string, claim func() (destination, error)) (Writer, error) {
	refuse := func(err error) error { return Usagef("cannot write %s: %v", name, array.Cause(err)) }
	if _, err := claim(); err != nil {
		return nil, refuse(err)
	}
	return func(contents func(io.Writer) error) error {
		to, err := claim()
		if err != nil {
			return refuse(err)
		}
		_, err = writeOutputs(context.Background(), output{to, contents})
		return err
	}, nil
}

func (job *Job) resultWriter(u use) (Writer, error) {
	_ = job.expand() // to learn its inputs; compiling reports a failure
	return newWriter(u.path, func() (destination, error) { return job.claimResult(u, "") })
}

// ResultWriter checks that a page or a profile can be written to job.Result.
func (job *Job) ResultWriter() (Writer, error) { return job.resultWriter(job.resultOutput()) }

// DraftWriter checks that a job can be written to job.Result.
func (job *Job) DraftWriter(mayReplace bool) (Writer, error) {
	return newWriter(job.Result, func() (destination, error) {
		switch to, err := locate(job.Result); {
		case err != nil || !to.isFile:
		case !isJob(job.Result):
			return to, errors.New("a job's name ends in .toml")
		case to.existing != nil && to.existing.Size() > 0 && !mayReplace:
			return to, errors.New("it exists: add --force to replace it, or name another file with -o")
		}
		return job.claim(job.resultOutput(), "")
	})
}

// DraftFolder is what the paths in a draft are relative to. For one that goes to a pipe, it is the working folder.
func (job *Job) DraftFolder() string {
	if !isJob(job.Result) {
		return "."
	}
	return filepath.Dir(job.Result)
}

// SavedWriter checks that the saved job's own file can be changed.
func (job *Job) SavedWriter() (Writer, error) {
	name := job.saved.Text.Name
	return newWriter(name, func() (destination, error) { return new(Job).claim(use{path: name}, "") })
}
