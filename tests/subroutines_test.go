package tests

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/ir"
)

var subroutineSeeds = flag.Uint64("subroutines", 40, "how many random programs of subroutines to run")

// callProgram writes functions that call one another with pointers into private arrays. The pointers may overlap, or
// reach outside, and then a call must not become one of a subroutine. The fuzzer's functions seldom come so near.
type callProgram struct {
	*rand.Rand
	functions int
}

func (p *callProgram) oneOf(choices ...string) string { return choices[p.IntN(len(choices))] }

func (p *callProgram) element() string {
	pointer, index := p.oneOf("a", "b"), p.IntN(4)
	switch p.IntN(24) {
	case 0:
		return fmt.Sprintf("((uchar *)%s)[%d]", pointer, 16+index)
	case 1:
		return fmt.Sprintf("((ushort *)%s)[%d]", pointer, index)
	case 2:
		return fmt.Sprintf("%s[x & 3]", pointer)
	}
	return fmt.Sprintf("%s[%d]", pointer, index)
}

func (p *callProgram) value(depth int) string {
	if depth == 0 {
		return p.oneOf("x", "(uint)(y >> 20)", "table[x & 3]", fmt.Sprint(p.IntN(9), "u"), p.element(), p.element())
	}
	return fmt.Sprintf(p.oneOf("(%s + %s)", "(%s ^ %s)", "(%s * %s)", "(%s / (%s | 1))", "min((uint)%s, (uint)%s)",
		"(uint)(sin((float)%s) * 99 + 99 + (%s & 7))"), p.value(depth-1), p.value(p.IntN(depth)))
}

func (p *callProgram) call(pointers ...string) string {
	pointer := func() string { return p.oneOf(pointers...) + p.oneOf("", "", "", " + 1", " + 4") }
	return fmt.Sprintf("x += f%d(%s, %s, %s, %s, y);", p.IntN(p.functions), pointer(), pointer(),
		p.oneOf("odd", "even + 1"), p.oneOf("x", "(uint)y"))
}

func (p *callProgram) statements(count int, pointers ...string) string {
	var text strings.Builder
	for range count {
		statement := p.oneOf(p.element(), p.element(), "x", "y") + p.oneOf(" = ", " += ") + p.value(2) + ";"
		if p.functions > 0 && (len(pointers) > 2 || p.IntN(5) == 0) {
			statement = p.call(pointers...)
		}
		text.WriteString(p.oneOf("", "", "", "if (x & 4) ", "if (y & 1) ", "for (int n = 0; n < 3; n++) ",
			"for (uint n = x & 3; n < 3; n++) ") + statement + "\n")
	}
	return text.String()
}

func (p *callProgram) text() string {
	text := "constant uint odd[4] = {1, 3, 5, 7}, even[5] = {0, 2, 4, 6, 8};\n"
	for ; p.functions < 4; p.functions++ {
		text += fmt.Sprintf("uint f%d(uint *a, uint *b, constant uint *table, uint x, ulong y) {\n%sreturn x + y;\n}\n",
			p.functions, p.statements(1+p.IntN(3), "a", "b"))
	}
	return text + "kernel void run(global uint *out) {\nuint i = get_global_id(0), x = " + p.oneOf("i * 77", "5") + ";\n" +
		"ulong y = " + p.oneOf("i * 0x123456789", "get_global_size(0)") + ";\n" +
		"uint a[12] = {x, 2, 3}, b[9] = {4, 5, x}, c[7] = {y};\n" + p.statements(6, "a", "b", "c") +
		"for (int n = 0; n < 7; n++) x = x * 31 + a[n] + a[n + 5] + b[n] + b[n + 2] + c[n];\nout[i] = x;\n}\n"
}

func TestRandomSubroutinesAgreeWithTheInterpreter(t *testing.T) {
	const items = 37
	run := func(d device.Device, text string) ([]byte, string) {
		out := make([]byte, 4*items)
		findings, err := runOnce(d, text, check.Safe, launchOver(items, 1, out))
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		return out, fmt.Sprint(findings)
	}
	for _, isa := range cpu.ISAs() {
		calls := map[string]bool{}
		d, err := cpu.New(cpu.Options{ISA: isa, Passes: pass.Options{AsIfLarge: true, Verify: true,
			Observe: func(name string, f *ir.Func) {
				for v := range ir.Values(f.Blocks) {
					if v.Op == ir.OpPureCall {
						calls[f.Name+" "+v.Aux.(*ir.Func).Name] = true
					}
				}
			}}})
		if err != nil {
			t.Fatal(err)
		}
		for seed := range *subroutineSeeds {
			text := (&callProgram{Rand: rand.New(rand.NewPCG(seed, 0))}).text()
			want, wantFindings := run(interp.New(), text)
			if got, findings := run(d, text); !bytes.Equal(got, want) || findings != wantFindings {
				t.Fatalf("seed %d on %s gives\n%x\n%s\nbut the interpreter\n%x\n%s\n%s", seed, isa, got, findings, want,
					wantFindings, text)
			}
		}
		if !calls["run f3"] || !calls["f1 f0"] {
			t.Errorf("the only calls were %v", calls)
		}
	}
}
