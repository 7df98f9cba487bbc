package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/codebuilder"
)

func newImportCommand() *cobra.Command {
	var job workbench.Job
	var force bool
	var sourcePath string
	command := &cobra.Command{
		Use:   "import VARIABLES.xml --source FILE.cl [flags] [NAME=VALUE ...]",
		Short: "Make a job from the variables file of Intel's Code Builder",
		Long: "Make a job from the variables file of Intel's Code Builder. Buffers go to parameters of the same names.\n" +
			"Whatever is left unbound is listed with the line to add, or may be given here as for \"kiln run\".",
		Example: "  kiln import variables.xml --source conv11.cl -o conv11.toml",
		PreRunE: func(*cobra.Command, []string) error {
			if sourcePath == "" {
				return workbench.Usagef("a variables file does not name its kernel's source: add --source FILE.cl")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			defer watchSignals(nil)()
			variablesPath := job.File
			job.Sources = []string{variablesPath}
			job.File, job.Result = sourcePath, cmp.Or(job.Result, withExtension(sourcePath, ".toml"))
			return importVariables(command, variablesPath, &job, force)
		},
	}
	command.Flags().StringVar(&sourcePath, "source", "", "the `FILE` of OpenCL C")
	describeJob(command, &job)
	takeJobArguments := command.Args
	command.Args = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name the variables file, as in: kiln import variables.xml --source kernel.cl")
		}
		return takeJobArguments(command, args)
	}
	describeDraft(command, &job, &force)
	return command
}

func importVariables(command *cobra.Command, variablesPath string, job *workbench.Job, force bool) error {
	write, err := job.DraftWriter(force)
	if err != nil {
		return err
	}
	f, notes, err := codebuilder.Import(variablesPath, job)
	if err == nil {
		err = write.Bytes(f.Format())
	}
	if err != nil {
		return err
	}
	var missing []string
	for _, v := range f.Variables {
		if v.Suggestion {
			v.Suggestion = false
			missing = append(missing, "  under [variables]:  "+v.String())
		}
	}
	if global := f.Launches[0].Global; global.Suggestion {
		global.Suggestion = false
		missing = append(missing, "  under [[launch]]:   "+global.String())
	}
	notes = append(notes, "wrote "+job.Result)
	if missing != nil {
		notes = append(notes, "These lines are still to be added. "+
			"They are in the job as comments, and their values are guesses:")
	}
	fmt.Fprintln(command.ErrOrStderr(), strings.Join(append(notes, missing...), "\n"))
	return nil
}
