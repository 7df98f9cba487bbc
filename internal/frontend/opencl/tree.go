package opencl

// This file defines the typed tree: what parsing and checking make, and what lowering reads.
// Lowering never changes it, so a Unit can be linked many times at once.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

type symbolKind uint8

const (
	symbolVariable symbolKind = iota
	symbolTypedef
	symbolEnumerator
	symbolFunction
	symbolTag
	symbolBroken // its declaration had an error, so its uses are passed over in silence
)

// symbol is what a name stands for. String and compound literals are variables too.
type symbol struct {
	kind symbolKind
	name string
	typ  *ctype
	pos  source.Pos

	overloads []*function
	value     *expr        // of an enumerator, or of a const number or vector with a constant initialiser
	init      *initializer // what runs at an automatic variable's declaration
	data      *data        // the contents, if they are known while compiling
	align     int64
	slot      int  // an automatic variable's number within its function
	automatic bool // one for each work-item, as opposed to local or constant
	external  bool // other units can see it
	escapes   bool // its address is taken
	written   bool // it is assigned after its declaration

	scope    int
	shadowed *symbol
}

// data is the contents of a constant object.
type data struct {
	bytes    []byte
	pointers map[int64]dataPointer // by where they are stored
}

type dataPointer struct {
	to     *symbol
	offset int64
}

// initializer is a braced list or a single value, flattened. What it does not set is zero.
type initializer struct {
	entries    []initEntry
	designated bool
	reach      int64 // past the start of each of the first scanned entries
	scanned    int
}

type initEntry struct {
	offset int64
	value  *expr
}

type function struct {
	name   string
	typ    *ctype // its params are those of the definition, once there is one
	pos    source.Pos
	body   *stmt
	slots  int
	labels int
	calls  []callSite

	kernel, static, inline, overloadable bool
	groupSize                            [3]uint64
	attributes                           string
}

type callSite struct {
	callee *function
	pos    source.Pos
}

type exprOp uint8

// The operations. Operands already have the types that the operation needs.
const (
	exprConst    exprOp = iota // bits, as the IR holds them
	exprZero                   // all of typ cleared, in an initialiser
	exprVariable               // sym
	exprLiteral                // sym, a compound literal, initialised here
	exprDeref                  // *x
	exprElement                // x[y] of an array
	exprMember                 // the field at offset bits of x, called name
	exprSwizzle                // the components of x that swizzle lists
	exprLane                   // x[y] of a vector
	exprAddress                // &x
	exprDecay                  // the address of the array x
	exprConvert                // x as typ; a number is repeated to fill a vector
	exprBitcast                // the bytes of x as typ
	exprVector                 // the components of list, in order
	exprUnary                  // operator x
	exprBinary                 // x operator y, of numbers or vectors
	exprCompare                // x operator y
	exprLogical                // x && y or x || y
	exprOffset                 // the pointer x moved by y elements, forwards or backwards as operator says
	exprDistance               // x - y, of pointers
	exprChoice                 // x ? y : z
	exprComma                  // x, y
	exprAssign                 // x = y
	exprUpdate                 // x = y, where y reads x as exprOld and z as exprOperand
	exprLet                    // y, which reads z as exprOperand
	exprOld
	exprOperand
	exprBlock // ({ body; x; })
	exprCall  // callee(list)
)

type operator uint8

const (
	opNone operator = iota
	opAdd
	opSub
	opMul
	opDiv
	opRem
	opAnd
	opOr
	opXor
	opShl
	opShr
	opEq
	opNe
	opLt
	opLe
	opGt
	opGe
	opAndAlso
	opOrElse
	opNot
	opComplement
	opNegate
)

var operatorNames = [...]string{"", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">=", "&&", "||", "!", "~", "-"}

func (o operator) String() string { return operatorNames[o] }

// odds is what __builtin_expect says of a condition.
type odds int8

const (
	unlikely odds = -1
	likely   odds = 1
)

type expr struct {
	op       exprOp
	operator operator
	lvalue   bool
	fusable  bool
	postfix  bool // an exprUpdate gives the old value
	foldable bool // it has no effect and reads no variable; of an lvalue, that holds for its address
	odds     odds // of an exprConvert of an integer to long
	height   int32
	typ      *ctype
	pos      source.Pos
	x, y, z  *expr
	bits     uint64
	name     string
	swizzle  []uint8
	list     []*expr
	sym      *symbol
	body     *stmt
	callee   *callee
}

// isConstant reports whether e has the form of a constant expression. It may still fail to fold, as 1/0 does.
func (e *expr) isConstant() bool { return e.foldable && !e.lvalue }

// callee is one thing that a call can mean. Exactly one of function, library and emit is set.
type callee struct {
	result   *ctype
	params   []*ctype
	function *function
	library  *libraryFunction
	width    int // how many times a library function is applied
	// emit lowers a function that the front end itself provides. It is given all the arguments' values in a row.
	emit func(l *lowerer, args []*ir.Value) []*ir.Value
}

type stmtOp uint8

const (
	stmtBlock   stmtOp = iota // list
	stmtExpr                  // x
	stmtDeclare               // sym
	stmtIf                    // if (x) body else other
	stmtLoop                  // for (; x; step) body
	stmtDo                    // do body while (x)
	stmtSwitch                // switch (x) body, with cases and the label for default
	stmtLabel                 // also a case
	stmtGoto
	stmtBreak
	stmtContinue
	stmtReturn // x, if any
)

type stmt struct {
	op          stmtOp
	pos         source.Pos
	x, step     *expr
	body, other *stmt
	list        []*stmt
	sym         *symbol
	label       int // below function.labels; noLabel for a switch with no default
	unroll      int
	cases       []switchCase // in rising order
}

const noLabel = -1

// switchCase holds the values from low to high, as bits of the switch's type.
type switchCase struct {
	low, high uint64
	label     int
	pos       source.Pos
}
