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

// jobDestination is where a command saves the job that it makes.
type jobDestination struct {
	path  string
	force bool
}

func (to *jobDestination) addFlags(command *cobra.Command) {
	command.Flags().StringVarP(&to.path, "output", "o", "", "the job's `FILE`; by default the source's name with .toml")
	command.Flags().BoolVar(&to.force, "force", false, "replace the file if it exists")
}

// folder is what the job's paths are relative to. For a job that goes to a pipe, it is the working one.
func (to *jobDestination) folder() string {
	if !strings.EqualFold(filepath.Ext(to.path), ".toml") {
		return "."
	}
	return filepath.Dir(to.path)
}

// withExtension replaces the extension of a file's name.
func withExtension(path, extension string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

func newNewCommand() *cobra.Command {
	var job workbench.Job
	var to jobDestination
	command := &cobra.Command{
		Use:     "new FILE.cl [flags] [NAME=VALUE ...]",
		Short:   "Write a job for a kernel, to edit and commit",
		Long:    "Write a job for a kernel. It takes the range and arguments of \"kiln run\", and guesses those that are left out.",
		Example: "  kiln new blur.cl\n  kiln new blur.cl src=@photo.png --out dst=blurred.png -o photo.toml",
		RunE: func(command *cobra.Command, _ []string) error {
			to.path = cmp.Or(to.path, withExtension(job.File, ".toml"))
			kernel, err := job.DraftKernel()
			if err != nil {
				return err
			}
			write, err := workbench.JobWriter(to.path, to.force)
			if err != nil {
				return err
			}
			f, err := job.Draft(kernel, to.folder())
			if err != nil {
				return err
			}
			for i := range f.Variables {
				f.Variables[i].Suggestion = false
			}
			f.Launches[0].Global.Suggestion = false
			if err = write.Bytes(f.Format()); err == nil {
				fmt.Fprintf(command.ErrOrStderr(), "wrote %s: check its values, then: kiln run %s\n", to.path, words.ShellWord(to.path))
			}
			return err
		},
	}
	describeJob(command, &job)
	command.Flags().StringArrayVar(&job.Outputs, "out", nil, "have the job write an argument, as `NAME=FILE`")
	to.addFlags(command)
	return command
}
