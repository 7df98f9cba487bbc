package golang

// Which files are the source of which package.

import (
	"go/ast"
	"go/types"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

// Offer is the source of a package, and of those in its folders.
type Offer struct {
	Source     *Source
	ImportPath string
	// Kernel is the type that the source was registered for, if any. The source counts only if it declares that.
	Kernel TypeName
	// File and Line are where the offer is made. The call there names the variables.
	File string
	Line int
	// Variables are the addresses that follow the source in that call.
	Variables []reflect.Value
	// IsUnbuilt says that the call is in a program that is only checked, so there are no addresses.
	IsUnbuilt bool
}

var offered struct {
	sync.Mutex
	all []*Offer
}

// Add makes an offer known to every kernel that is compiled later.
func Add(o Offer) {
	offered.Lock()
	defer offered.Unlock()
	isSame := func(known *Offer) bool { return known.Source == o.Source && known.Kernel == o.Kernel }
	if o.Kernel.Name == "" || o.Source.isEmbedded() && !slices.ContainsFunc(offered.all, isSame) {
		offered.all = append(offered.all, &o)
	}
}

func offeredSoFar() []*Offer {
	offered.Lock()
	defer offered.Unlock()
	return slices.Clip(offered.all)
}

// IsOffered reports whether the source of a type is known, or would be if it could be read.
func IsOffered(real reflect.Type) bool {
	found := true
	newCompiler(offeredSoFar()).run(real.String(), func(c *compiler) *Kernel {
		kernel := NameOf(real)
		found = real.Name() != "" && c.newProgram().imported(kernel.ImportPath).named[kernel.generic()] != nil
		return nil
	})
	return found
}

// folder is a package's place in an offer.
type folder struct {
	*Offer
	name string
}

// endings lists an import path, and what is left of it after each slash.
func endings(importPath string) (all []string) {
	for rest, found := importPath, true; found; _, rest, found = strings.Cut(rest, "/") {
		all = append(all, rest)
	}
	return all
}

// homeOf returns the folder of the package that an offer is for, or "".
func (p *program) homeOf(o *Offer) string {
	if o.Kernel.Name == "" {
		return "."
	}
	folders := p.foldersOf(o.Source)
	candidates := append(endings(o.ImportPath), ".")
	if len(folders) == 1 {
		for only := range folders {
			candidates = []string{only}
		}
	}
	for _, candidate := range candidates {
		for _, name := range folders[candidate] {
			file := p.parseOnce(o.Source, name).syntax
			if file.Name.Name == o.Kernel.PackageName && declaresType(file, o.Kernel.generic()) {
				return candidate
			}
		}
	}
	return ""
}

func declaresType(file *ast.File, name string) bool {
	return slices.ContainsFunc(file.Decls, func(decl ast.Decl) bool {
		group, ok := decl.(*ast.GenDecl)
		return ok && slices.ContainsFunc(group.Specs, func(spec ast.Spec) bool {
			return is[*ast.TypeSpec](spec) && firstName(spec) == name
		})
	})
}

// folderIn returns the folder of a package in an offer, or "". isGuess says that only the folder's name speaks for it.
func (p *program) folderIn(o *Offer, importPath string) (name string, isGuess bool) {
	own := strings.TrimSuffix(o.ImportPath, "_test")
	if importPath == o.ImportPath || importPath == own {
		return p.homeOf(o), false
	}
	if own == "main" {
		own = mainPath()
	}
	for _, name := range endings(importPath) {
		if p.foldersOf(o.Source)[name] == nil {
			continue
		}
		home := p.homeOf(o)
		if home != "" && own != "" && path.Join(strings.TrimSuffix(own, "/"+home), name) == importPath {
			return name, false
		}
		// What a kernel is registered with may hold a copy of any package.
		mayBeCopy := o == p.offers[0] && o.Kernel.Name != ""
		if home != "" && name != home && !isStandard(importPath) && (mayBeCopy || own == "" && !isDownloaded(importPath)) {
			return name, true
		}
	}
	return "", false
}

// foldersFor returns where a package's source is.
func (p *program) foldersFor(importPath string) []folder {
	var known, guessed []folder
	for _, o := range p.offers {
		if name, isGuess := p.folderIn(o, importPath); isGuess {
			guessed = append(guessed, folder{o, name})
		} else if name != "" {
			known = append(known, folder{o, name})
		}
		if o.Kernel.Name != "" && !o.Source.isEmbedded() && (len(known) > 0 || importPath == o.ImportPath) {
			break // these files need not be the ones that the program was built from
		}
	}
	if known != nil {
		return known
	}
	return slices.DeleteFunc(guessed, func(f folder) bool { return p.isContested(f, importPath) })
}

// isContested reports whether an offer's files import another package whose path ends in a folder's name.
func (p *program) isContested(f folder, importPath string) bool {
	for _, names := range p.foldersOf(f.Source) {
		for _, name := range names {
			for _, spec := range p.parseOnce(f.Source, name).syntax.Imports {
				other := pathOf(spec)
				if other != importPath && strings.HasSuffix(other, "/"+f.name) && !isStandard(other) && !isDownloaded(other) {
					return true
				}
			}
		}
	}
	return false
}

// filesOf returns the user's files of a package. Their lists of declarations may be replaced.
func (p *program) filesOf(importPath string, folders []folder) (files []*ast.File) {
	seen := map[string]bool{}
	for _, f := range folders {
		for _, name := range p.foldersOf(f.Source)[f.name] {
			if seen[path.Base(name)] {
				continue
			}
			seen[path.Base(name)] = true
			file := p.parseOnce(f.Source, name)
			if strings.HasSuffix(file.syntax.Name.Name, "_test") != strings.HasSuffix(importPath, "_test") {
				continue
			}
			if p.root != nil && f.Source != p.root.folders[0].Source {
				file.text = &source.File{Name: path.Join(importPath, path.Base(name)), Text: file.text.Text}
			}
			own := *file.syntax
			p.files[fset.File(own.FileStart)], files = file.text, append(files, &own)
		}
	}
	return files
}

// OfferingCalls returns a file's calls of kiln.Offer and kiln.Register.
func OfferingCalls(file *ast.File) (calls []*ast.CallExpr) {
	spec := lists.Find(file.Imports, func(spec *ast.ImportSpec) bool { return pathOf(spec) == kilnPath })
	if spec == nil {
		return nil
	}
	qualifier := "kiln."
	if spec.Name != nil {
		qualifier = strings.TrimLeft(spec.Name.Name+".", ".")
	}
	for n := range ast.Preorder(file) {
		if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 {
			callee, _, _ := strings.Cut(types.ExprString(call.Fun), "[")
			if callee == qualifier+"Offer" || callee == qualifier+"Register" {
				calls = append(calls, call)
			}
		}
	}
	return calls
}
