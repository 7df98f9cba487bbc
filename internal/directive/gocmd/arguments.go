package gocmd

// Reading the go command's arguments, as far as is needed to find the packages.

import (
	"slices"
	"strings"
)

// valueFlags are those of go build, run, test and vet that take a value, which may be the next argument.
var valueFlags = strings.Fields(`
	C p asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile overlay pgo pkgdir tags
	toolexec o exec covermode coverpkg vet vettool c debug-actiongraph debug-trace bench benchtime blockprofile
	blockprofilerate count coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime list memprofile
	memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout trace`)

// testSwitches are the rest of go test's. Any other flag is the test's own, and ends the packages.
var testSwitches = strings.Fields(`a n race msan asan cover v work x buildvcs json linkshared modcacherw trimpath c
	artifacts benchmem failfast fullpath short`)

// arguments are a go command's.
type arguments struct {
	verb     string
	rest     []string          // all but -C, -overlay, -mod and -modfile, which kiln sets
	flags    map[string]string // by name
	packages []string
}

func parseArguments(verb string, args []string, defaults string) *arguments {
	a := &arguments{verb: verb, flags: map[string]string{}}
	for flag := range strings.FieldsSeq(defaults) {
		name, value, _ := strings.Cut(strings.TrimLeft(strings.Trim(flag, `'"`), "-"), "=")
		a.flags[name] = value
	}
	for takesPackages := true; len(args) > 0 && args[0] != "-args" && args[0] != "--args" && args[0] != "--"; {
		if !strings.HasPrefix(args[0], "-") {
			if verb != "test" {
				break
			} else if takesPackages {
				a.packages = append(a.packages, args[0])
			}
			a.rest, args = append(a.rest, args[0]), args[1:]
			continue
		}
		name, length := a.readFlag(args)
		takesPackages = takesPackages && len(a.packages) == 0 &&
			(slices.Contains(valueFlags, name) || slices.Contains(testSwitches, name))
		if !slices.Contains([]string{"C", "overlay", "mod", "modfile"}, name) {
			a.rest = append(a.rest, args[:length]...)
		}
		args = args[length:]
	}
	a.rest = append(a.rest, args...)
	if verb != "test" {
		a.packages = packagesAmong(verb, args)
	}
	return a
}

// readFlag notes the flag that args start with, and returns how many of them it takes up.
func (a *arguments) readFlag(args []string) (name string, length int) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
	name = strings.TrimPrefix(name, "test.")
	if !hasValue && len(args) > 1 && slices.Contains(valueFlags, name) && (name != "c" || a.verb == "vet") {
		a.flags[name] = args[1]
		return name, 2
	}
	a.flags[name] = value
	return name, 1
}

// packagesAmong leaves out the program's own arguments, which follow one package or some files.
func packagesAmong(verb string, args []string) []string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if verb != "run" || len(args) == 0 {
		return args
	}
	if end := slices.IndexFunc(args, func(arg string) bool { return !strings.HasSuffix(arg, ".go") }); end >= 0 {
		return args[:max(end, 1)]
	}
	return args
}

// spell returns those of some flags that are set.
func (a *arguments) spell(names ...string) (flags []string) {
	for _, name := range names {
		if value, isSet := a.flags[name]; isSet && value == "" && !slices.Contains(valueFlags, name) {
			flags = append(flags, "-"+name)
		} else if isSet {
			flags = append(flags, "-"+name+"="+value)
		}
	}
	return flags
}

// choosing returns the flags that decide which files and modules a build has.
func (a *arguments) choosing() []string {
	return a.spell("tags", "mod", "modfile", "overlay", "race", "msan", "asan", "compiler")
}
