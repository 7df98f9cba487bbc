package hosted

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/kiln/kiln/internal/check"
)

// Run runs a command in which the OpenCL loader sees no driver but the one at the path library. It sets the command's
// environment. That the command ends with a status other than 0 is no error.
func Run(command *exec.Cmd, library string, checks check.Level) (result Result, err error) {
	folder, err := os.MkdirTemp("", "kiln-exec-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if folder, err = filepath.Abs(folder); err != nil {
		return result, err
	}
	journal := filepath.Join(folder, "findings")
	registration := filepath.Join(folder, "kiln.icd")
	err = errors.Join(os.WriteFile(journal, nil, 0o600), os.WriteFile(registration, []byte(library+"\n"), 0o600))
	if err != nil {
		return result, err
	}
	others := func(setting string) bool { return strings.HasPrefix(setting, "OCL_ICD_FILENAMES=") }
	command.Env = append(slices.DeleteFunc(command.Environ(), others),
		"OCL_ICD_VENDORS="+folder+string(filepath.Separator), journalVariable+"="+journal,
		"KILN_CHECKS="+checks.String(), "KILN_LOG=api")
	if result.Status, err = Supervise(command); err != nil {
		return result, err
	}
	err = result.readJournal(journal)
	return result, err
}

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
