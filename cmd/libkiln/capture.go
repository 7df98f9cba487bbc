//go:build linux && cgo && (amd64 || arm64)

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/workbench/capture"
)

// recorder is nil unless launches are to be saved.
var recorder = sync.OnceValue(func() *capture.Recorder {
	folder := os.Getenv(capture.FolderVariable)
	if folder == "" {
		return nil
	}
	r, err := capture.NewRecorder(folder, os.Getenv(capture.OnlyVariable))
	if err != nil {
		fmt.Fprintf(standardError, "kiln: %s: %v\n", capture.OnlyVariable, err)
	}
	return r
})

// captured makes a launch's command save the launch too, if it is one of those chosen. The launch runs in any case.
func (k *kernel) captured(l *launch.Launch, memories []*queue.Memory, command queue.Command) queue.Command {
	if recorder() == nil {
		return command
	}
	code, run := k.Kernel, command.Run
	complain := func(err error) {
		fmt.Fprintf(standardError, "kiln: a launch of %q was not captured: %v\n", code.Label(), err)
	}
	var source capture.Source
	number, err := recorder().Choose(code)
	if number > 0 {
		k.program.mu.Lock()
		source.Text, source.Options, source.Named, source.Read, err = k.program.result.Inputs()
		k.program.mu.Unlock()
	}
	if err != nil {
		complain(err)
	} else if number > 0 {
		command.Run = func() (failure error) {
			if len(l.Args) > len(code.Params) || slices.ContainsFunc(l.Args, isLoosePointer) {
				complain(errAddresses)
				return run()
			}
			if err := bringToHost(memories); err != nil {
				return err
			}
			runAndFetch := func() { failure = cmp.Or(run(), bringToHost(memories)) }
			if path, err := recorder().Save(number, source, code, l, runAndFetch); err != nil {
				complain(err)
			} else {
				fmt.Fprintln(standardError, "kiln: captured", path)
			}
			return failure
		}
	}
	return command
}

var errAddresses = errors.New("it uses pointers other than to the starts of allocations, which a job cannot hold")

func isLoosePointer(arg launch.Arg) bool {
	return arg.Start != 0 || arg.Address != 0 && arg.Bytes == nil
}

func bringToHost(memories []*queue.Memory) (err error) {
	for _, m := range memories {
		if m != nil {
			err = cmp.Or(err, m.All().OnHost(true, false))
		}
	}
	return err
}
