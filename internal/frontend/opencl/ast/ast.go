// Package ast defines the typed syntax tree of OpenCL C, which packages parser and typecheck build and package irgen
// reads. No node is ill-typed, and nothing changes a finished tree.
package ast

import (
	"github.com/kiln/kiln/internal/frontend/builtin"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Unit is a source file that has been checked but not linked. It may be linked any number of times, also at once.
type Unit struct {
	Functions    []*Function
	Variables    []*Symbol  // those that other units can see
	Version      int        // of the language, as __OPENCL_C_VERSION__ gives it
	NonUniform   bool       // its code allows for a group size that does not divide the range
	SubGroupSize int        // of the kernels that require none, or 0
	Marks        bool       // add an ir.Mark before each statement, for a debugger
	Primitives   bool       // it may call the built-in library's primitives
	Unportable   []*ir.Site // where it breaks a rule that kiln does not insist on
}

// SymbolKind says what a name is declared as.
type SymbolKind uint8

const (
	SymVariable SymbolKind = iota
	SymTypedef
	SymEnumerator
	SymFunction
	SymTag
	SymBroken // its declaration had an error, so its uses are passed over in silence
)

// Symbol is what a name stands for. String and compound literals are variables too.
type Symbol struct {
	Kind SymbolKind
	Name string
	Type *types.Type
	Pos  source.Pos

	Overloads []*Function
	Value     *Expr        // of an enumerator, or of a const number or vector with a constant initialiser
	Init      *Initializer // what runs at an automatic variable's declaration
	Data      *Data        // the contents, if they are known while compiling
	Align     int64
	Slot      int  // an automatic variable's number within its function
	Automatic bool // one for each work-item, as opposed to local, global or constant
	IsZeroed  bool // a global variable that is defined with no initialiser
	External  bool // other units can see it
	Escapes   bool // its address is taken
	Written   bool // it is assigned after its declaration
}

// Data is the contents of a constant object.
type Data struct {
	Bytes    []byte
	Pointers map[int64]DataPointer // by where they are stored
}

// DataPointer is an address that is known while compiling. A plain number has no target.
type DataPointer struct {
	To     *Symbol
	Offset int64
}

// Initializer is a braced list or a single value, flattened. What it does not set is zero.
type Initializer struct {
	Entries    []InitEntry
	Designated bool
}

// InitEntry is one value of an Initializer, at its offset in bytes.
type InitEntry struct {
	Offset int64
	Value  *Expr
}

// Function is all that the declarations of one function say of it.
type Function struct {
	Name   string
	Type   *types.Type // that of the definition, once there is one
	Pos    source.Pos
	Body   *Stmt
	Params []*Symbol // of the definition
	Slots  int       // how many automatic variables it has
	Labels int
	Calls  []CallSite

	Kernel, Static, Inline, Overloadable bool
	GroupSize                            [3]uint64
	SubGroupSize                         int
	Attributes                           string
}

// CallSite is a call of one of the program's own functions.
type CallSite struct {
	Callee *Function
	Pos    source.Pos
}

// ExprOp is the form of an expression.
type ExprOp uint8

// The operations. Operands already have the types that the operation needs.
const (
	Const       ExprOp = iota // Bits, as the IR holds them
	Zero                      // all of Type cleared, in an initialiser
	Variable                  // Sym
	Literal                   // Sym, a compound literal, initialised here
	Deref                     // *X
	Element                   // X[Y] of an array
	Member                    // the field at offset Bits of X, called Name
	Swizzle                   // the components of X that Swizzle lists
	Lane                      // X[Y] of a vector
	Address                   // &X
	Decay                     // the address of the array X
	Convert                   // X as Type; a number is repeated to fill a vector
	Bitcast                   // the bytes of X as Type
	Vector                    // the components of List, in order
	Unary                     // Operator X
	Binary                    // X Operator Y, of numbers or vectors
	Compare                   // X Operator Y
	Logical                   // X && Y or X || Y
	Offset                    // the pointer X moved by Y elements, forwards or backwards as Operator says
	Distance                  // X - Y, of pointers
	Conditional               // X ? Y : Z
	Comma                     // X, Y
	Assign                    // X = Y
	Update                    // X = Y, where Y reads X as Old and Z as Operand
	Let                       // Y, which reads Z as Operand
	Old                       // what the X of the enclosing Update held
	Operand                   // the Z of the enclosing Update or Let
	BlockValue                // ({ Body; X; })
	Call                      // Callee(List)
)

// Operator is an arithmetic, comparing or logical operator.
type Operator uint8

const (
	NoOperator Operator = iota
	Add
	Sub
	Mul
	Div
	Rem
	And
	Or
	Xor
	Shl
	Shr
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	LogicalAnd
	LogicalOr
	Not
	Complement
	Negate
)

var operatorNames = [...]string{
	"", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">=", "&&", "||", "!", "~", "-",
}

func (o Operator) String() string { return operatorNames[o] }

// IsComparison reports whether o is one of == != < <= > >=.
func (o Operator) IsComparison() bool { return o >= Eq && o <= Ge }

// NeedsIntegers reports whether o does not apply to floats.
func (o Operator) NeedsIntegers() bool { return o >= Rem && o <= Shr }

// Odds is what __builtin_expect says of a condition.
type Odds int8

const (
	Unlikely Odds = -1
	Likely   Odds = 1
)

// Expr is a typed expression. Its Op says which fields are set.
type Expr struct {
	Op       ExprOp
	Operator Operator
	Lvalue   bool
	Fusable  bool  // it may become part of a fused multiply-add
	Postfix  bool  // an Update gives the old value
	Foldable bool  // it has no effect and reads no variable; of an lvalue, that holds for its address
	Odds     Odds  // of a Convert of an integer to long
	Height   int32 // of the tree under it
	Type     *types.Type
	Pos      source.Pos
	X, Y, Z  *Expr
	Bits     uint64
	Name     string
	Swizzle  []uint8
	List     []*Expr
	Sym      *Symbol
	Body     *Stmt
	Callee   *Callee
}

// IsConstant reports whether e has the form of a constant expression. It may still fail to fold, as 1/0 does.
func (e *Expr) IsConstant() bool { return e.Foldable && !e.Lvalue }

// Callee is one thing that a call can mean. Exactly one of Function, Library and Intrinsic is set.
type Callee struct {
	Result    *types.Type
	Params    []*types.Type
	Function  *Function
	Library   *LibraryFunction
	Width     int    // how many times a library function is applied
	Intrinsic string // the name of a function whose code is generated in place; irgen/intrinsic.go lists them
	Aux       any    // what else the intrinsic needs to know
}

// LibraryFunction is an overload from package builtin, with its types read.
type LibraryFunction struct {
	builtin.Overload
	Name   string
	Index  int // among the overloads of Name
	Result *types.Type
	Params []*types.Type
}

// Print is the Aux of a call of printf.
type Print struct {
	Format string
	Args   []PrintArg
}

// PrintArg is an argument of printf. For c ? "a" : "b" its one value is the condition.
type PrintArg struct {
	ir.FormatArg
	IsChoice  bool
	Otherwise string
}

// StmtOp is the form of a statement.
type StmtOp uint8

const (
	BlockStmt  StmtOp = iota // List
	ExprStmt                 // X
	DeclStmt                 // Sym
	IfStmt                   // if (X) Body else Else
	LoopStmt                 // for (; X; Step) Body
	DoStmt                   // do Body while (X)
	SwitchStmt               // switch (X) Body, with Cases and the Label for default
	LabelStmt                // also a case
	GotoStmt
	BreakStmt
	ContinueStmt
	ReturnStmt // X, if any
)

// Stmt is a statement. Its Op says which fields are set.
type Stmt struct {
	Op         StmtOp
	Pos        source.Pos
	X, Step    *Expr
	Body, Else *Stmt
	List       []*Stmt
	Sym        *Symbol
	Label      int // less than Function.Labels
	Unroll     int
	Cases      []SwitchCase // in rising order
}

// NoLabel is the Label of a switch with no default.
const NoLabel = -1

// SwitchCase holds the values from low to high, as bits of the switch's type.
type SwitchCase struct {
	Low, High uint64
	Label     int
	Pos       source.Pos
}
