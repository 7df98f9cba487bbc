// Package builtin is OpenCL C's library of built-in functions, written in OpenCL C over a few primitives.
// A front end asks for the overloads of a name, picks one, and compiles only that one's source.
//
// The source has no directives or macros, so it needs only splitting into tokens. It may call other built-ins,
// the library's own helpers (whose names start with two underscores), as_TYPE, the work-item functions, barrier
// and these primitives, which the front end provides for scalars:
//
//	__ir_OP(args)                  the arithmetic operation that package ir spells OP, on int, uint, long, ulong,
//	                               float or double; the result has the first argument's type, or is 0 or 1
//	__ir_halftofloat(uint)         a float
//	__ir_floattohalf(float)        a uint
//	__ir_atomic_KIND(pointer, x)   the old value, for each of ir.AtomicNames; cmpxchg takes (pointer, expected, x)
//	                               An order, the order of a swap that fails, and a scope may follow.
//	__ir_fence(flags, order, scope)
//	__ir_subgroupshuffle(x, lane), __ir_subgroupballot(holds), __ir_subgrouppartition(x, holds)
//	__ir_subgroupbarrier(flags)    with no flags, it fences both spaces
//	__ir_subgroupsize()            that of a full sub-group
//	__ir_requiredsubgroupsize()    the same if the kernel or its build asks for one, or else 0
//	__ir_readbitsN(image, at), __ir_writebitsN(image, at, uint4)   8, 16 or 32 bits in component x; at.x is in bytes
//	__ir_vload(pointer, N)         N elements as one access, needing only their own alignment: a vector of N
//	__ir_vstore(vector, pointer)
//	__ir_store_padded(vector, pointer)   *pointer = vector, whose last component need not be set
//
// Multiplications and additions in the library are never fused unless it calls fma. It may define constant
// tables inside functions. The front end itself provides the work-item functions, barrier, as_TYPE, vec_step,
// printf and the image functions.
package builtin

// Spread says how an overload that is written for scalars also serves vectors.
type Spread uint8

// The ways to serve vectors.
const (
	// Exact overloads take just the types that they list.
	Exact Spread = iota
	// Elementwise overloads also take vectors of any one length, and are applied to each component.
	Elementwise
	// Relational overloads are Elementwise, but for vectors a true result is -1, in a signed integer as wide as
	// the first argument's components.
	Relational
)

// Overload is one form of a built-in function.
//
// Types are spelled as in OpenCL C: "uint", "float4", "const global half*", "event_t". A pointer with no address
// space takes a pointer to any. An Elementwise overload's pointer points to a vector when the arguments are vectors.
type Overload struct {
	Result string
	Params []string
	Spread Spread
	// Scalars has bit i set if parameter i of an Elementwise overload may stay a scalar when the others are vectors.
	Scalars uint8
	// Width, if not zero, is the one vector length that an Elementwise overload takes, as for convert_int4.
	Width int
	// Since, if not zero, is the first version of the language that has it: 200 for OpenCL C 2.0.
	Since int
	// Source returns the definition of one function with this Result and these Params. Its name does not matter.
	Source func() string
}
