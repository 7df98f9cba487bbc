package spirv_test

// Modules that are put together here, for what Debian's tools do not emit.

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/frontend/spirv"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

var opcodes = map[string]uint32{
	"Name": 5, "String": 7, "Import": 11, "Ext": 12, "MemoryModel": 14, "EntryPoint": 15, "Mode": 16, "Void": 19,
	"Bool": 20, "Int": 21, "Vector": 23, "Array": 28, "Struct": 30, "Pointer": 32, "Signature": 33, "Pipe": 38,
	"Constant": 43, "Composite": 44, "Null": 46, "SpecTrue": 48, "Spec": 50, "SpecOp": 52, "Function": 54, "Param": 55,
	"End": 56, "Call": 57, "Variable": 59, "Load": 61, "Store": 62, "Step": 67, "Decorate": 71, "Extract": 81,
	"Bitcast": 124, "Add": 128, "AddCarry": 149, "SMulExtended": 152, "Select": 169, "Label": 248, "Branch": 249,
	"Return": 253, "ReturnValue": 254, "BranchIf": 250, "Switch": 251, "ReadPipe": 274, "PtrDiff": 403,
}

// assemble reads instructions that end at a semicolon or a line's end. An operand is a number, a 'string, or any other
// word for an id.
func assemble(text string) []byte {
	words, ids := []uint32{0x07230203, 0x10400, 0, 0, 0}, map[string]uint32{}
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == '\n' }) {
		fields, start := strings.Fields(line), len(words)
		if len(fields) == 0 {
			continue
		}
		words = append(words, opcodes[fields[0]])
		for _, field := range fields[1:] {
			if n, err := strconv.ParseInt(field, 0, 64); err == nil {
				words = append(words, uint32(n))
			} else if field[0] == '\'' {
				for rest := field[1:] + "\x00\x00\x00\x00"; len(rest) >= 4; rest = rest[4:] {
					words = append(words, binary.LittleEndian.Uint32([]byte(rest)))
				}
			} else {
				if ids[field] == 0 {
					ids[field] = uint32(len(ids) + 1)
				}
				words = append(words, ids[field])
			}
		}
		words[start] |= uint32(len(words)-start) << 16
	}
	words[3] = uint32(len(ids) + 1)
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return data
}

const types = `MemoryModel 2 2; Void void; Bool bool; Int int 32 0; Int long 64 0; Int byte 8 0
	Pointer global 5 int; Signature signature void global; Constant int zero 0; Constant int one 1
`

// kernel is a module whose one kernel takes a buffer of ints, out.
func kernel(declarations, body string) string {
	return "EntryPoint 6 k 'k;" + types + declarations + `
		Function void k 0 signature; Param global out; Label start;` + body + ";Return; End;"
}

func link(t *testing.T, options spirv.Options, texts ...string) *ir.Kernel {
	t.Helper()
	var parts []spirv.Part
	for _, text := range texts {
		unit, err := spirv.Read("k.spv", assemble(text))
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, spirv.Part{Unit: unit, Options: options})
	}
	module, log := spirv.Link(parts...)
	if module == nil {
		t.Fatal(log)
	}
	return module.Kernels[0]
}

func expect(t *testing.T, k *ir.Kernel, want ...int32) {
	t.Helper()
	out, got := launch.Arg{Bytes: make([]byte, 4*len(want))}, make([]int32, len(want))
	findings := run(t, k, 1, out)
	if _, _ = binary.Decode(out.Bytes, binary.LittleEndian, got); !slices.Equal(got, want) || findings != nil {
		t.Errorf("got %v and %v, want %v", got, findings, want)
	}
}

var specialised = kernel(`Decorate n 1 7; Decorate flag 1 8; Spec int n 2; SpecTrue bool flag
	SpecOp int length 128 n one; Array table int length; Pointer tables 5 table; SpecOp int chosen 169 flag n zero`,
	"Bitcast tables rows out; Step tables next rows one; Bitcast global last next; Store last chosen; Store out length")

func TestSpecConstants(t *testing.T) {
	expect(t, link(t, spirv.Options{}, specialised), 3, 0, 0, 2)
	expect(t, link(t, spirv.Options{SpecConstants: map[uint32][]byte{7: {1, 0, 0, 0}}}, specialised), 2, 0, 1)
	expect(t, link(t, spirv.Options{SpecConstants: map[uint32][]byte{8: {0}}}, specialised), 3, 0, 0, 0)
	unit, _ := spirv.Read("k.spv", assemble(specialised))
	for id, want := range map[uint32]int{7: 4, 8: 1, 9: 0} {
		if size, found := unit.SpecConstantSize(id); size != want || found != (want > 0) {
			t.Errorf("constant %d has %d bytes, want %d", id, size, want)
		}
	}
}

func TestCarries(t *testing.T) {
	const declarations = "Struct pair int int; Pointer pairs 5 pair; Constant int minus3 -3; Constant int five 5"
	for op, want := range map[string][]int32{"AddCarry": {2, 1}, "SMulExtended": {-15, -1}} {
		expect(t, link(t, spirv.Options{}, kernel(declarations, op+" pair x minus3 five; Bitcast pairs p out; Store p x")),
			want...)
	}
}

// Neither module's unused import is an error.
var importer, exporter = kernel(`Decorate f 41 'f 1; Decorate unused 41 'unused 1; Decorate v 41 'v 1
	Pointer constant 0 int; Variable constant v 0; Function int f 0 signature; Param int a; End
	Function int unused 0 signature; End`, "Load int x v; Call int y f x; Store out y"),
	types + `Decorate f 41 'f 0; Decorate v 41 'v 0; Constant int ten 10; Pointer constant 0 int; Variable constant v 0 ten
	Function int f 0 signature; Param int a; Label start; Add int b a one; ReturnValue b; End`

