package golang

// The files that kernels are compiled from.

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/kiln/kiln/internal/source"
)

// Source is a tree of Go files. Each is parsed once, however many kernels it holds. It may be used from many
// goroutines.
type Source struct {
	tree fs.FS
	fset *token.FileSet

	mu      sync.Mutex
	folders map[string][]string // the Go files, once they are listed
	parsed  map[string]parsedFile
}

type parsedFile struct {
	text   *source.File
	syntax *ast.File
}

// NewSource reads nothing yet. tree may be nil.
func NewSource(tree fs.FS) *Source {
	return &Source{tree: tree, fset: token.NewFileSet(), parsed: map[string]parsedFile{}}
}

func (p *program) failToRead(err error) {
	p.fail(source.Pos{}, "register an embed.FS", "the kernel's source cannot be read: %v", err)
}

// listFiles returns the Go files by their folders.
func (p *program) listFiles() map[string][]string {
	s := p.source
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folders != nil || s.tree == nil {
		return s.folders
	}
	folders := map[string][]string{}
	err := fs.WalkDir(s.tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path.Ext(name) == ".go" {
			folders[path.Dir(name)] = append(folders[path.Dir(name)], name)
		}
		return err
	})
	if err != nil {
		p.failToRead(err)
	}
	s.folders = folders
	return folders
}

func (p *program) parseFolder(folder string) (files []*ast.File) {
	for _, name := range p.folders[folder] {
		file := p.parseOnce(p.source.tree, name)
		p.files[p.fset.File(file.syntax.FileStart)] = file.text
		files = append(files, file.syntax)
	}
	return files
}

// parseOnce returns a file whose list of declarations the caller may change. What they hold is shared.
func (p *program) parseOnce(tree fs.FS, name string) parsedFile {
	s := p.source
	s.mu.Lock()
	defer s.mu.Unlock()
	file, found := s.parsed[name]
	if !found {
		raw, err := fs.ReadFile(tree, name)
		if err != nil {
			p.failToRead(err)
		}
		file.text = source.NewFile(name, raw)
		file.syntax = p.parse(file.text)
		s.parsed[name] = file
	}
	own := *file.syntax
	own.Decls = slices.Clone(own.Decls)
	return parsedFile{file.text, &own}
}

func (p *program) parse(text *source.File) *ast.File {
	file, err := parser.ParseFile(p.fset, text.Name, text.Text, parser.SkipObjectResolution)
	if list := (scanner.ErrorList{}); errors.As(err, &list) {
		p.fail(source.Pos{File: text, Line: int32(list[0].Pos.Line), Column: int32(list[0].Pos.Column)},
			"embed only files that compile", "%s", list[0].Msg)
	}
	return file
}
