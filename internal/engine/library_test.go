package engine

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

const fakeLibrary = "a synthetic library"

var fakeRelease = release{pkg: "synthetic", sha256: fmt.Sprintf("%x", sha256.Sum256([]byte(fakeLibrary)))}

// fakeNPM puts a shell script first on PATH as npm, beside a package.tgz that
// holds library. It returns their directory.
func fakeNPM(t *testing.T, library, script string) string {
	t.Helper()
	dir := t.TempDir()
	f := must(os.Create(filepath.Join(dir, "package.tgz")))
	zipped := gzip.NewWriter(f)
	archive := tar.NewWriter(zipped)
	check(t, archive.WriteHeader(&tar.Header{Name: "package/index.js"}))
	check(t, archive.WriteHeader(&tar.Header{Name: "package/" + LibraryName, Size: int64(len(library))}))
	must(io.WriteString(archive, library))
	check(t, errors.Join(archive.Close(), zipped.Close(), f.Close()))

	check(t, os.WriteFile(filepath.Join(dir, "npm"), []byte("#!/bin/sh\nhere=${0%/*}\n"+script), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

const packScript = `echo "$1 $2" >>"$here/calls"; cp "$here/package.tgz" .; echo package.tgz`

func TestFetchHappensOnce(t *testing.T) {
	npm := fakeNPM(t, fakeLibrary, packScript)
	path := filepath.Join(t.TempDir(), "cache", LibraryName)
	var notices [4]strings.Builder
	var fetches errgroup.Group
	for i := range notices {
		fetches.Go(func() error { return fakeRelease.fetch(t.Context(), path, &notices[i]) })
	}
	check(t, fetches.Wait())

	if got := string(must(os.ReadFile(path))); got != fakeLibrary {
		t.Errorf("the library holds %q", got)
	}
	if calls := string(must(os.ReadFile(filepath.Join(npm, "calls")))); calls != "pack synthetic@"+LibraryVersion+"\n" {
		t.Errorf("npm was called with %q", calls)
	}
	told := 0
	for i := range notices {
		told += strings.Count(notices[i].String(), "Fetching the ClickHouse engine")
	}
	if told != 1 {
		t.Errorf("the fetch was announced %d times", told)
	}
}

func TestFailedFetchSaysWhyAndKeepsNothing(t *testing.T) {
	expect := func(t *testing.T, want string) {
		t.Helper()
		dir := t.TempDir()
		err := fakeRelease.fetch(t.Context(), filepath.Join(dir, LibraryName), io.Discard)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasSuffix(err.Error(), otherWays) {
			t.Errorf("got %q, want %q and the next step", err, want)
		}
		for _, entry := range must(os.ReadDir(dir)) {
			if entry.Name() != "fetch.lock" {
				t.Errorf("%s was left behind", entry.Name())
			}
		}
	}
	t.Run("no npm", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		expect(t, "npm, which is not on PATH; install npm")
	})
	t.Run("offline", func(t *testing.T) {
		fakeNPM(t, "", "echo 'npm error code ENOTFOUND' >&2; exit 1")
		expect(t, "npm error code ENOTFOUND")
	})
	t.Run("another library", func(t *testing.T) {
		fakeNPM(t, "tampered", packScript)
		expect(t, "not the pinned "+fakeRelease.sha256)
	})
}

func TestLibraryLookUpOrder(t *testing.T) {
	put := func(dir string) string {
		path := filepath.Join(dir, LibraryName)
		check(t, errors.Join(os.MkdirAll(dir, privateDir), os.WriteFile(path, nil, privateFile)))
		return path
	}
	binaryDir := t.TempDir()
	expect := func(want string) {
		t.Helper()
		if got, err := findLibrary(t.Context(), binaryDir, io.Discard); got != want || err != nil {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	t.Setenv(libraryEnv, "")
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("HOME", t.TempDir())
	expect(put(filepath.Join(must(os.UserCacheDir()), "backwake", "chdb-"+LibraryVersion)))
	expect(put(binaryDir))

	named := put(t.TempDir())
	for _, value := range []string{named, filepath.Dir(named)} {
		t.Setenv(libraryEnv, value)
		expect(named)
	}
	t.Setenv(libraryEnv, named+".absent")
	if _, err := Library(t.Context(), nil); err == nil || !strings.Contains(err.Error(), libraryEnv) {
		t.Errorf("with a wrong %s: %v", libraryEnv, err)
	}
}

func TestUnpinnedPlatformIsToldTheOtherWays(t *testing.T) {
	if _, err := releaseFor("darwin/arm64"); err == nil || !strings.HasSuffix(err.Error(), "darwin/arm64; "+otherWays) {
		t.Errorf("got %v", err)
	}
}
