package cpu

import (
	"bufio"
	"os"
	"runtime"
	"strings"
	"sync"
)

// processorName is the processor's model where the system tells it cheaply, and otherwise its architecture.
var processorName = sync.OnceValue(func() string {
	file, err := os.Open("/proc/cpuinfo")
	if err != nil {
		return runtime.GOARCH
	}
	defer func() { _ = file.Close() }()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if key, model, _ := strings.Cut(lines.Text(), ":"); strings.TrimSpace(key) == "model name" {
			return strings.Join(strings.Fields(model), " ")
		}
	}
	return runtime.GOARCH
})
