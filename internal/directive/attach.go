package directive

// Finding a file's directives, what each applies to, and what the names in its clauses mean.

import (
	"errors"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/directive/load"
	"github.com/kiln/kiln/internal/lists"
)

// read returns a file's directives that are sound, in order.
func (b *builder) read(k *load.Package, file *ast.File) []*directive {
	var all []*directive
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if mistyped().MatchString(comment.Text) {
				b.warn(comment.Pos(), "start it with exactly //acc:, and no space",
					"this looks like a directive, but is an ordinary comment")
			}
			if !marked().MatchString(comment.Text) {
				continue
			}
			d := b.parse(comment)
			b.hasDeclare = b.hasDeclare || d != nil && d.kind == declare
			if d == nil || d.kind == routine || d.kind == declare {
				continue
			}
			if b.attach(d, file) && b.fitsAmong(d, all) && b.resolve(k, d) {
				all = append(all, d)
				b.marks[d.target] = append(b.marks[d.target], d)
			}
		}
	}
	return all
}

func holds(n ast.Node, pos token.Pos) bool { return n.Pos() <= pos && pos < n.End() }

// pathTo returns the nodes around a position, from root inwards. A case reaches to the next one.
func pathTo(root ast.Node, pos token.Pos) []ast.Node {
	var path []ast.Node
	ast.Inspect(root, func(n ast.Node) bool {
		switch n.(type) {
		case nil, *ast.CommentGroup:
			return false
		}
		if n != root && !holds(n, pos) {
			return false
		}
		path = append(path, n)
		return true
	})
	if block, ok := path[len(path)-1].(*ast.BlockStmt); ok {
		for _, s := range slices.Backward(block.List) {
			if _, isCase := statementsOf(s); isCase && s.Pos() < pos && !is[*ast.BlockStmt](s) {
				return append(path, s)
			}
		}
	}
	return path
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func statementsOf(n ast.Node) (list []ast.Stmt, ok bool) {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List, true
	case *ast.CaseClause:
		return n.Body, true
	case *ast.CommClause:
		return n.Body, true
	}
	return nil, false
}

func unlabelled(s ast.Stmt) ast.Stmt {
	for is[*ast.LabeledStmt](s) {
		s = s.(*ast.LabeledStmt).Stmt
	}
	return s
}

func isLoop(n ast.Node) bool { return is[*ast.ForStmt](n) || is[*ast.RangeStmt](n) }

func (d *directive) standsAlone() bool {
	return slices.Contains([]string{enterData, exitData, updateData, waitFor}, d.kind)
}

func (b *builder) attach(d *directive, file *ast.File) bool {
	tokens := b.Fset.File(d.Pos())
	if strings.TrimSpace(b.Between(tokens.LineStart(tokens.PositionFor(d.Pos(), false).Line), d.Pos())) != "" {
		return b.refuse(d.Pos(), "move it to the line above", "a directive needs a line of its own")
	}
	d.path = pathTo(file, d.Pos())
	for !d.standsAlone() && is[*ast.LabeledStmt](d.path[len(d.path)-1]) {
		d.path = d.path[:len(d.path)-1]
	}
	list, isList := statementsOf(d.path[len(d.path)-1])
	if !isList || len(list) > 0 && (is[*ast.CaseClause](list[0]) || is[*ast.CommClause](list[0])) {
		return b.refuse(d.Pos(), "put it between the statements of a function", "%s cannot stand here", d.kind)
	}
	if d.standsAlone() {
		return true
	}
	if next := slices.IndexFunc(list, func(s ast.Stmt) bool { return s.End() > d.Pos() }); next >= 0 {
		d.whole, d.target = list[next], unlabelled(list[next])
	}
	switch d.target.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	case *ast.BlockStmt, *ast.IfStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.ExprStmt, *ast.IncDecStmt,
		*ast.AssignStmt:
		assign, ok := d.target.(*ast.AssignStmt)
		if d.kind == atomicStep || d.kind == dataRegion && (!ok || assign.Tok != token.DEFINE) {
			return true
		}
	}
	wanted := map[string]string{atomicStep: "an assignment", dataRegion: "a block in braces"}[d.kind]
	if wanted == "" {
		wanted = "a for loop"
	}
	return b.refuse(d.Pos(), "put it just before one", "%s must be followed by %s", d.kind, wanted)
}