func TestLinking(t *testing.T) { expect(t, link(t, spirv.Options{}, importer, exporter), 11) }

// Every id is also a case's literal here, and none of those may be taken for a label.
func TestSwitchOnLabelsNumbers(t *testing.T) {
	cases := ""
	for n := range 30 {
		cases += fmt.Sprintf(" %d done", n+1)
	}
	expect(t, link(t, spirv.Options{}, kernel("Null bool no", `Load int x out; Switch x head`+cases+`
		Label head; Add int y x one; Branch tail; Label tail; Store out y; BranchIf no head done; Label done`)), 1)
}

func TestPointerDifferences(t *testing.T) {
	k := link(t, spirv.Options{}, kernel("Variable global other 5", `Step global next out one
		PtrDiff int back out next; Store out back; PtrDiff int far other out; Store next far`))
	out := launch.Arg{Bytes: make([]byte, 8)}
	if run(t, k, 1, out, launch.Arg{Bytes: make([]byte, 4)}); fmt.Sprintf("%x", out.Bytes) != "ffffffffffffff7f" {
		t.Errorf("got %x, want -1 and the greatest int", out.Bytes)
	}
}

func TestBigEndian(t *testing.T) {
	data := assemble(kernel("", "Store out one"))
	for word := range slices.Chunk(data, 4) {
		slices.Reverse(word)
	}
	module, log := spirv.Compile("k.spv", data, spirv.Options{})
	if module == nil {
		t.Fatal(log)
	}
	expect(t, module.Kernels[0], 1)
}

// sycl is shaped as DPC++'s modules are. The store is in a header, inlined into a helper, a lambda and another header.
var sycl = "EntryPoint 6 k '_ZTSZ4mainE4edge;" + types + `Import debug 'NonSemantic.Shader.DebugInfo.200
	String cpp '/src/a.cpp; String hpp '/opt/bin/../include/sycl/accessor.hpp; String name '_arg_cells
	String helperName 'helper; String uint 'unsigned; Constant int two 2; Constant int three 3; Constant int bits 32
	Constant int six 6; Ext void own debug 35 cpp; Ext void header debug 35 hpp; Ext void none debug 0
	Ext void main debug 20 name none own one zero none; Ext void launcher debug 20 name none header one zero none
	Ext void lambda debug 20 name none own one zero none; Ext void helper debug 20 helperName none own two zero none
	Ext void at debug 20 name none header one zero none; Ext void block debug 22 header zero main
	Ext void inKernel debug 25 one one block
	Ext void inLauncher debug 25 six one launcher inKernel; Ext void inLambda debug 25 one three lambda inLauncher
	Ext void inHelper debug 25 two three helper inLambda; Ext void elem debug 2 uint bits six
	Ext void pointer debug 3 elem; Ext void argument debug 26 name pointer own zero zero main zero 1
	Vector ids long 3; Pointer builtin 5 ids; Pointer bytes 5 byte; Pointer longs 5 long; Constant int eight 8
	Decorate id 11 28; Variable builtin id 5
	Function void k 0 signature; Param global out; Label start; Ext void s1 debug 23 main; Ext void v debug 29 argument out
	Bitcast bytes p id; Step bytes q p eight; Bitcast longs r q; Load long y r; Step global cell out y
	Ext void s2 debug 23 at inHelper; Ext void l debug 103 header six six one one; Store cell one; Return; End`

func TestFindingsOfSYCL(t *testing.T) {
	k := link(t, spirv.Options{ReadFile: func(string) ([]byte, error) { return []byte("a\n  at(y) = 1;"), nil }}, sycl)
	findings := runOver(t, k, launch.Range{Dims: 2, Global: [3]uint64{1, 3, 1}, Local: [3]uint64{1, 1, 1}},
		launch.Arg{Bytes: make([]byte, 8)})
	const want = `edge uint*: [/src/a.cpp:2:3: out-of-bounds: write at index 2 is outside buffer "cells" (2 elements)
    2 |   at(y) = 1;
      |   ^
  in helper, called at /src/a.cpp:1:3
  work-item (2, 0) in group (2, 0)
`
	if got := fmt.Sprint(k.Label(), " ", k.Params[0].TypeName, ": ", findings); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFindingWithoutLines(t *testing.T) {
	got := fmt.Sprint(run(t, link(t, spirv.Options{}, kernel("", "Store out one")), 1, launch.Arg{Bytes: []byte{0}}))
	if !strings.HasPrefix(got, "[k.spv+0x") || !strings.Contains(got, "compile it with -g") {
		t.Error(got)
	}
}

// Optimisers copy a struct in integers, of which those over padding need not have been set.
func TestStoresOfPadding(t *testing.T) {
	for index, want := range map[string]int{"two": 1, "three": 0} {
		k := link(t, spirv.Options{}, kernel(`Struct pair long int; Pointer pairs 5 pair; Pointer own 7 int
			Constant int two 2; Constant int three 3`, `Variable own unset 7; Load int x unset
			Bitcast pairs p out; Bitcast global words p; Step global word words `+index+"; Store word x"))
		executable, err := interp.New().Load(k, check.All)
		if err != nil {
			t.Fatal(err)
		}
		one := launch.Range{Dims: 1, Global: [3]uint64{1, 1, 1}, Local: [3]uint64{1, 1, 1}}
		args := []launch.Arg{{Bytes: make([]byte, 16)}}
		findings, err := executable.Run(t.Context(), &launch.Launch{Range: one, Args: args})
		if executable.Release(); err != nil || len(findings) != want {
			t.Errorf("word %s: got %v and %v, want %d findings", index, findings, err, want)
		}
	}
}
