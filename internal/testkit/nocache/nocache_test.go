package nocache

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestEveryTestThatOpensDevicesImportsThis(t *testing.T) {
	const internal = "github.com/kiln/kiln/internal/"
	list := exec.Command("go", "list", "-test", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir = "../../.."
	output, err := list.Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(output)) {
		packages := strings.Fields(line)
		if strings.HasSuffix(packages[0], ".test") && slices.Contains(packages, internal+"device/registry") &&
			!slices.Contains(packages, internal+"testkit/nocache") {
			t.Errorf("%s must import testkit/nocache", packages[0])
		}
	}
}
