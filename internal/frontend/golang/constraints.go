package golang

// How the running program was built. Embedding *.go also takes in the files that it was built without.

import (
	"go/ast"
	"go/build"
	"io"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

var buildInfo = sync.OnceValue(func() debug.BuildInfo {
	if info, ok := debug.ReadBuildInfo(); ok {
		return *info
	}
	return debug.BuildInfo{}
})

// mayTest reports whether the program can have been built with test files. The command checks other programs' tests.
func mayTest() bool {
	program := buildInfo().Path
	return program == "" || strings.HasSuffix(program, ".test") || program == kilnPath+"/cmd/kiln"
}

// mainPath is the import path of package main's folder, or "" if the go command was given files.
func mainPath() string {
	if program := buildInfo().Path; !strings.HasPrefix(program, "command-line-arguments") {
		return program
	}
	return ""
}

// isDownloaded reports whether a package is in a module other than the user's own.
func isDownloaded(importPath string) bool {
	return slices.ContainsFunc(buildInfo().Deps, func(m *debug.Module) bool {
		return m.Version != "(devel)" && strings.HasPrefix(importPath+"/", m.Path+"/")
	})
}

// isStandard goes by a list, since the path of a module of one's own needs no dot either.
func isStandard(importPath string) bool {
	const tops = " archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar" +
		" flag fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp runtime" +
		" slices sort strconv strings structs sync syscall testing text time unicode unique unsafe weak "
	top, _, _ := strings.Cut(importPath, "/")
	return strings.Contains(tops, " "+top+" ")
}

// hasRivals reports whether a package has two names or declares something twice, as files for other builds do.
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
	return slices.ContainsFunc(k.files, func(file *ast.File) bool { return file.Name.Name != k.files[0].Name.Name })
}

// isBuilt reports whether a file's name and constraints let it into the running program.
func (p *program) isBuilt(file *ast.File) bool {
	text := p.files[fset.File(file.FileStart)]
	if text == nil {
		return true
	}
	context := build.Default
	context.GOOS, context.GOARCH, context.CgoEnabled, context.JoinPath = runtime.GOOS, runtime.GOARCH, false, path.Join
	context.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text.Text)), nil }
	for _, setting := range buildInfo().Settings {
		switch setting.Key {
		case "-tags":
			context.BuildTags = append(context.BuildTags, strings.Split(setting.Value, ",")...)
		case "-race":
			context.BuildTags = append(context.BuildTags, "race")
		case "CGO_ENABLED":
			context.CgoEnabled = setting.Value == "1"
		}
	}
	isBuilt, err := context.MatchFile(path.Split(text.Name))
	return err != nil || isBuilt
}
