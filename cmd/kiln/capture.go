package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/workbench"
	"github.com/kiln/kiln/internal/workbench/capture"
)

// startCapture asks the driver, through the environment, to save launches. finish warns of those that it has not.
func startCapture(folder, only string) (finish func(), err error) {
	if folder == "" && only != "" {
		return nil, workbench.Usagef("--only chooses launches to save: add --capture DIR")
	} else if folder == "" {
		return func() {}, nil
	}
	recorder, err := capture.NewRecorder(folder, only)
	if err != nil {
		return nil, workbench.Usagef("--only: %v", err)
	}
	absolute, err := filepath.Abs(folder)
	err = errors.Join(err, os.MkdirAll(folder, 0o777), os.Setenv(capture.FolderVariable, absolute),
		os.Setenv(capture.OnlyVariable, only))
	if err != nil {
		return nil, workbench.Usagef("--capture %s: %v", folder, err)
	}
	before := namesIn(folder)
	return func() {
		saved := slices.DeleteFunc(namesIn(folder), func(name string) bool { return slices.Contains(before, name) })
		if missed := recorder.Missed(saved); missed != nil {
			fmt.Fprintln(os.Stderr, "kiln: warning: no launch was captured for", strings.Join(missed, ", "))
		} else if len(saved) == 0 {
			fmt.Fprintln(os.Stderr, "kiln: warning: no launch was captured")
		}
	}, nil
}

func namesIn(folder string) []string {
	entries, _ := os.ReadDir(folder) // One that cannot be read has no launches to show.
	return lists.Map(entries, os.DirEntry.Name)
}
