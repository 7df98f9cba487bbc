package golang

// Package-level variables that keep the value which their declarations spell. They become constant objects.

import (
	"encoding/binary"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

const maxTableBytes = 64 << 20

// table is the contents of a variable.
type table struct {
	object *ir.Object
	typ    types.Type // for an interface, of what it holds
}

// tableMaker lays out literals as Go does.
type tableMaker struct {
	info   *types.Info
	name   string
	pos    source.Pos
	total  int64
	failed bool
}

// tableOf returns nil unless a variable is declared with a literal that is made of constants.
func (k *checker) tableOf(variable types.Object) *table {
	if known, found := k.tables[variable]; found {
		return known
	}
	m, t := &tableMaker{info: k.info, name: variable.Name(), pos: k.place(variable.Pos())}, variable.Type()
	var object *ir.Object
	if values := k.specOf(variable).Values; len(values) == 1 && k.info.TypeOf(values[0]) != nil {
		e := values[0]
		if text := k.sentinelText(e); text != nil {
			t = types.NewPointer(k.packages["errors"].Scope().Lookup("errorString").Type())
			e = &ast.CompositeLit{Elts: []ast.Expr{text}}
		} else if types.IsInterface(t) {
			t = k.info.TypeOf(e)
		}
		object = m.newObject(t, 1)
		m.write(object, 0, t, e)
	} else if compute := computedTables[variable.Pkg().Path()+"."+variable.Name()]; compute != nil {
		object = m.newObject(t, 1)
		data, _ := binary.Append(nil, binary.LittleEndian, compute())
		m.point(object, 0, t, m.holding(elementOf(t), data))
	} else if len(values) == 0 && sizes.Sizeof(t) == 0 {
		object = m.newObject(t, 1)
	}
	if k.tables[variable] = nil; object != nil && !m.failed {
		k.tables[variable] = &table{object, t}
	}
	return k.tables[variable]
}

// isSentinel reports whether a variable is declared with a call of errors.New.
func (k *checker) isSentinel(variable types.Object) bool {
	values := k.specOf(variable).Values
	return len(values) == 1 && k.sentinelText(values[0]) != nil
}

// sentinelText returns the argument if e calls errors.New, and otherwise nil.
func (k *checker) sentinelText(e ast.Expr) ast.Expr {
	if call, ok := e.(*ast.CallExpr); ok {
		if function := typeutil.StaticCallee(k.info, call); function != nil && function.FullName() == "errors.New" {
			return call.Args[0]
		}
	}
	return nil
}

func (m *tableMaker) newObject(t types.Type, count int64) *ir.Object {
	size := sizes.Sizeof(t)
	if m.failed = m.failed || size < 0 || count > (maxTableBytes-m.total)/max(size, 1); m.failed {
		count = 0
	}
	m.total += size * count
	return &ir.Object{Name: m.name, Space: ir.Constant, Size: size * count, Align: sizes.Alignof(t), Pos: m.pos,
		Data: make([]byte, size*count)}
}

// elements is the memory of a slice or string, or what a pointer points to.
type elements struct {
	object *ir.Object
	count  int64
}

func (m *tableMaker) holding(element types.Type, data []byte) elements {
	count := int64(len(data)) / sizes.Sizeof(element)
	object := m.newObject(element, count)
	copy(object.Data, data)
	return elements{object, count}
}

// point writes a pointer, slice or string.
func (m *tableMaker) point(object *ir.Object, at int64, t types.Type, to elements) {
	object.Pointers = append(object.Pointers, ir.Pointer{At: at, To: to.object})
	for _, size := range members(t) {
		binary.LittleEndian.PutUint64(object.Data[at+size.offset:], uint64(to.count))
	}
}

func (m *tableMaker) write(object *ir.Object, at int64, t types.Type, e ast.Expr) {
	if what, _ := Unusable(t); m.failed || what != "" {
		m.failed = true
		return
	} else if known := m.info.Types[e]; known.IsNil() {
		return
	} else if known.Value != nil {
		m.writeConstant(object, at, t, known.Value)
		return
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		m.writeLiteral(object, at, t, e)
	case *ast.UnaryExpr:
		if m.failed = e.Op != token.AND || !is[*ast.CompositeLit](e.X); !m.failed {
			m.write(object, at, t, e.X)
		}
	case *ast.CallExpr:
		m.failed = !isBytes(t) || !m.info.Types[e.Fun].IsType() || len(e.Args) != 1 || m.info.Types[e.Args[0]].Value == nil
		if !m.failed {
			m.write(object, at, t, e.Args[0])
		}
	default:
		m.failed = true
	}
}

func (m *tableMaker) writeConstant(object *ir.Object, at int64, t types.Type, c constant.Value) {
	var bits uint64
	switch n := numberOf(t); {
	case c.Kind() == constant.String:
		m.point(object, at, t, m.holding(elementOf(t), []byte(constant.StringVal(c))))
		return
	case isComplex(t):
		m.writeConstant(object, at, members(t)[0].typ, constant.Real(c))
		m.writeConstant(object, at+members(t)[1].offset, members(t)[1].typ, constant.Imag(c))
		return
	case n.typ == ir.Bool:
		if constant.BoolVal(c) {
			bits = 1
		}
	case n.typ == ir.F32:
		bits = uint64(math.Float32bits(float32(roundConstant(n.typ, c))))
	case n.typ == ir.F64:
		bits = math.Float64bits(roundConstant(n.typ, c))
	case n.signed:
		signed, _ := constant.Int64Val(constant.ToInt(c))
		bits = uint64(signed)
	default:
		bits, _ = constant.Uint64Val(constant.ToInt(c))
	}
	copy(object.Data[at:at+sizes.Sizeof(t)], binary.LittleEndian.AppendUint64(nil, bits))
}

func (m *tableMaker) writeLiteral(object *ir.Object, at int64, t types.Type, literal *ast.CompositeLit) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		target := m.newObject(pointer.Elem(), 1)
		m.point(object, at, t, elements{target, 1})
		m.write(target, 0, pointer.Elem(), literal)
		return
	}
	fields, isStruct := t.Underlying().(*types.Struct)
	if m.failed = !isStruct && !isArray(t) && !is[*types.Slice](t.Underlying()); m.failed {
		return
	}
	indices, values, count := make([]int64, len(literal.Elts)), make([]ast.Expr, len(literal.Elts)), int64(0)
	for i, e := range literal.Elts {
		if values[i] = e; i > 0 {
			indices[i] = indices[i-1] + 1
		}
		if keyed, ok := e.(*ast.KeyValueExpr); ok {
			indices[i], values[i] = m.indexOf(fields, keyed.Key), keyed.Value
		}
		count = max(count, indices[i]+1)
	}
	if isAddress(t) {
		target := m.newObject(elementOf(t), count)
		m.point(object, at, t, elements{target, count})
		object, at = target, 0
	}
	for i := 0; i < len(values) && !m.failed; i++ {
		if isStruct {
			field := members(t)[indices[i]]
			m.write(object, at+field.offset, field.typ, values[i])
		} else {
			m.write(object, at+indices[i]*sizes.Sizeof(elementOf(t)), elementOf(t), values[i])
		}
	}
}

