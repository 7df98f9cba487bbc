package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench"
)

// describeDraft gives a command the flags that say where to save the job that it makes.
func describeDraft(command *cobra.Command, job *workbench.Job, force *bool) {
	command.Flags().StringVarP(&job.Result, "output", "o", "", "the job's `FILE`; by default the source's name with .toml")
	command.Flags().BoolVar(force, "force", false, "replace the file if it exists")
}

// withExtension replaces the extension of a file's name.
func withExtension(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

func newNewCommand() *cobra.Command {
	var job workbench.Job
	var force bool
	command := &cobra.Command{
		Use:     "new FILE.cl [flags] [NAME=VALUE ...]",
		Short:   "Write a job for a kernel, to edit and commit",
		Long:    "Write a job for a kernel. It takes the range and arguments of \"kiln run\", and guesses the rest.",
		Example: "  kiln new blur.cl\n  kiln new blur.cl src=@photo.png --out dst=blurred.png -o photo.toml",
		RunE: func(command *cobra.Command, _ []string) error {
			defer watchSignals(nil)()
			job.Result = cmp.Or(job.Result, withExtension(job.File, ".toml"))
			kernel, err := job.DraftKernel()
			if err != nil {
				return err
			}
			write, err := job.DraftWriter(force)
			if err != nil {
				return err
			}
			f, err := job.Draft(kernel)
			if err != nil {
				return err
			}
			for i := range f.Variables {
				f.Variables[i].Suggestion = false
			}
			f.Launches[0].Global.Suggestion = false
			if err = write.Bytes(f.Format()); err == nil {
				fmt.Fprintf(command.ErrOrStderr(), "wrote %s: check its values, then: kiln run %s\n", job.Result,
					words.ShellWord(job.Result))
			}
			return err
		},
	}
	describeJob(command, &job)
	command.Flags().StringArrayVar(&job.Outputs, "out", nil, "have the job write an argument, as `NAME=FILE`")
	describeDraft(command, &job, &force)
	return command
}
