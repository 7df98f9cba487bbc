package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/capture"
)

// addCapture gives "kiln exec" its flags for saving launches. They reach the driver through the environment.
func addCapture(command *cobra.Command) {
	var folder, only string
	command.Flags().StringVar(&folder, "capture", "", "save launches in `DIR`, as jobs that replay and check themselves")
	command.Flags().StringVar(&only, "only", "",
		"capture these kernels and launch numbers, such as `blur,3,10-12`; by default each kernel's first launch")
	command.Example += "\n  kiln exec --capture launches --only blur -- ./blur photo.png"
	execute := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if folder == "" && only != "" {
			return workbench.Usagef("--only chooses launches to save: add --capture DIR")
		} else if folder == "" {
			return execute(command, args)
		}
		recorder, err := capture.NewRecorder(folder, only)
		if err != nil {
			return workbench.Usagef("--only: %v", err)
		} else if err := startCapture(folder, only); err != nil {
			return workbench.Usagef("--capture %s: %v", folder, err)
		}
		before := namesIn(folder)
		err = execute(command, args)
		if _, hasStatus := errors.AsType[exitStatus](err); err != nil && !hasStatus {
			return err
		}
		saved := slices.DeleteFunc(namesIn(folder), func(name string) bool { return slices.Contains(before, name) })
		if missed := recorder.Missed(saved); missed != nil {
			fmt.Fprintln(command.ErrOrStderr(), "kiln: warning: no launch was captured for", strings.Join(missed, ", "))
		} else if len(saved) == 0 {
			fmt.Fprintln(command.ErrOrStderr(), "kiln: warning: no launch was captured")
		}
		return err
	}
}

func startCapture(folder, only string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(folder, 0o777), os.Setenv(capture.FolderVariable, folder),
		os.Setenv(capture.OnlyVariable, only))
}

func namesIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // One that cannot be read has no launches to show.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