// indexOf reads a literal's key. fields is nil for an array or a slice.
func (m *tableMaker) indexOf(fields *types.Struct, key ast.Expr) int64 {
	for i := 0; fields != nil && i < fields.NumFields(); i++ {
		if fields.Field(i).Name() == firstName(key) {
			return int64(i)
		}
	}
	if m.failed = m.failed || fields != nil || m.info.Types[key].Value == nil; m.failed {
		return 0
	}
	index, _ := constant.Int64Val(constant.ToInt(m.info.Types[key].Value))
	return index
}

// addressOfTable gives a pointer to a variable of type t.
func (l *lowerer) addressOfTable(contents *table, t types.Type) *value {
	v := l.readTable(contents.object, 0, contents.typ)
	if isArray(t) {
		return v
	} else if types.IsInterface(t) {
		v = l.box(contents.typ, v)
	}
	return &value{target: v, origin: origin{name: contents.object.Name}}
}

// readTable gives a value in which only arrays, and what pointers lead to, are left in memory.
func (l *lowerer) readTable(object *ir.Object, at int64, t types.Type) *value {
	v, o := &value{}, origin{space: flatSpace, nonNil: true, name: object.Name}
	switch n := numberOf(t); {
	case n.typ != ir.Void:
		var word [8]byte
		copy(word[:n.mem.Bytes()], object.Data[at:])
		return scalar(l.wrap(n, l.Const(n.typ, binary.LittleEndian.Uint64(word[:]))))
	case isArray(t):
		return l.offset(l.address(object, o), l.int(at))
	case isAddress(t):
		target := lists.Find(object.Pointers, func(p ir.Pointer) bool { return p.At == at }).To
		if target == nil {
			return l.zero(t)
		}
		v = l.address(target, o)
	}
	v.parts = lists.Map(members(t), func(m member) *value { return l.readTable(object, at+m.offset, m.typ) })
	return v
}
