package golang

// Reading the source, and picking out by name what a kernel may reach. Names can be shadowed, so this picks too
// much; check.go narrows it once there are types.

import (
	"embed"
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

const (
	kilnPath  = "github.com/kiln/kiln"
	workPath  = kilnPath + "/work"
	entryName = "_kilnEntry"

	// These functions of package work's kernel side carry out operators.
	divideComplex  = "divideComplex"
	equalStrings   = "equalStrings"
	compareStrings = "compareStrings"
	decodeRune     = "decodeRune"

	embedAdvice = "name the file that declares it in the //go:embed line"
)

//go:embed library/*.txt
var library embed.FS

// isLibrary reports whether an import path has a kernel-side version.
func isLibrary(importPath string) bool {
	paths := []string{kilnPath, workPath, "math", "math/bits", "image", "image/color", "cmp", "iter"}
	return slices.Contains(paths, importPath)
}

// pack is a package's source.
type pack struct {
	path    string
	files   []*ast.File
	named   map[string][]*declaration
	methods map[string][]*declaration // by their own name
	globals map[string]bool           // its variables, which are left out
}

// declaration is a function, a method, or one line of a type or const declaration.
type declaration struct {
	node     ast.Node
	group    *ast.GenDecl // of a constant, which may depend on the lines before it
	receiver string
	pack     *pack
	file     *ast.File
	picked   bool
}

// program is the packages that a kernel is made from.
type program struct {
	*compiler
	folders   map[string][]string // the Go files of the source
	root      *pack
	packs     map[string]*pack // by import path; nil for one that kernels cannot use
	start     *declaration     // the entry
	picked    []*declaration
	selectors map[string]bool
}

// typeName is a type at the top level of a package.
type typeName struct {
	importPath, packageName string
	name                    string // with any type arguments
}

func (c *compiler) load(kernel typeName) *program {
	p := c.newProgram()
	p.folders = p.listFiles()
	folder := p.folderOf(kernel.importPath, ".")
	if len(p.folders) == 1 {
		for folder = range p.folders {
		}
	}
	isForeign := func(file *ast.File) bool { return file.Name.Name != kernel.packageName }
	p.pickFrom(kernel, slices.DeleteFunc(p.parseFolder(folder), isForeign))
	return p
}

func (c *compiler) newProgram() *program {
	return &program{compiler: c, packs: map[string]*pack{}, selectors: map[string]bool{}}
}

// pickFrom makes the package that declares the kernel, with a function that calls its Run, and picks what that reaches.
func (p *program) pickFrom(kernel typeName, files []*ast.File) {
	p.root = p.newPack(kernel.importPath, append(files, p.parse(&source.File{Name: "entry", Text: entrySource(kernel)})))
	p.packs[p.root.path], p.start = p.root, p.root.named[entryName][0]
	if name, _, _ := strings.Cut(kernel.name, "["); p.root.named[name] == nil {
		p.fail(source.Pos{}, embedAdvice, "type %s.%s is not declared at the top level of any file given to Register",
			kernel.packageName, kernel.name)
	}
	p.pick(p.start)
	for next := 0; next < len(p.picked); {
		for ; next < len(p.picked); next++ {
			p.follow(p.picked[next])
		}
		p.pickMethods()
	}
}

// folderOf returns the folder whose name is the longest ending of an import path.
func (p *program) folderOf(importPath, otherwise string) string {
	for rest, found := importPath, true; found; _, rest, found = strings.Cut(rest, "/") {
		if p.folders[rest] != nil {
			return rest
		}
	}
	return otherwise
}

// entrySource spells the entry. Reflection qualifies type arguments by import path, so those become imports.
func entrySource(kernel typeName) string {
	var imports, spelled strings.Builder
	for rest := kernel.name; rest != ""; {
		end := strings.IndexAny(rest+" ", "[],* ")
		word := rest[:max(end, 1)]
		rest = rest[len(word):]
		if dot := strings.LastIndexByte(word, '.'); dot >= 0 && word[:dot] == kernel.importPath {
			word = word[dot+1:]
		} else if dot >= 0 {
			alias := fmt.Sprintf("_kiln%d", len(rest))
			fmt.Fprintf(&imports, "import %s %q\n", alias, word[:dot])
			word = alias + word[dot:]
		}
		spelled.WriteString(word)
	}
	return fmt.Sprintf("package %s\nimport _kilnWork %q\n%sfunc %s(k %s, it _kilnWork.Item) { k.Run(it) }",
		kernel.packageName, workPath, &imports, entryName, &spelled)
}

func (p *program) newPack(importPath string, files []*ast.File) *pack {
	if k := p.index(importPath, files); !k.hasRivals() {
		return k
	}
	return p.index(importPath, p.builtFiles(files))
}

func (p *program) index(importPath string, files []*ast.File) *pack {
	k := &pack{path: importPath, files: files, named: map[string][]*declaration{}, methods: map[string][]*declaration{},
		globals: map[string]bool{}}
	for _, file := range files {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				d, table := &declaration{node: decl, pack: k, file: file}, k.named
				if decl.Recv.NumFields() > 0 {
					d.receiver, table = firstName(decl.Recv.List[0].Type), k.methods
				}
				table[decl.Name.Name] = append(table[decl.Name.Name], d)
			case *ast.GenDecl:
				k.addSpecs(decl, file, p.outlined != nil)
			}
		}
	}
	delete(k.named, "_")
	delete(k.named, "init")
	return k
}

