package opencl

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/kiln/kiln/internal/frontend/preprocess"
)

// Options are a build's settings. The zero value is the default.
type Options struct {
	preprocess.Options
	Version                  int  // __OPENCL_C_VERSION__, from -cl-std; 0 means 120
	SinglePrecisionConstants bool // 1.0 is a float
	FastRelaxedMath          bool // defines __FAST_RELAXED_MATH__; results stay as accurate as ever
	UniformGroups            bool // a launch's group size must divide its range, as it must before version 2.0
	SubGroupSize             int  // of the kernels that require none; 0 for the default
	Marks                    bool // add an ir.Mark before each statement, for a debugger
	Primitives               bool // let the program call the built-in library's primitives, as kiln's own kernels do
	NoWarnings               bool
	WarningsAreErrors        bool
}

// SubGroupOption, with a number after it, is kiln's own build option for Options.SubGroupSize.
const SubGroupOption = "-sub-group-size="

// ParseOptions reads the options of clBuildProgram or clCompileProgram. Quotes keep a value with spaces together.
func ParseOptions(text string) (Options, error) {
	var o Options
	words, err := splitOptions(text)
	for i := 0; i < len(words) && err == nil; i++ {
		word := words[i]
		if (word == "-D" || word == "-I") && i+1 < len(words) {
			i++
			word += words[i]
		}
		err = o.set(word)
	}
	return o, err
}

// MigrateOptions rewrites the build options of a job or program binary of version 1. There, -cl-std=CL3.0 meant
// OpenCL C 1.2 with two macros.
func MigrateOptions(text string) string {
	if o, err := ParseOptions(text); err != nil || o.Version != 300 {
		return text
	}
	return text + " -cl-std=CL1.2 -D__OPENCL_C_VERSION__=300 -Dmemory_scope_work_group=1"
}

func (o *Options) version() int { return cmp.Or(o.Version, 120) }

func (o *Options) set(word string) error {
	switch word {
	case "-D", "-I":
		return fmt.Errorf("the build option %s needs a value after it", word)
	case "-w":
		o.NoWarnings = true
	case "-Werror":
		o.WarningsAreErrors = true
	case "-cl-single-precision-constant":
		o.SinglePrecisionConstants = true
	case "-cl-uniform-work-group-size":
		o.UniformGroups = true
	case "-cl-fast-relaxed-math":
		o.FastRelaxedMath = true
	case "-cl-std=CL1.0", "-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0":
		o.Version = 100*int(word[len(word)-3]-'0') + 10*int(word[len(word)-1]-'0')
	case SubGroupOption + "8", SubGroupOption + "16", SubGroupOption + "32":
		o.SubGroupSize, _ = strconv.Atoi(word[len(SubGroupOption):])
	case "-cl-opt-disable", "-cl-mad-enable", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
		"-cl-finite-math-only", "-cl-denorms-are-zero", "-cl-fp32-correctly-rounded-divide-sqrt", "-cl-strict-aliasing",
		"-cl-kernel-arg-info", "-cl-no-subgroup-ifp", "-g":
		// These allow something that kiln does not need, or ask for what it always does.
	default:
		switch {
		case strings.HasPrefix(word, "-D"):
			o.Defines = append(o.Defines, word[2:])
		case strings.HasPrefix(word, "-I"):
			o.IncludeDirs = append(o.IncludeDirs, word[2:])
		case strings.HasPrefix(word, SubGroupOption):
			return fmt.Errorf("a sub-group may have 8, 16 or 32 work-items, not %s", word[len(SubGroupOption):])
		case strings.HasPrefix(word, "-cl-std="):
			return fmt.Errorf("%s is not supported: kiln takes CL1.0, CL1.1, CL1.2, CL2.0 and CL3.0", word)
		default:
			return fmt.Errorf("unknown build option %q", word)
		}
	}
	return nil
}

// WithoutIncludes returns options that ParseOptions accepts, less their -I.
func WithoutIncludes(text string) string {
	words, _ := splitOptions(text)
	var kept []string
	for i := 0; i < len(words); i++ {
		if words[i] == "-I" {
			i++
		} else if !strings.HasPrefix(words[i], "-I") {
			kept = append(kept, strings.NewReplacer(`"`, `\"`, " ", `\ `, "\t", "\"\t\"").Replace(words[i]))
		}
	}
	return strings.Join(kept, " ")
}

// splitOptions splits at spaces outside quotes. A backslash escapes only a quote or a space, so Windows paths survive.
func splitOptions(text string) (words []string, err error) {
	var word []byte
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == ' '):
			i++
			word = append(word, text[i])
		case c == '"':
			quoted = !quoted
		case quoted || c > unicode.MaxASCII || !unicode.IsSpace(rune(c)):
			word = append(word, c)
		case len(word) > 0:
			words, word = append(words, string(word)), word[:0]
		}
	}
	if quoted {
		return nil, errors.New("a quote in the build options is never closed")
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words, nil
}

// preprocessing adds the language's own macros to the preprocessor's options.
func (o *Options) preprocessing() preprocess.Options {
	options := o.Options
	options.Predefined = func(name string) (string, bool) {
		if o.Predefined != nil {
			if body, ok := o.Predefined(name); ok {
				return body, true
			}
		}
		body := o.predefined(name)
		return body, body != ""
	}
	return options
}
