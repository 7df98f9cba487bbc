package opencl

// The limits past which a program is refused. docs/language.md lists them.
const (
	maxNesting         = 4096     // brackets, statements and initialisers within each other
	maxExpressionDepth = 50_000   // operators on one path through an expression
	maxTypeDepth       = 256      // pointers, arrays and structs within each other
	maxTypeBytes       = 1 << 40  // the size of one type
	maxConstantBytes   = 64 << 20 // all the constant data of a unit
	maxAlignment       = 4096
	maxParameters      = 1024
	maxOverloads       = 1024
	maxValues          = 2_000_000 // IR operations in a program, before inlining
	maxNodes           = 2_500_000 // operators and operands in a unit
)
