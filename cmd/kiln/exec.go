package main

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/hosted"
)

func newExecCommand() *cobra.Command {
	var checks string
	var strict bool
	command := &cobra.Command{
		Use:   "exec [--checks C] [--capture DIR] -- PROGRAM [ARGUMENT ...]",
		Short: "Run an OpenCL program on kiln's driver",
		Long: "Run an OpenCL program with kiln as its only platform. Wrong calls and faults in kernels are explained as\n" +
			"they happen. The exit status is the program's own if that is not 0, or else 1 if a kernel had a finding.",
		Example: "  kiln exec -- ./blur photo.png\n  kiln exec --checks all -- python3 -m pytest",
		RunE:    func(_ *cobra.Command, args []string) error { return execute(checks, strict, args) },
	}
	command.Flags().StringVar(&checks, "checks", "", "off, safe or all (default safe, or KILN_CHECKS)")
	command.Flags().BoolVar(&strict, "strict", false, strictHelp)
	command.Flags().SetInterspersed(false)
	addCapture(command)
	return command
}

func execute(checks string, strict bool, args []string) error {
	if len(args) == 0 {
		return workbench.Usagef("exec needs a program to run: kiln exec -- PROGRAM ...")
	}
	level, err := workbench.Checks(checks, strict)
	if err != nil {
		return workbench.Usagef("%v", err)
	}
	if _, err := exec.LookPath(args[0]); err != nil {
		return workbench.Usagef("%v", err)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	library, err := hosted.Library(self, os.Stderr)
	if err != nil {
		return err
	}
	program := exec.Command(args[0], args[1:]...)
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	if strict {
		program.Env = append(program.Environ(), "KILN_STRICT=1")
	}
	result, err := hosted.Run(program, library, level)
	if err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, result.Summary())
	switch {
	case result.Status != 0:
		return exitStatus(result.Status)
	case len(result.Findings) > 0:
		return statusFindings
	}
	return nil
}
