package load

// Parsing and type-checking.

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"sync"
)

// Package is one of a program's. The fields after IsWhole are set by Check.
type Package struct {
	Listed
	// IsWhole asks for the bodies of all its functions to be checked. It must be set before any package is.
	IsWhole bool

	Syntax []*ast.File
	Types  *types.Package
	Info   *types.Info
	Errors []error

	program   *Program
	functions map[token.Pos]*function // by the position of the name
}

type function struct {
	decl      *ast.FuncDecl
	file      *ast.File
	isChecked bool
}

// Check parses and type-checks the package and what it imports, if that has not been done.
func (k *Package) Check() {
	if k.Types != nil {
		return
	}
	k.parse()
	k.Types = types.NewPackage(k.Path(), k.Name)
	k.program.byTypes[k.Types] = k
	k.Info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Instances: map[*ast.Ident]types.Instance{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	k.check(k.Syntax, k.IsWhole, func(err error) { k.Errors = append(k.Errors, err) })
}

func (k *Package) check(files []*ast.File, hasBodies bool, report func(error)) {
	config := &types.Config{
		Importer: k, Sizes: types.SizesFor("gc", "amd64"), FakeImportC: true, IgnoreFuncBodies: !hasBodies,
		DisableUnusedImportCheck: true, Error: report,
	}
	_ = types.NewChecker(config, k.program.Fset, k.Types, k.Info).Files(files) // report has seen each error
}

func (k *Package) parse() {
	mode := parser.SkipObjectResolution
	if k.IsWhole {
		mode |= parser.ParseComments
	}
	names := k.Files()
	files, texts, problems := make([]*ast.File, len(names)), make([][]byte, len(names)), make([]error, len(names))
	var parsing sync.WaitGroup
	for i, name := range names {
		parsing.Go(func() {
			if texts[i], problems[i] = k.program.Read(name); problems[i] == nil {
				files[i], problems[i] = parser.ParseFile(k.program.Fset, name, texts[i], mode)
			}
		})
	}
	parsing.Wait()
	if err := errors.Join(problems...); err != nil {
		k.Errors = append(k.Errors, err)
	}
	k.functions = map[token.Pos]*function{}
	for i, file := range files {
		if file == nil {
			continue
		}
		k.Syntax, k.program.texts[k.program.Fset.File(file.FileStart)] = append(k.Syntax, file), texts[i]
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				k.functions[decl.Name.Pos()] = &function{decl, file, k.IsWhole}
			}
		}
	}
}

// Import makes the package the [types.Importer] of its own files.
func (k *Package) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if mapped := k.ImportMap[path]; mapped != "" {
		path = mapped
	}
	imported := k.program.byPath[path]
	if imported == nil || imported.Name == "" {
		return nil, fmt.Errorf("no package provides %s", path)
	}
	imported.Check()
	return imported.Types, nil
}

// Declaration returns a function's syntax, with its body checked, or nil for the method of an interface.
func (k *Package) Declaration(object *types.Func) *ast.FuncDecl {
	f := k.functions[object.Origin().Pos()]
	if f == nil {
		return nil
	}
	if !f.isChecked && f.decl.Body != nil {
		// A copy that is named _ can be added to the finished package, and shares the original's syntax.
		f.isChecked = true
		unnamed, file := *f.decl, *f.file
		unnamed.Name, file.Decls = &ast.Ident{Name: "_", NamePos: f.decl.Name.Pos()}, nil
		for _, decl := range f.file.Decls {
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.IMPORT {
				file.Decls = append(file.Decls, decl)
			}
		}
		file.Decls = append(file.Decls, &unnamed)
		k.check([]*ast.File{&file}, true, func(error) {}) // the compiler will report them
	}
	return f.decl
}
