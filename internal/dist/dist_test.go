package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"backwake/internal/engine"
)

func TestMain(m *testing.M) {
	engine.RunIfChild()
	m.Run()
}

func TestReleaseUnpacksAndMatchesItsChecksum(t *testing.T) {
	dir := t.TempDir()
	path, err := writeRelease(dir, "tool_1", []file{
		{name: "tool", text: "#!/bin/sh\necho runs\n", executable: true},
		{name: "licenses/main.go", source: "main.go"},
	})
	if err != nil {
		t.Fatal(err)
	}
	want := fmt.Sprintf("%x  tool_1.tar.gz\n", sha256.Sum256(read(t, path)))
	if got := string(read(t, filepath.Join(dir, "checksums.txt"))); got != want {
		t.Errorf("checksums.txt holds %q, want %q", got, want)
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "tar xzf tool_1.tar.gz && tool_1/tool")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); string(out) != "runs\n" {
		t.Errorf("unpacking and running gave %q, %v", out, err)
	}
	if !bytes.Equal(read(t, filepath.Join(dir, "tool_1/licenses/main.go")), read(t, "main.go")) {
		t.Error("a copied file differs from its source")
	}
}

func TestGoLicencesCoverWhatIsLinked(t *testing.T) {
	files, err := goLicences(t.Context(), "backwake/internal/dist")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{
		"licenses/go/LICENSE":                           true,
		"licenses/github.com/ebitengine/purego/LICENSE": true,
		"licenses/github.com/urfave/cli/v2/LICENSE":     false,
	} {
		if got := slices.ContainsFunc(files, func(f file) bool { return f.name == name }); got != want {
			t.Errorf("holds %s = %t, want %t", name, got, want)
		}
	}
}

func TestModuleWithoutALicenceIsRefused(t *testing.T) {
	dir := t.TempDir()
	if found, err := (goPackage{dir: dir, module: "synthetic", moduleDir: dir}).licences(); err == nil {
		t.Errorf("found %v", found)
	}
}

func TestEngineNoticeHoldsThirdPartyLicences(t *testing.T) {
	notice, err := engineNotice(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"ClickHouse " + engine.Version, "==== jemalloc (", "Jason Evans"} {
		if !strings.Contains(notice, want) {
			t.Errorf("the notice lacks %q", want)
		}
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
