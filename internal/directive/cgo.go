package directive

// Packages that use cgo are checked without running it, so whatever comes from package C has no type.

import (
	"go/ast"
	"go/types"
)

const cgoRemedy = "copy it to a variable that is declared with a Go type, as in var n int = int(C.n)"

// checkCgo refuses code that names package C, or a variable whose type comes from there.
func (b *builder) checkCgo(info *types.Info, code ast.Node) bool {
	for n := range ast.Preorder(code) {
		ident, _ := n.(*ast.Ident)
		switch object := info.Uses[ident].(type) {
		case *types.PkgName:
			if object.Imported().Path() == "C" {
				return b.refuse(ident.Pos(), cgoRemedy, "a loop cannot use package C")
			}
		case *types.Var:
			if object.Type().Underlying() == types.Typ[types.Invalid] {
				return b.refuse(ident.Pos(), cgoRemedy, "a loop cannot use %s, which comes from package C", ident.Name)
			}
		}
	}
	return true
}
