package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestControlGroupLimits(t *testing.T) {
	prepare(t)
	if err := compileC("machine"); err != nil {
		t.Fatal(err)
	}
	for want, files := range map[string]map[string]string{
		"-1 bytes, -1 cores": {"proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"},
		"2000 bytes, 3 cores": { // version 2, nested
			"proc/self/cgroup":               "0::/a/b/c\n",
			"sys/fs/cgroup/a/memory.max":     "3000\n",
			"sys/fs/cgroup/a/b/memory.max":   "2000\n",
			"sys/fs/cgroup/a/b/c/memory.max": "max\n",
			"sys/fs/cgroup/a/b/d/memory.max": "1000\n",
			"sys/fs/cgroup/a/cpu.max":        "250000 100000\n",
			"sys/fs/cgroup/a/b/cpu.max":      "max 100000\n",
		},
		"5000 bytes, 4 cores": { // version 1, in a container that sees only its own part
			"proc/self/cgroup": "4:memory:/box/job\n3:cpu,cpuacct:/box\n2:cpuset:/other\n0::/\n",
			"proc/self/mountinfo": "40 36 0:36 /box /groups/m rw shared:1 - cgroup cgroup rw,memory\n" +
				"41 36 0:37 /box /groups/c rw - cgroup cgroup rw,cpu,cpuacct\n",
			"groups/m/memory.limit_in_bytes":     "6000\n",
			"groups/m/job/memory.limit_in_bytes": "5000\n",
			"groups/c/cpu.cfs_quota_us":          "400000\n",
			"groups/c/cpu.cfs_period_us":         "100000\n",
		},
	} {
		tree := fstest.MapFS{}
		for name, text := range files {
			tree[name] = &fstest.MapFile{Data: []byte(text)}
		}
		command := exec.Command(filepath.Join(folder, "machine"))
		command.Dir = t.TempDir()
		if err := os.CopyFS(command.Dir, tree); err != nil {
			t.Fatal(err)
		}
		if got, err := command.Output(); string(got) != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}
