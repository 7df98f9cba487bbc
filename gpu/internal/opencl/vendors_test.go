package opencl

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func setVendors(t *testing.T, files map[string]string) string {
	folder := filepath.Join(t.TempDir(), "my vendors")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("OCL_ICD_VENDORS", folder)
	t.Setenv("OCL_ICD_FILENAMES", "")
	return folder
}

func TestVendorFilesAsPeopleSaveThem(t *testing.T) {
	folder := setVendors(t, map[string]string{
		"a.icd": "libplain.so", "b.icd": "\ufeff/opt/my driver/libcl.so\r\n", "c.icd": "\n  libpadded.so.1 \n\n", "d.icd": "",
		"e.icd": "libplain.so\n", "kiln.icd": "/usr/lib/libkiln.so\n", "f.icd.disabled": "liboff.so",
	})
	want := []string{"libplain.so", "/opt/my driver/libcl.so", "libpadded.so.1"}
	if got := vendorLibraries(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	t.Setenv("OCL_ICD_VENDORS", filepath.Join(folder, "c.icd"))
	t.Setenv("OCL_ICD_FILENAMES", "libfirst.so")
	if got, want := vendorLibraries(), []string{"libfirst.so", "libpadded.so.1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheSystemsDriversServeUnderKilnExec(t *testing.T) {
	setVendors(t, map[string]string{"kiln.icd": "/usr/lib/libkiln.so\n"})
	if got, want := vendorLibraries(), slices.DeleteFunc(librariesAt(systemVendors), isKiln); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindSaysWhyThereIsNoDevice(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("drivers are found only on Linux")
	}
	for library, want := range map[string]string{
		"":                "no vendor's driver is named",
		"libabsent.so.77": "cannot load the driver libabsent.so.77",
		"libm.so.6":       "not an installable OpenCL driver",
	} {
		setVendors(t, map[string]string{"only.icd": library})
		if _, err := Find(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", library, err, want)
		}
	}
}
