package golang

// Embedding *.go also takes in the files that the program was built without.

import (
	"go/ast"
	"go/build"
	"io"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// hasRivals reports whether a package declares something twice, as its files for different systems do.
func (k *pack) hasRivals() bool {
	for _, table := range []map[string][]*declaration{k.named, k.methods} {
		for _, all := range table {
			receivers := map[string]bool{}
			for i := 0; i < len(all) && len(all) > 1; i++ {
				if receivers[all[i].receiver] {
					return true
				}
				receivers[all[i].receiver] = true
			}
		}
	}
	return false
}

// builtFiles leaves out the user's files whose names or constraints kept them out of the running program.
func (p *program) builtFiles(files []*ast.File) []*ast.File {
	context := build.Default
	context.GOOS, context.GOARCH, context.CgoEnabled, context.JoinPath = runtime.GOOS, runtime.GOARCH, false, path.Join
	context.OpenFile = func(name string) (io.ReadCloser, error) { return p.source.tree.Open(name) }
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			switch setting.Key {
			case "-tags":
				context.BuildTags = append(context.BuildTags, strings.Split(setting.Value, ",")...)
			case "-race":
				context.BuildTags = append(context.BuildTags, "race")
			case "CGO_ENABLED":
				context.CgoEnabled = setting.Value == "1"
			}
		}
	}
	return slices.DeleteFunc(files, func(file *ast.File) bool {
		text := p.files[p.fset.File(file.FileStart)]
		if text == nil {
			return false
		}
		isBuilt, err := context.MatchFile(path.Split(text.Name))
		return err == nil && !isBuilt
	})
}
