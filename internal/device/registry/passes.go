package registry

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/opt"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/compiler/sanitize"
	"github.com/kiln/kiln/internal/compiler/simd"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device/cpu"
)

// SerialLoops is the name by which directives are kept from choosing the serial loop, as if that were a pass.
const SerialLoops = "serial-loops"

// IsDisabled reports whether KILN_DISABLE has a name.
func IsDisabled(name string) bool { return slices.Contains(listIn("KILN_DISABLE"), name) }

// passOptions reads KILN_DISABLE and KILN_DUMP.
func passOptions() (options pass.Options, err error) {
	options.Disabled = listIn("KILN_DISABLE")
	optional := slices.Concat(cpu.Passes(), simt.Pipeline.Optional(), []string{SerialLoops})
	for _, name := range options.Disabled {
		if !slices.Contains(optional, name) {
			return options, fmt.Errorf("KILN_DISABLE: there is no optional pass %q: choose among %s",
				name, strings.Join(optional, ", "))
		}
	}
	if dumped := listIn("KILN_DUMP"); len(dumped) > 0 {
		options.Dump, options.Verify = os.Stderr, true
		if dumped[0] == "times" || slices.Contains(AllPasses(), dumped[0]) {
			options.DumpOnly = dumped
		}
	}
	return options, nil
}

// AllPasses names the passes of every pipeline.
func AllPasses() []string {
	return slices.Concat(lower.Pipeline.Names(), sanitize.Pipeline.Names(), opt.Pipeline.Names(),
		simd.Pipeline.Names(), simt.Pipeline.Names())
}

func listIn(name string) []string {
	return strings.FieldsFunc(variable(name), func(r rune) bool { return r == ',' || r == ' ' })
}
