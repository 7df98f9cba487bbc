package golang

import (
	"go/ast"
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"
)

// signature spells a function's types without its parameters' names.
func signature(f types.Object) string {
	var text strings.Builder
	for _, list := range []*types.Tuple{f.Type().(*types.Signature).Params(), f.Type().(*types.Signature).Results()} {
		for v := range list.Variables() {
			text.WriteString(v.Type().String() + ", ")
		}
		text.WriteString("; ")
	}
	return text.String()
}

// exports describes what a package exports, by name.
func exports(p *types.Package) map[string]string {
	all := map[string]string{}
	for _, name := range p.Scope().Names() {
		switch object := p.Scope().Lookup(name).(type) {
		case *types.Const:
			all[name] = object.Type().String() + constant.ToFloat(object.Val()).ExactString()
		case *types.Var:
			all[name] = object.Type().String()
		case *types.Func:
			all[name] = signature(object)
		case *types.TypeName:
			all[name] = "type"
			if named, ok := object.Type().(*types.Named); ok && object.Exported() {
				for method := range named.Methods() {
					all[name+"."+method.Name()] = signature(method)
				}
			}
		}
	}
	for name := range all {
		if !token.IsExported(name[strings.IndexByte(name, '.')+1:]) {
			delete(all, name)
		}
	}
	return all
}

func TestLibraryMatchesTheRealPackages(t *testing.T) {
	paths := libraryPaths
	listed, err := exec.Command("go", append([]string{"list", "-export", "-f", "{{.Export}}"}, paths...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	p := newCompiler(nil).newProgram()
	k := &checker{program: p, packages: map[string]*types.Package{},
		info: &types.Info{Uses: map[*ast.Ident]types.Object{}}}
	for _, importPath := range paths {
		p.imported(importPath)
	}
	for i, importPath := range paths {
		open := func(string) (io.ReadCloser, error) { return os.Open(strings.Split(string(listed), "\n")[i]) }
		real, err := importer.ForCompiler(fset, "gc", open).Import(importPath)
		if err != nil {
			t.Fatal(err)
		}
		own, _ := k.Import(importPath)
		have, want := exports(own), exports(real)
		for name, description := range have {
			if want[name] != description {
				t.Errorf("%s.%s is %q in kernels, and really %q", importPath, name, description, want[name])
			}
		}
		for name := range want {
			receiver, _, _ := strings.Cut(name, ".")
			complete := importPath == workPath || strings.Contains("bits cmp cmplx utf8", path.Base(importPath)) ||
				importPath == kilnPath && have[receiver] != ""
			if complete && have[name] == "" {
				t.Errorf("kernels lack %s.%s", importPath, name)
			}
		}
	}
	for _, problem := range k.errors {
		t.Error(problem)
	}
}
