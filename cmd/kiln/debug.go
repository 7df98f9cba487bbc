package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/sys/process"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/debug"
)

func newDebugCommand() *cobra.Command {
	var job workbench.Job
	command := &cobra.Command{
		Use:   "debug FILE [flags] [NAME=VALUE ...]",
		Short: "Step through a launch on the interpreter",
		Long: "Step through a launch on the interpreter, which stops at each finding. It takes the file, flags and\n" +
			"arguments of \"kiln run\", and reads these commands from a terminal or a pipe:\n\n" + debug.Help,
		Example: "  kiln debug blur.toml\n  printf 'break 12 item 5,3\\ncontinue\\nlocals\\n' | kiln debug blur.toml",
		RunE: func(command *cobra.Command, _ []string) error {
			console := &debug.Console{In: command.InOrStdin(), Out: job.Printed}
			if isTerminal(console.In) {
				console.Prompt = "(kiln) "
				// Ctrl-C stops the kernel, and not the command.
				defer process.Notify(func(os.Signal) { console.Interrupted.Store(true) }, os.Interrupt)()
			}
			outcome, err := debug.Run(command.Context(), &job, console)
			switch {
			case err == nil && outcome.Mistakes > 0 && console.Prompt == "":
				return statusUsage
			case err == nil && outcome.Findings > 0:
				return statusFindings
			}
			return err
		},
	}
	describeTool(command, &job)
	command.Flags().Lookup("timeout").Usage = "stop the kernel when one command has run it for so long, such as 5s"
	command.Flags().Lookup("repeat").Usage = "with --json, launch `N` times in the plain run"
	return command
}
