package main

// This file ends a command early: at a signal, or when its standard output fails.

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/array"
)

// interruptible returns a context that Ctrl-C cancels. A second Ctrl-C ends the process, in case the first comes
// while a pipe is being read.
func interruptible(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(parent)
	return ctx, watchSignals(cancel)
}

// watchSignals removes half-written files before a signal ends the process. The first Ctrl-C only calls interrupt,
// unless that is nil.
func watchSignals(interrupt func()) (stop func()) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if runtime.GOARCH != "wasm" && !signal.Ignored(syscall.SIGHUP) { // as it is under nohup; wasm cannot be asked
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for s := range signals {
			if s != os.Interrupt || interrupt == nil {
				workbench.AbandonOutputs()
				os.Exit(128 + int(s.(syscall.Signal)))
			}
			interrupt()
			interrupt = nil
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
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
