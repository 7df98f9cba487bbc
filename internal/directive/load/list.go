// Package load reads the packages of a Go build from source. Only the packages that are asked for have their
// functions type-checked in full; in the others, a function is checked when it is first needed.
package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/lists"
)

// Listed is a package as "go list" describes it.
type Listed struct {
	// ImportPath has a suffix in a package that is compiled for a test.
	ImportPath                                  string
	Name, Dir                                   string
	Standard                                    bool
	GoFiles, CgoFiles                           []string
	EmbedFiles, TestEmbedFiles, XTestEmbedFiles []string
	Imports                                     []string
	ImportMap                                   map[string]string
	Module                                      *struct{ Path, Dir string }
}

// Path is the import path.
func (l *Listed) Path() string {
	path, _, _ := strings.Cut(l.ImportPath, " ")
	return path
}

// Files returns the absolute names of the Go files.
func (l *Listed) Files() []string {
	return lists.Map(slices.Concat(l.GoFiles, l.CgoFiles), func(name string) string { return Absolute(l.Dir, name) })
}

// Absolute resolves a file's name from a folder. An empty one stays so.
func Absolute(dir, name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Program is some packages and all that they import.
type Program struct {
	Fset *token.FileSet
	// Packages has each after its imports.
	Packages []*Package
	// Overlay gives files other contents, as the go command's flag does.
	Overlay map[string]string

	byPath  map[string]*Package
	byTypes map[*types.Package]*Package
	texts   map[*token.File][]byte
}

// GoError is a failure of the go command, in its own words.
type GoError struct{ Output string }

func (e *GoError) Error() string { return strings.TrimSpace(e.Output) }

// Go is the go command, in a folder and with more environment variables.
type Go struct {
	Dir string
	Env []string
}

// Command prepares to run it.
func (g Go) Command(args ...string) *exec.Cmd {
	command := exec.Command("go", args...)
	command.Dir = g.Dir
	command.Env = append(command.Environ(), g.Env...)
	return command
}

// Run returns its standard output.
func (g Go) Run(args ...string) ([]byte, error) {
	output, err := g.Command(args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, &GoError{string(failed.Stderr)}
	}
	return output, err
}

// List finds packages. args are the flags and patterns of "go list".
func List(dir string, args ...string) (*Program, error) {
	const fields = "-json=ImportPath,Name,Dir,Standard,GoFiles,CgoFiles," +
		"EmbedFiles,TestEmbedFiles,XTestEmbedFiles,Imports,ImportMap,Module"
	output, err := Go{Dir: dir}.Run(append([]string{"list", "-e", "-deps", fields}, args...)...)
	if err != nil {
		return nil, err
	}
	p := &Program{Fset: token.NewFileSet(), byPath: map[string]*Package{}, byTypes: map[*types.Package]*Package{},
		texts: map[*token.File][]byte{}}
	for decoder := json.NewDecoder(bytes.NewReader(output)); ; {
		k := &Package{program: p}
		if err := decoder.Decode(&k.Listed); errors.Is(err, io.EOF) {
			return p, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		if k.Name == "main" && strings.HasSuffix(k.ImportPath, ".test") && len(k.GoFiles) == 1 &&
			filepath.IsAbs(k.GoFiles[0]) {
			continue // the main package that go test generates
		}
		p.Packages, p.byPath[k.ImportPath] = append(p.Packages, k), k
	}
}

// Read returns a file's contents as the build sees them.
func (p *Program) Read(name string) ([]byte, error) {
	if other := p.Overlay[name]; other != "" {
		name = other
	}
	return os.ReadFile(name)
}

// Text returns the contents of the parsed file that holds a position.
func (p *Program) Text(pos token.Pos) []byte { return p.texts[p.Fset.File(pos)] }

// Between returns the source between two positions.
func (p *Program) Between(from, to token.Pos) string {
	file := p.Fset.File(from)
	return string(p.texts[file][file.Offset(from):file.Offset(to)])
}

// PackageOf returns the package that declares an object, or nil for one of the universe or of package unsafe.
func (p *Program) PackageOf(object types.Object) *Package { return p.byTypes[object.Pkg()] }

// Importers returns the packages that import k, directly or not.
func (p *Program) Importers(k *Package) []*Package {
	reaches := map[string]bool{k.ImportPath: true}
	var all []*Package
	for _, other := range p.Packages {
		for _, path := range other.Imports {
			if reaches[path] && !reaches[other.ImportPath] {
				reaches[other.ImportPath], all = true, append(all, other)
			}
		}
	}
	return all
}