// fitsAmong checks a directive against those that it lies within.
func (b *builder) fitsAmong(d *directive, earlier []*directive) bool {
	isInLoop, isOnHost := false, false
	if function, ok := d.path[1].(*ast.FuncDecl); ok { // a loop may call any other, as a routine
		isOnHost = function.Recv == nil && among("main init", function.Name.Name)
	}
	for _, outer := range earlier {
		if outer.target != nil && d.Pos() < outer.target.End() {
			isInLoop, isOnHost = isInLoop || outer.kind == parallelLoop, isOnHost || outer.kind == dataRegion
		}
	}
	switch {
	case isInLoop && d.kind == parallelLoop:
		return b.refuse(d.Pos(), "write //acc:loop on the inner one", "a parallel loop cannot hold another")
	case isInLoop && d.kind != innerLoop && d.kind != atomicStep:
		return b.refuse(d.Pos(), "move it before or after the loop", "%s cannot be used inside a parallel loop", d.kind)
	case !isInLoop && isOnHost && d.kind == innerLoop && !d.isSerial() &&
		!slices.ContainsFunc(d.path, func(n ast.Node) bool { return is[*ast.FuncLit](n) }):
		return b.refuse(d.Pos(), "write //acc:parallel loop", "this loop is not inside a parallel loop")
	case d.kind != waitFor && (d.standsAlone() || d.kind == dataRegion) &&
		!slices.ContainsFunc(d.clauses, func(c *clause) bool { return among(motionClauses+" default", c.name) }):
		return b.refuse(d.Pos(), "add a clause such as "+strings.Fields(clausesOf[d.kind])[0]+"(a)", "%s names no data",
			d.kind)
	}
	return true
}

// resolve type-checks the clauses.
func (b *builder) resolve(k *load.Package, d *directive) bool {
	d.info = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
	isSound := true
	for _, c := range d.clauses {
		c.items = slices.DeleteFunc(c.items, func(it *item) bool {
			if c.name == "default" {
				isSound = isSound && (it.text == "present" ||
					b.refuse(it.pos, "remove it: data needs no clauses", "default(%s) is not supported", it.text))
				return true
			}
			err := types.CheckExpr(b.Fset, k.Types, d.Pos(), it.expr, d.info)
			if err != nil && c.name == "private" && declares(k, d.target, it.text) {
				return true // it is private already
			}
			if problem, ok := errors.AsType[types.Error](err); ok {
				isSound = b.refuse(it.pos, "a clause sees what is declared before its directive", "%s in %s", problem.Msg, c.name)
			} else if !b.checkItem(d, c, it) {
				isSound = false
			}
			return false
		})
	}
	return isSound
}

func declares(k *load.Package, n ast.Node, name string) bool {
	return anyNode(n, func(ident *ast.Ident) bool { return ident.Name == name && k.Info.Defs[ident] != nil })
}

func (b *builder) checkItem(d *directive, c *clause, it *item) bool {
	found := d.info.Types[it.expr]
	switch {
	case !found.IsValue():
		return b.refuse(it.pos, "name a variable", "%s in %s is not a value", it.text, c.name)
	case c.name == "if" && !isBasic(found.Type, types.IsBoolean):
		return b.refuse(it.pos, "write a condition", "%s in if is not a bool", it.text)
	case among("async wait", c.name) && !isBasic(found.Type, types.IsInteger):
		return b.refuse(it.pos, "a queue is named by an integer", "%s in %s is not an integer", it.text, c.name)
	case c.name == "collapse" && d.collapse() < 1:
		return b.refuse(it.pos, "give the number of loops, as in collapse(2)", "collapse needs a positive constant, not %s",
			it.text)
	case among("private firstprivate reduction", c.name) && d.variable(it) == nil:
		return b.refuse(it.pos, "copy it to a variable before the loop, and name that", "%s needs a variable's name, not %s",
			c.name, it.text)
	case among(motionClauses, c.name) && isAggregate(found.Type) && !found.Addressable():
		return b.refuse(it.pos, "assign it to a variable, and name that", "%s in %s has no address", it.text, c.name)
	case among(motionClauses, c.name) && unusable(found.Type) != "":
		return b.refuse(it.pos, "use a slice, an array or a struct", "%s in %s is %s, which cannot go to a device", it.text,
			c.name, unusable(found.Type))
	}
	return true
}

// collapse is how many loops the directive applies to, or zero if its clause is wrong.
func (d *directive) collapse() int {
	c := d.find("collapse")
	if c == nil {
		return 1
	}
	value := d.info.Types[c.items[0].expr].Value
	if value == nil || value.Kind() != constant.Int {
		return 0
	}
	n, _ := constant.Int64Val(value)
	return int(n)
}

// variable returns the one that an item names, or a range of, or else nil.
func (d *directive) variable(it *item) *types.Var {
	e := it.expr
	if part, ok := e.(*ast.SliceExpr); ok {
		e = part.X
	}
	return variableOf(d.info, e)
}

// mark returns the directive of a kind on a statement, or nil.
func (b *builder) mark(s ast.Stmt, kind string) *directive {
	return lists.Find(b.marks[s], func(d *directive) bool { return d.kind == kind })
}
