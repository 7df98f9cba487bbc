// Package process runs other programs on the user's behalf.
package process

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/kiln/kiln/internal/lists"
)

// Supervise runs a command to its end. Requests to stop are passed on to it, so that the caller can still tidy up.
func Supervise(command *exec.Cmd) (status int, err error) {
	started := make(chan struct{})
	defer Notify(func(s os.Signal) {
		<-started
		if command.Process != nil && (s != os.Interrupt || !hasTerminal()) { // a terminal sends Ctrl-C to it as well
			_ = command.Process.Signal(s) // it may have ended
		}
	}, Heeded(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)...)()
	err = command.Start()
	close(started)
	if err != nil {
		return 0, err
	}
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

// Notify has handle called, on a goroutine of its own, for each of some signals that comes before stop is called.
func Notify(handle func(os.Signal), wanted ...os.Signal) (stop func()) {
	signals := make(chan os.Signal, 2)
	for _, s := range wanted { // To package signal, none would mean all.
		signal.Notify(signals, s)
	}
	go func() {
		for s := range signals {
			handle(s)
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// Heeded leaves out the signals that the process was started to ignore, as SIGHUP is under nohup. wasm has none.
func Heeded(signals ...os.Signal) []os.Signal {
	return lists.Filter(signals, func(s os.Signal) bool { return runtime.GOARCH != "wasm" && !signal.Ignored(s) })
}
