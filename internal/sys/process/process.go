// Package process runs other programs on the user's behalf.
package process

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// Supervise runs a command to its end. Requests to stop are passed on to it, so that the caller can still tidy up.
func Supervise(command *exec.Cmd) (status int, err error) {
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer close(signals)
	defer signal.Stop(signals)
	if err := command.Start(); err != nil {
		return 0, err
	}
	go func() {
		for s := range signals {
			if s != os.Interrupt || !hasTerminal() { // a terminal sends Ctrl-C to the command as well
				_ = command.Process.Signal(s) // it may have ended
			}
		}
	}()
	var exit *exec.ExitError
	if err := command.Wait(); !errors.As(err, &exit) {
		return 0, err
	}
	if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return exit.ExitCode(), nil
}

func hasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	return err == nil && terminal.Close() == nil
}
