package golang

// Reading the source, and picking out by name what a kernel may reach. A selector could be any type's, so this
// picks too much; check.go narrows it once there are types.

import (
	"embed"
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

const (
	kilnPath  = "github.com/kiln/kiln"
	workPath  = kilnPath + "/work"
	entryName = "_kilnEntry"
	heldName  = "_kilnHeld" // with a field's name, the type that it holds
	asString  = "asString"  // in the library, bytes as a string with no copying

	// These functions of package work's kernel side carry out operators.
	divideComplex  = "divideComplex"
	equalStrings   = "equalStrings"
	compareStrings = "compareStrings"
	decodeRune     = "decodeRune"

	embedAdvice = "name the file that declares it in the //go:embed line, as *.go does"
)

//go:embed library/*.txt
var library embed.FS

var librarySource = NewSource(library)

// libraryPaths are the packages that have a kernel side.
var libraryPaths = []string{
	kilnPath, workPath, "bytes", "cmp", "container/heap", "encoding/binary", "errors", "fmt", "hash", "hash/crc32",
	"hash/fnv", "image", "image/color", "image/draw", "iter", "math", "math/bits", "math/cmplx", "math/rand/v2", "slices",
	"sort", "strconv", "strings", "sync/atomic", "time", "unicode", "unicode/utf8",
}

func isLibrary(importPath string) bool { return slices.Contains(libraryPaths, importPath) }

// pack is a package's source. It has no files if there is none.
type pack struct {
	path         string
	folders      []folder
	files        []*ast.File
	declarations []*declaration
	named        map[string][]*declaration
	methods      map[string][]*declaration // by their own name
	unpruned     map[*ast.File][]ast.Decl

	aliases   []alias
	described map[string]bool   // the types and variables that were declared from their descriptions
	unnamed   map[string]string // the names that some of those were given
}

func (k *pack) name() string {
	if len(k.files) > 0 {
		return k.files[0].Name.Name
	}
	return guessName(k.path)
}

// declaration is a function, a method, or one line of a type, const or var declaration.
type declaration struct {
	node     ast.Node
	decl     ast.Decl // what must be kept for it: a constant may depend on the lines before it
	receiver string
	pack     *pack
	file     *ast.File
	picked   bool
}

// program is the packages that a kernel is made from.
type program struct {
	*compiler
	root      *pack
	packs     map[string]*pack // by import path
	start     *declaration     // the entry
	picked    []*declaration
	selectors map[string]bool
	addresses map[qualifiedName]reflect.Value // of the variables that have been offered
}

// TypeName is a type at the top level of a package.
type TypeName struct {
	ImportPath, PackageName string
	Name                    string // with any type arguments, as package reflect gives them: "Scale[float32]"
}

// NameOf names a type.
func NameOf(real reflect.Type) TypeName {
	packageName, _, _ := strings.Cut(real.String(), ".")
	return TypeName{real.PkgPath(), packageName, real.Name()}
}

// generic is the name without type arguments.
func (t TypeName) generic() string {
	name, _, _ := strings.Cut(t.Name, "[")
	return name
}

func (c *compiler) newProgram() *program {
	return &program{compiler: c, packs: map[string]*pack{}, selectors: map[string]bool{},
		addresses: map[qualifiedName]reflect.Value{}}
}

// load makes a function that calls the kernel's Run, and picks what that reaches.
func (p *program) load(kernel TypeName) *program {
	p.root = p.imported(kernel.ImportPath)
	if p.root.named[kernel.generic()] == nil {
		p.fail(source.Pos{}, embedAdvice, "type %s.%s is not declared at the top level of any embedded file",
			kernel.PackageName, kernel.Name)
	}
	p.findAddresses()
	home, body := p.root, "k.Run(it)"
	if strings.Contains(kernel.Name, ".") || p.held != nil { // a type may come from a package that imports the kernel's
		home = p.newPack("kiln entry", nil)
	}
	for _, h := range p.held {
		p.real.add(h.Type)
		// Package types fails on a bare name that it has not declared itself.
		p.declare(home, fmt.Sprintf("type %s%s = (%s)", heldName, h.Field, p.spell(home, describeType(h.Type))))
		body += "; var _ " + heldName + h.Field
	}
	p.declare(home, fmt.Sprintf("import _kilnWork %q\nfunc %s(k %s, it _kilnWork.Item) { %s }",
		workPath, entryName, p.spell(home, kernel.ImportPath+"."+kernel.Name), body))
	p.start = home.named[entryName][0]
	p.pick(p.start)
	for next := 0; next < len(p.picked); {
		for ; next < len(p.picked); next++ {
			p.follow(p.picked[next])
		}
		p.pickMethods()
	}
	return p
}

func (p *program) newPack(importPath string, files []*ast.File) *pack {
	indexed := func(files []*ast.File) *pack {
		k := &pack{path: importPath, files: files, named: map[string][]*declaration{}, methods: map[string][]*declaration{},
			unpruned: map[*ast.File][]ast.Decl{}, described: map[string]bool{}, unnamed: map[string]string{}}
		for _, file := range files {
			p.index(k, file)
		}
		return k
	}
	k := indexed(files)
	if k.hasRivals() {
		k = indexed(lists.Filter(files, p.isBuilt))
	}
	p.packs[importPath] = k
	return k
}

func (p *program) index(k *pack, file *ast.File) {
	add := func(table map[string][]*declaration, d declaration, names ...*ast.Ident) {
		d.pack, d.file = k, file
		k.declarations = append(k.declarations, &d)
		for _, name := range names {
			if name.Name != "_" && (name.Name != "init" || d.receiver != "") {
				table[name.Name] = append(table[name.Name], &d)
			}
		}
	}
	k.unpruned[file] = file.Decls
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv.NumFields() > 0 {
			add(k.methods, declaration{node: f, decl: f, receiver: firstName(f.Recv.List[0].Type)}, f.Name)
		} else if ok {
			add(k.named, declaration{node: f, decl: f}, f.Name)
		}
		group, _ := decl.(*ast.GenDecl)
		for i := 0; group != nil && i < len(group.Specs); i++ {
			d := declaration{node: group.Specs[i], decl: &ast.GenDecl{Tok: group.Tok, Specs: group.Specs[i : i+1]}}
			switch spec := d.node.(type) {
			case *ast.TypeSpec:
				add(k.named, d, spec.Name)
			case *ast.ValueSpec:
				if group.Tok == token.CONST {
					d.decl = group
					add(k.named, d, spec.Names...)
					continue
				}
				for i, name := range spec.Names {
					own := variableSpec(spec, i)
					add(k.named, declaration{node: own, decl: &ast.GenDecl{Tok: token.VAR, Specs: []ast.Spec{own}}}, name)
				}
			}
		}
	}
}

