package ir

import (
	"os"
	"strings"
	"testing"
)

func stagesText(t testing.TB) string {
	text, err := os.ReadFile("testdata/stages.ir")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r", "")
}

func TestTextRoundTrip(t *testing.T) {
	text := stagesText(t)
	m, err := ParseModule(text)
	if err != nil {
		t.Fatal(err)
	}
	if got := m.String(); got != text {
		t.Errorf("the module reads back as\n%s", got)
	}
	for _, f := range m.Funcs {
		if err := Verify(f); err != nil {
			t.Error(err)
		}
		if again, err := Parse(f.String()); err != nil || again.String() != f.String() {
			t.Errorf("%v\nreads back as\n%v\nwith error %v", f, again, err)
		}
	}
	values := m.Funcs[3].Blocks[1].Values
	if access := values[2].Access(); access.Object != access.Site.Object || access.Object.Size != 256 ||
		values[0].Args[1].Int() != -7 {
		t.Errorf("wrong access or constant in\n%v", m.Funcs[3])
	}
}

func TestParseTakesNames(t *testing.T) {
	f, err := Parse("func f results=[i32] // a comment\nstart:\n v1:i32 = not 0xffffffff:i32\n" +
		" jump end\nend:\n x:i32 = phi v1\n return x")
	if err != nil {
		t.Fatal(err)
	}
	want := "func f stage=front results=[i32]\nb0:\n  v1:i32 = not -1:i32\n  jump b1\n" +
		"b1: from b0\n  v2:i32 = phi v1\n  return v2\n"
	if f.String() != want {
		t.Errorf("got\n%v", f)
	}
}

func TestParseAndVerifyRefuse(t *testing.T) {
	text := stagesText(t)
	for _, c := range []struct{ from, to, want string }{
		{"= ptradd", "= frob", "line 10: frob is not an operation"},
		{"ptradd v2, v1", "ptradd v2, v99", "line 10: v99 is not defined"},
		{"v3:ptr", "v2:ptr", "defined twice"},
		{"16:i32", "0x100000000:i32", "cannot read the constant"},
		{"address @dst", "address @none", "object none is not defined"},
		{"size=256", "size=256 colour=red", "unexpected colour=red"},
		{"count=2", "count=300", "cannot read count=300"},
		{"add v2, 1:i32", "add v2, 1:i64", "has [i32 i64] giving i32, but needs [i32 i32]"},
		{"add v2, 1:i32", "add v2", "takes 2 arguments"},
		{"add v2, 1:i32", "fadd v2, v2", "needs floats"},
		{"add v2, 1:i32", "add v6, v2", "does not dominate"},
		{"phi v6, -7:i32", "phi -7:i32, v6", "does not dominate"},
		{"phi v6, -7:i32", "phi v6", "an argument for each"},
		{"sext v2", "trunc v2", "types that it converts"},
		{"sext v2", "ptrtoint v2", "not allowed in stage core"},
		{"branch v7", "branch v6", "not a scalar bool"},
		{"b3: from b2", "b3: from b5", "does not list this block"},
		{"b3: from b2", "b3: from b2, b0", "does not lead here"},
		{"return v1", "return v0", "the function's results"},
		{"return v1", "open", "has no end"},
		{"extract v5 #1", "extract v5 #2", "a result of a tuple"},
		{"call v6, 0:ptr", "call v6", "needs [f32 ptr]"},
		{"get #0", "get #1", "variables"},
		{"v9, v11 image", "v9 image", "needs [ptr i32 i32 i32]"},
		{"v3, v1, v2 atomic", "v3, v1 atomic", "needs [i64 i32 i32]"},
		{"count=1 @table", "count=1", "needs an object"},
		{"site=s checked", "checked", "needs a site"},
		{"-7:i32", "-7:i32x4", "only in stage machine"},
		{"3:i32x4", "3:i32x8", "needs [i32x4 i32x4]"},
		{"[1 0 3 2]", "[1 0 3 8]", "a lane of its arguments"},
		{"scale=8", "scale=3", "a scale of"},
		{"v8:voidx2", "v8", "needs [i64 i64 f64] giving void"},
	} {
		m, err := ParseModule(strings.Replace(text, c.from, c.to, 1))
		for i := 0; err == nil && i < len(m.Funcs); i++ {
			err = Verify(m.Funcs[i])
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got error %v, want %q", c.to, err, c.want)
		}
	}
}

func TestVerifyRefusesAnotherFunctionsConstant(t *testing.T) {
	f := &Func{Results: []Type{I32}}
	f.NewBlock().ReturnWith(new(Func).Int(I32, 1))
	if err := Verify(f); err == nil || !strings.Contains(err.Error(), "not one of this function's constants") {
		t.Errorf("got error %v", err)
	}
}

func TestVerifierHasARuleForEachOperation(t *testing.T) {
	for op := OpCopy; op < opCount; op++ {
		f := &Func{}
		v := f.NewBlock().Append(f.NewValue(op, Void))
		for range op.Info().Args {
			v.Args = append(v.Args, f.Int(I32, 0))
		}
		if strings.Contains(formProblem(f, v), "a rule in the verifier") {
			t.Errorf("%v has no rule", op)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(stagesText(f))
	f.Add("func f stage=group\na:\n x:i32 = lane #1\n y:bool = eq x, x\n z:bool = any y\n" +
		" branch z, b, c\nb:\n jump c\nc:\n return")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ParseModule(text)
		if err != nil {
			return
		}
		again, err := ParseModule(m.String())
		if err != nil || again.String() != m.String() {
			t.Fatalf("%v\nreads back as\n%v\nwith error %v", m, again, err)
		}
		for i, fn := range m.Funcs {
			if (Verify(fn) == nil) != (Verify(again.Funcs[i]) == nil) {
				t.Fatalf("only one of two readings is valid:\n%v", fn)
			}
		}
	})
}