func (k *pack) addSpecs(decl *ast.GenDecl, file *ast.File, withVariables bool) {
	for _, spec := range decl.Specs {
		d := &declaration{node: spec, pack: k, file: file}
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			k.named[spec.Name.Name] = append(k.named[spec.Name.Name], d)
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				d.group = decl
				if decl.Tok == token.VAR && !withVariables {
					k.globals[name.Name] = true
				} else {
					k.named[name.Name] = append(k.named[name.Name], d)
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

// imported returns the source of a package, or nil if kernels cannot use it.
func (p *program) imported(importPath string) *pack {
	k, known := p.packs[importPath]
	if known {
		return k
	}
	if isLibrary(importPath) {
		k = p.newPack(importPath, []*ast.File{p.parseOnce(library, "library/"+path.Base(importPath)+".txt").syntax})
	} else if folder := p.folderOf(importPath, ""); folder != "" {
		k = p.newPack(importPath, slices.DeleteFunc(p.parseFolder(folder), func(file *ast.File) bool {
			return strings.HasSuffix(file.Name.Name, "_test")
		}))
	}
	p.packs[importPath] = k
	return k
}

// importedAs returns the source of the packages that a file knows by a name, which may be ".".
func (p *program) importedAs(file *ast.File, name string) []*pack {
	var packs []*pack
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil && spec.Name.Name == name || spec.Name == nil && guessName(importPath) == name {
			if k := p.imported(importPath); k != nil {
				packs = append(packs, k)
			}
		}
	}
	return packs
}

// guessName is the name that a package has by convention.
func guessName(importPath string) string {
	folder, name := path.Split(importPath)
	if _, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && folder != "" {
		return path.Base(folder)
	}
	return name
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
	scopes, node := append(p.importedAs(d.file, "."), d.pack), d.node
	if d.group != nil {
		node = d.group
	}
	var visit func(n ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			for _, k := range scopes {
				p.pick(k.named[n.Name]...)
			}
			if strings.HasPrefix(n.Name, "complex") {
				p.pickHelpers(divideComplex)
			} else if n.Name == "string" {
				p.pickHelpers(equalStrings, decodeRune)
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
			if x, ok := n.X.(*ast.Ident); ok {
				for _, k := range p.importedAs(d.file, x.Name) {
					p.pick(k.named[n.Sel.Name]...)
				}
			}
			p.selectors[n.Sel.Name] = true
			ast.Inspect(n.X, visit)
			return false
		}
		return true
	}
	ast.Inspect(node, visit)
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
	kept := map[ast.Node]bool{}
	for _, d := range p.picked {
		kept[d.node] = d.picked
		if d.picked && d.group != nil {
			kept[d.group] = true
		}
	}
	for _, k := range p.packs {
		for i := 0; k != nil && i < len(k.files); i++ {
			k.files[i].Decls = keptOf(k.files[i].Decls, kept)
		}
	}
}

func keptOf(decls []ast.Decl, kept map[ast.Node]bool) (left []ast.Decl) {
	for _, decl := range decls {
		switch group, isGroup := decl.(*ast.GenDecl); {
		case isGroup && group.Tok == token.TYPE:
			own := *group // the syntax is shared with other kernels
			own.Specs = slices.DeleteFunc(slices.Clone(group.Specs), func(spec ast.Spec) bool { return !kept[spec] })
			if len(own.Specs) > 0 {
				left = append(left, &own)
			}
		case kept[decl], isGroup && group.Tok == token.IMPORT:
			left = append(left, decl)
		}
	}
	return left
}
