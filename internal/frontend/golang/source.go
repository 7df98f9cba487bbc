package golang

// The files that kernels are compiled from.

import (
	"embed"
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/kiln/kiln/internal/source"
)

// fset has every file, since a kernel may be made from many trees.
var fset = token.NewFileSet()

// Source is a tree of Go files. Each is parsed once, however many kernels it holds. It may be used from many
// goroutines.
type Source struct {
	tree    fs.FS
	folders func() (map[string][]string, error) // the Go files

	mu     sync.Mutex
	parsed map[string]parsedFile
}

type parsedFile struct {
	text   *source.File
	syntax *ast.File
}

var embeddedSources sync.Map // by embed.FS; any other sort of tree could change

// NewSource reads nothing yet. tree may be nil.
func NewSource(tree fs.FS) *Source {
	s := &Source{tree: tree, parsed: map[string]parsedFile{}}
	s.folders = sync.OnceValues(s.listFiles)
	if s.isEmbedded() {
		known, _ := embeddedSources.LoadOrStore(tree, s)
		return known.(*Source)
	}
	return s
}

func (s *Source) isEmbedded() bool { return is[embed.FS](s.tree) }

func (s *Source) listFiles() (map[string][]string, error) {
	folders := map[string][]string{}
	if s.tree == nil {
		return folders, nil
	}
	return folders, fs.WalkDir(s.tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path.Ext(name) == ".go" && (!strings.HasSuffix(name, "_test.go") || mayTest()) {
			folders[path.Dir(name)] = append(folders[path.Dir(name)], name)
		}
		return err
	})
}

func (c *compiler) failToRead(err error) {
	c.fail(source.Pos{}, "register an embed.FS", "the kernel's source cannot be read: %v", err)
}

// foldersOf returns the Go files by their folders.
func (c *compiler) foldersOf(s *Source) map[string][]string {
	folders, err := s.folders()
	if err != nil {
		c.failToRead(err)
	}
	return folders
}

// parseOnce returns a file that other kernels share.
func (c *compiler) parseOnce(s *Source, name string) parsedFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, found := s.parsed[name]
	if !found {
		raw, err := fs.ReadFile(s.tree, name)
		if err != nil {
			c.failToRead(err)
		}
		file.text = source.NewFile(name, raw)
		file.syntax = c.parse(file.text)
		s.parsed[name] = file
	}
	return file
}

func (c *compiler) parse(text *source.File) *ast.File {
	mode := parser.SkipObjectResolution
	if path.Ext(text.Name) == ".go" {
		mode = 0 // for isLocal
	}
	file, err := parser.ParseFile(fset, text.Name, text.Text, mode)
	if list := (scanner.ErrorList{}); errors.As(err, &list) {
		c.fail(source.Pos{File: text, Line: int32(list[0].Pos.Line), Column: int32(list[0].Pos.Column)},
			"embed only files that compile", "%s", list[0].Msg)
	}
	return file
}