func firstName(node ast.Node) string {
	for n := range ast.Preorder(node) {
		if ident, ok := n.(*ast.Ident); ok {
			return ident.Name
		}
	}
	return ""
}

// imported returns what source there is of a package.
func (p *program) imported(importPath string) *pack {
	if k := p.packs[importPath]; k != nil {
		return k
	}
	if isLibrary(importPath) {
		own := *p.parseOnce(librarySource, "library/"+guessName(importPath)+".txt").syntax
		return p.newPack(importPath, []*ast.File{&own})
	}
	folders := p.foldersFor(importPath)
	k := p.newPack(importPath, p.filesOf(importPath, folders))
	k.folders = folders
	return k
}

func pathOf(spec *ast.ImportSpec) string {
	importPath, _ := strconv.Unquote(spec.Path.Value)
	return importPath
}

// importedAs returns the packages that a file knows by a name, which may be ".".
func (p *program) importedAs(file *ast.File, name string) (packs []*pack) {
	for _, spec := range file.Imports {
		if spec.Name != nil && spec.Name.Name == name || spec.Name == nil && guessName(pathOf(spec)) == name {
			if k := p.imported(pathOf(spec)); spec.Name != nil || k.name() == name {
				packs = append(packs, k)
			}
		}
	}
	for _, spec := range file.Imports { // only its source can say that a package has an unconventional name
		importPath := pathOf(spec)
		if packs == nil && name != "." && spec.Name == nil && !isStandard(importPath) && !isLibrary(importPath) &&
			p.imported(importPath).name() == name {
			return []*pack{p.imported(importPath)}
		}
	}
	return packs
}

