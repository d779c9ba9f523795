package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

const (
	// LibraryVersion is the pinned release of libchdb.
	LibraryVersion = "26.7.3-stable.1"
	// LibraryName is the name under which it is looked for beside the binary.
	LibraryName = "libchdb.so"

	libraryEnv = "CHDB_LIB_PATH"
	platform   = runtime.GOOS + "/" + runtime.GOARCH

	otherWays = "set " + libraryEnv + " to a copy of " + LibraryName + ", or use a server with --clickhouse"
)

// release is an npm package of libchdb's makers, and the library in it.
type release struct {
	pkg    string
	sha256 string
}

// releases are the platforms whose library has a pinned checksum.
var releases = map[string]release{
	"linux/amd64": {
		pkg:    "@chdb/lib-linux-x64-gnu",
		sha256: "36ad4e999882821ef13cf2d0f52c93f48e6ee1b4498b35a201c23ce4b8d15bf5",
	},
}

// Library returns the absolute path of the engine library. It looks in
// CHDB_LIB_PATH, beside the binary and in the user's cache, and otherwise fetches
// it into that cache with npm, telling notices (which may be nil).
func Library(ctx context.Context, notices io.Writer) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program's own file: %w", err)
	}
	return findLibrary(ctx, filepath.Dir(self), cmp.Or(notices, io.Discard))
}

func findLibrary(ctx context.Context, binaryDir string, notices io.Writer) (string, error) {
	if named := os.Getenv(libraryEnv); named != "" {
		return namedLibrary(named)
	}
	if path := filepath.Join(binaryDir, LibraryName); isFile(path) {
		return path, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache directory for the ClickHouse engine (%w); %s", err, otherWays)
	}
	path := filepath.Join(cache, "backwake", "chdb-"+LibraryVersion, LibraryName)
	if isFile(path) {
		return path, nil
	}
	r, err := releaseFor(platform)
	if err != nil {
		return "", err
	}
	return path, r.fetch(ctx, path, notices)
}

// VerifyLibrary fails unless the file at path is the pinned library of this platform.
func VerifyLibrary(path string) error {
	r, err := releaseFor(platform)
	if err != nil {
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := r.verify(f); err != nil {
		return fmt.Errorf("%s is not libchdb %s: %w", path, LibraryVersion, err)
	}
	return nil
}

func releaseFor(platform string) (release, error) {
	r, ok := releases[platform]
	if !ok {
		return r, fmt.Errorf("there is no checked ClickHouse engine for %s; %s", platform, otherWays)
	}
	return r, nil
}

// namedLibrary takes the library's path or its directory's.
func namedLibrary(named string) (string, error) {
	for _, path := range []string{named, filepath.Join(named, LibraryName)} {
		if isFile(path) {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is %s, but there is no library there; point it at %s, or unset it",
		libraryEnv, named, LibraryName)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
