package opencl

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	systemVendors = "/etc/OpenCL/vendors"
	// ownSymbol is exported by libkiln, under whatever name that is installed.
	ownSymbol = "kilnGetDeviceIDs"
)

// vendorLibraries lists the drivers that the OpenCL loader would open, but for kiln's own. Where the environment
// leaves no other, as it does under kiln exec, those of the system count.
func vendorLibraries() []string {
	names := filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES"))
	if chosen := os.Getenv("OCL_ICD_VENDORS"); chosen != "" {
		names = append(names, librariesAt(chosen)...)
		if !slices.ContainsFunc(names, isKiln) ||
			slices.ContainsFunc(names, func(name string) bool { return !isKiln(name) }) {
			return slices.DeleteFunc(names, isKiln)
		}
	}
	return slices.DeleteFunc(append(names, librariesAt(systemVendors)...), isKiln)
}

// librariesAt reads a folder of .icd files, or one such file. Anything else is a library itself.
func librariesAt(path string) (names []string) {
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil || path == systemVendors {
		files = nil
		for _, entry := range entries {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	} else if filepath.Ext(path) != ".icd" {
		return files
	}
	for _, file := range files {
		if filepath.Ext(file) != ".icd" {
			continue
		}
		text, _ := os.ReadFile(file) // as for the loader, a file that cannot be read names no driver
		line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")), "\n")
		if name := strings.TrimSpace(line); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// isKiln tells libkiln without loading it, which would start a second Go runtime.
func isKiln(name string) bool {
	paths := []string{name}
	if !strings.Contains(name, "/") {
		paths = nil
		for _, folder := range append(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), "/usr/local/lib", "/usr/lib",
			"/usr/lib64") {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return strings.HasPrefix(filepath.Base(name), "libkiln") || slices.ContainsFunc(paths, exportsOwnSymbol)
}

func exportsOwnSymbol(path string) bool {
	file, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	if file.Section(".go.buildinfo") == nil {
		return false
	}
	symbols, _ := file.DynamicSymbols()
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == ownSymbol })
}
