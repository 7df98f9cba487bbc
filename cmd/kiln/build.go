package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/workbench"
)

const buildHelp = `Compile a file without running it, and list its kernels and their parameters.

Machine code is made for a launch, so --emit asm takes the range and arguments of "kiln run",
and makes up those that are left out.`

func newBuildCommand() *cobra.Command {
	var job workbench.Job
	var emit string
	command := &cobra.Command{
		Use:     "build FILE [flags] [NAME=VALUE ...]",
		Short:   "Compile a file, and list its kernels or show their code",
		Long:    buildHelp,
		Example: "  kiln build blur.cl\n  kiln build blur.toml --emit asm",
		RunE: func(command *cobra.Command, _ []string) error {
			text, err := job.Build(emit)
			if err == nil {
				_, err = fmt.Fprint(command.OutOrStdout(), text)
			}
			return err
		},
	}
	command.Flags().StringVar(&emit, "emit", "",
		"print the kernels' `ir`, core (the IR once inlined and checked), asm, ptx or opencl")
	describeJob(command, &job)
	return command
}
