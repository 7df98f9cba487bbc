package main

// This file ends a command early: at a signal, or when its standard output fails.

import (
	"context"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/sys/process"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/array"
)

// interruptible makes a command's function of one whose context Ctrl-C cancels. A second Ctrl-C ends the process, in
// case the first comes while a pipe is being read.
func interruptible(run func(context.Context) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		ctx, cancel := context.WithCancel(command.Context())
		defer watchSignals(cancel)()
		return run(ctx)
	}
}

// watchSignals removes half-written files before a signal ends the process. The first Ctrl-C only calls interrupt,
// unless that is nil.
func watchSignals(interrupt func()) (stop func()) {
	return process.Notify(func(s os.Signal) {
		if s != os.Interrupt || interrupt == nil {
			workbench.AbandonOutputs()
			os.Exit(128 + int(s.(syscall.Signal)))
		}
		interrupt()
		interrupt = nil
	}, append(process.Heeded(syscall.SIGHUP), os.Interrupt, syscall.SIGTERM)...)
}

// checkedOutput cancels the command at its first failed write, whoever makes that and whether or not they look.
type checkedOutput struct {
	io.Writer
	cancel context.CancelCauseFunc
}

// outputError is a failure of standard output.
type outputError struct{ cause error }

func (e outputError) Error() string {
	return fmt.Sprint("cannot write to standard output: ", array.Cause(e.cause))
}

func (o checkedOutput) Write(text []byte) (int, error) {
	n, err := o.Writer.Write(text)
	if err != nil {
		o.cancel(outputError{err})
	}
	return n, err
}
