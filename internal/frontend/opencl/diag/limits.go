package diag

// The limits past which a program is refused. The manual lists them.
const (
	MaxNesting         = 4096     // brackets, statements and initialisers within each other
	MaxExpressionDepth = 50_000   // operators on one path through an expression
	MaxTypeDepth       = 256      // pointers, arrays and structs within each other
	MaxTypeBytes       = 1 << 40  // the size of one type
	MaxConstantBytes   = 64 << 20 // all the constant data of a unit
	MaxVariableBytes   = 64 << 20 // one global variable
	MaxVariables       = 1024     // global variables in a program, with the constants that they point to
	MaxAlignment       = 4096
	MaxParameters      = 1024
	MaxOverloads       = 1024
	MaxValues          = 2_000_000 // IR operations in a program, before inlining
	MaxNodes           = 2_500_000 // operators and operands in a unit
)