// isLocal reports whether a name stands for something that a function declares. It is false in the library.
func isLocal(file *ast.File, name *ast.Ident) bool {
	return name.Obj != nil && file.Scope.Lookup(name.Name) != name.Obj //nolint:staticcheck // there are no types yet
}

// guessName is the name that a package has by convention.
func guessName(importPath string) string {
	folder, name := path.Split(importPath)
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && folder != "" {
		name = path.Base(folder)
	}
	name = strings.TrimPrefix(name, "go-")
	return name[:strings.IndexAny(name+".", ".-~ ")]
}

func (p *program) pick(declarations ...*declaration) {
	for _, d := range declarations {
		if !d.picked {
			d.picked, p.picked = true, append(p.picked, d)
		}
	}
}

// follow picks what a declaration names.
func (p *program) follow(d *declaration) {
	scopes := append(p.importedAs(d.file, "."), d.pack)
	var visit func(n ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			for i := 0; i < len(scopes) && !isLocal(d.file, n); i++ {
				p.pick(p.declared(scopes[i], n.Name)...)
			}
			if strings.HasPrefix(n.Name, "complex") {
				p.pickHelpers(divideComplex)
			} else if n.Name == "string" {
				p.pickHelpers(equalStrings, decodeRune)
			} else if n.Name == "error" {
				p.selectors["Error"] = true
			}
		case *ast.BasicLit:
			switch n.Kind {
			case token.IMAG:
				p.pickHelpers(divideComplex)
			case token.STRING:
				p.pickHelpers(equalStrings, decodeRune)
			}
		case *ast.CallExpr:
			return !isPlainPanic(n)
		case *ast.InterfaceType:
			for _, method := range n.Methods.List {
				p.selectors[firstName(method)] = true
			}
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok && !isLocal(d.file, x) && d.pack.named[x.Name] == nil {
				for _, k := range p.importedAs(d.file, x.Name) {
					p.pick(p.lookUp(k, n.Sel.Name)...)
				}
			}
			p.selectors[n.Sel.Name] = true
			ast.Inspect(n.X, visit)
			return false
		}
		return true
	}
	ast.Inspect(d.decl, visit)
}

func (p *program) pickHelpers(names ...string) {
	for _, name := range names {
		p.pick(p.imported(workPath).named[name]...)
	}
}

// isPlainPanic spares most kernels the time that the helpers for strings take.
func isPlainPanic(call *ast.CallExpr) bool {
	if name, ok := call.Fun.(*ast.Ident); !ok || name.Name != "panic" || len(call.Args) != 1 {
		return false
	}
	_, isLiteral := call.Args[0].(*ast.BasicLit)
	return isLiteral
}

// pickMethods picks the methods of picked types whose names have been selected from anything.
func (p *program) pickMethods() {
	for _, d := range p.picked {
		spec, isType := d.node.(*ast.TypeSpec)
		if !isType {
			continue
		}
		for name, methods := range d.pack.methods {
			for _, method := range methods {
				if p.selectors[name] && method.receiver == spec.Name.Name {
					p.pick(method)
				}
			}
		}
	}
}

// prune leaves only the imports and the picked declarations in each file.
func (p *program) prune() {
	for _, k := range p.packs {
		for _, file := range k.files {
			file.Decls = lists.Filter(file.Decls, func(decl ast.Decl) bool {
				group, ok := decl.(*ast.GenDecl)
				return ok && group.Tok == token.IMPORT
			})
		}
		for i, last := 0, ast.Decl(nil); i < len(k.declarations); i++ {
			if d := k.declarations[i]; d.picked && d.decl != last {
				d.file.Decls, last = append(d.file.Decls, d.decl), d.decl
			}
		}
	}
}
