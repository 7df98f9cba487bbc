package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/capture"
)

// addCapture gives "kiln exec" its flags for saving launches. They reach the driver through the environment.
func addCapture(command *cobra.Command) {
	var folder, only string
	command.Flags().StringVar(&folder, "capture", "", "save launches in `DIR`, as jobs that replay and check themselves")
	command.Flags().StringVar(&only, "only", "", "capture these kernels and launch numbers, such as `blur,3,10-12`; by default each kernel's first launch")
	command.Example += "\n  kiln exec --capture launches --only blur -- ./blur photo.png"
	execute := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		if folder == "" && only != "" {
			return workbench.Usagef("--only chooses launches to save: add --capture DIR")
		} else if folder == "" {
			return execute(command, args)
		}
		before, err := startCapture(folder, only)
		if err != nil {
			return workbench.Usagef("--capture %s: %v", folder, err)
		}
		err = execute(command, args)
		if after, _ := os.ReadDir(folder); len(after) == len(before) {
			fmt.Fprintln(command.ErrOrStderr(), "kiln: warning: no launch was captured")
		}
		return err
	}
}

// startCapture returns what the folder holds already.
func startCapture(folder, only string) ([]os.DirEntry, error) {
	folder, err := filepath.Abs(folder)
	if err == nil {
		_, err = capture.NewRecorder(folder, only)
	}
	if err == nil {
		err = os.MkdirAll(folder, 0o777)
	}
	if err == nil {
		err = os.Setenv(capture.FolderVariable, folder)
	}
	if err == nil {
		err = os.Setenv(capture.OnlyVariable, only)
	}
	if err != nil {
		return nil, err
	}
	return os.ReadDir(folder)
}
