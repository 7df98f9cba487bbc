package audit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
)

// Arguments follows who sets the arguments of one kernel object. Its user keeps it from being used by two goroutines.
type Arguments struct {
	unused      map[int]setting // by parameter: the latest, unless a launch has had it
	overwritten []overwriting
}

type setting struct {
	call  *Call
	value []byte
}

// overwriting is a setting that another thread replaced before any launch had it.
type overwriting struct {
	param   int
	own, by *Call
}

// Set notes that a parameter is given a value, or the bytes that stand for an object or a size.
func (s *Arguments) Set(call *Call, param int, value []byte) {
	s.overwritten = slices.DeleteFunc(s.overwritten, func(o overwriting) bool {
		return o.param == param && o.own.Thread == call.Thread
	})
	if old, found := s.unused[param]; found && old.call.Thread != call.Thread && !bytes.Equal(old.value, value) {
		s.overwritten = append(s.overwritten, overwriting{param, old.call, call})
	}
	if s.unused == nil {
		s.unused = map[int]setting{}
	}
	s.unused[param] = setting{call, value}
}

// Launch returns what is wrong with a launch's use of the arguments.
func (s *Arguments) Launch(call *Call, kernel *ir.Kernel) (findings []Finding) {
	clear(s.unused)
	s.overwritten = slices.DeleteFunc(s.overwritten, func(o overwriting) bool {
		if o.own.Thread == call.Thread && findings == nil {
			findings = append(findings, Finding{
				Kind: check.Argument, Kernel: kernel.Label(), At: call,
				Message: fmt.Sprintf("this thread launches kernel %q after another has set argument %q over its own",
					kernel.Label(), kernel.Params[o.param].Name),
				Others: []Mention{{"this thread set it", o.own}, {"the other set it", o.by}},
				Remedy: "a kernel object holds one set of arguments: make one for each thread, or hold a lock from the " +
					"first clSetKernelArg to the launch",
			})
		}
		return o.own.Thread == call.Thread
	})
	return findings
}

// CheckValue returns a finding if a float argument has the bits of a small integer, which as a float are a denormal or
// a NaN that no program means.
func CheckValue(call *Call, kernel *ir.Kernel, param *ir.Param, value []byte) []Finding {
	if param.Kind != ir.ParamValue || param.Data == nil || param.Data.Fields != nil || param.Data.Elem != nil {
		return nil
	}
	for i := range param.Data.Length {
		var integer int64
		switch param.Data.Scalar {
		case "float":
			integer = int64(int32(binary.LittleEndian.Uint32(value[4*i:])))
		case "double":
			integer = int64(binary.LittleEndian.Uint64(value[8*i:]))
		}
		const most = 1 << 22 // whose negation is the NaN that x86 makes
		if integer != 0 && -most < integer && integer < 2*most {
			return []Finding{{
				Kind: check.Argument, Kernel: kernel.Label(), At: call,
				Message: fmt.Sprintf("argument %q of kernel %q is a %s, but is given the bits of the integer %d", param.Name,
					kernel.Label(), param.TypeName, integer),
				Remedy: "clSetKernelArg copies bytes, and converts nothing: pass the address of a " + param.Data.Scalar,
			}}
		}
	}
	return nil
}
