package builtin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/frontend/builtin"
	"github.com/kiln/kiln/internal/ir"
)

func TestLookupRefusesOtherNames(t *testing.T) {
	for _, name := range []string{
		"", "f", "ex", "expf", "convert_", "convert_int5", "convert_float_sat", "convert_int_rte_sat", "vload", "vload1",
		"vstore_half_rt", "atomic_", "native_pow", "api", "$name", "vload$N",
	} {
		if overloads := builtin.Lookup(name); overloads != nil {
			t.Errorf("%q has %d overloads", name, len(overloads))
		}
	}
}

// caller returns a kernel that calls an overload, with width after the name of each type that may be a vector.
func caller(id int, name string, o builtin.Overload, width string) string {
	var params, args []string
	for i, param := range o.Params {
		arg := fmt.Sprint("p", i)
		elem, pointer := strings.CutSuffix(param, "*")
		switch {
		case elem == "event_t" && pointer:
			arg = "&event"
		case elem == "event_t":
			arg = "event"
		case strings.HasSuffix(elem, "image2d_t"):
			params = append(params, param+" "+arg)
		case strings.Contains(elem, "global ") || strings.Contains(elem, "local "):
			params = append(params, param+arg)
		case pointer:
			params = append(params, "global "+elem+width+"*"+arg)
		case o.Scalars&(1<<i) != 0:
			params, arg = append(params, "global "+elem+"*"+arg), "*"+arg
		default:
			params, arg = append(params, "global "+elem+width+"*"+arg), "*"+arg
		}
		args = append(args, arg)
	}
	call := name + "(" + strings.Join(args, ", ") + ")"
	if o.Result != "void" && o.Result != "event_t" && (o.Spread != builtin.Relational || width == "") {
		params, call = append(params, "global "+o.Result+width+"* result"), "*result = "+call
	}
	return fmt.Sprintf("kernel void k%d(%s) { event_t event = 0; %s; }\n", id, strings.Join(params, ", "), call)
}

func widthsOf(o builtin.Overload) []string {
	switch {
	case o.Width != 0:
		return []string{fmt.Sprint(o.Width)}
	case o.Spread == builtin.Exact:
		return []string{""}
	}
	return []string{"", "3"}
}

func TestEveryOverloadCompiles(t *testing.T) {
	for _, name := range builtin.Names() {
		if strings.HasPrefix(name, "__") {
			continue // the others call the helpers
		}
		var text strings.Builder
		var signatures []string
		for _, o := range builtin.Lookup(name) {
			signature := strings.Join(o.Params, ", ")
			if slices.Contains(signatures, signature) {
				t.Errorf("%s(%s) is defined twice", name, signature)
			}
			signatures = append(signatures, signature)
			for _, width := range widthsOf(o) {
				text.WriteString(caller(text.Len(), name, o, width))
			}
		}
		if len(signatures) == 0 {
			t.Errorf("Lookup does not find %s", name)
		}
		for _, f := range compile(t, text.String()).Funcs {
			if err := ir.Verify(f); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	for _, name := range []string{"missing", "exp", "max", "convert_uchar4_sat", "select"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if overloads := builtin.Lookup(name); overloads != nil {
					overloads[0].Source()
				}
			}
		})
	}
}
