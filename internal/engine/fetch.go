package engine

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// fetch puts the library at path. It appears there whole and checked or not at
// all, and of several processes that want it only one downloads.
func (r release) fetch(ctx context.Context, path string, notices io.Writer) error {
	npm, err := exec.LookPath("npm")
	if err != nil {
		return errors.New("the ClickHouse engine is fetched once with npm, which is not on PATH; install npm, " + otherWays)
	}
	if err := r.install(ctx, npm, path, notices); err != nil {
		return fmt.Errorf("cannot fetch the ClickHouse engine (%w); try again, %s", err, otherWays)
	}
	return nil
}

func (r release) install(ctx context.Context, npm, path string, notices io.Writer) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, privateDir); err != nil {
		return err
	}
	fetchLock := filepath.Join(dir, "fetch.lock")
	held, err := tryLock(fetchLock, exclusive)
	if errors.Is(err, errBusy) {
		fmt.Fprintln(notices, "Waiting for another backwake to fetch the ClickHouse engine…")
		held, err = lock(ctx, fetchLock, exclusive)
	}
	if err != nil {
		return err
	}
	defer unlock(held)
	if isFile(path) {
		return nil
	}

	// One fixed name, so that what a killed fetch left is cleared by the next.
	work := filepath.Join(dir, "fetching")
	if err := errors.Join(os.RemoveAll(work), os.Mkdir(work, privateDir)); err != nil {
		return err
	}
	defer os.RemoveAll(work)

	spec := r.pkg + "@" + LibraryVersion
	fmt.Fprintf(notices, "Fetching the ClickHouse engine with npm (%s, 180 MB) into %s. This happens once…\n", spec, dir)
	tarball, err := npmPack(ctx, npm, spec, work)
	if err != nil {
		return err
	}
	unpacked := filepath.Join(work, LibraryName)
	if err := r.unpack(tarball, unpacked); err != nil {
		return err
	}
	return os.Rename(unpacked, path)
}

// npmPack downloads a package into dir, by the user's own registry settings and
// without running any of its scripts, and returns the tarball's path.
func npmPack(ctx context.Context, npm, spec, dir string) (string, error) {
	cmd := exec.CommandContext(ctx, npm, "pack", spec,
		"--ignore-scripts", "--json=false", "--loglevel=error", "--no-update-notifier")
	cmd.Dir = dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	name, err := cmd.Output()
	if err != nil {
		reason, _, _ := strings.Cut(stderr.String(), "\n")
		return "", fmt.Errorf("npm pack %s: %w: %s", spec, err, reason)
	}
	return filepath.Join(dir, strings.TrimSpace(string(name))), nil
}

// unpack copies the library out of an npm tarball.
func (r release) unpack(tarball, path string) error {
	f, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	archive := tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if err != nil {
			return fmt.Errorf("find %s in the package: %w", LibraryName, err)
		}
		if header.Name == "package/"+LibraryName {
			return r.save(archive, path)
		}
	}
}

// save writes the library to path, and fails unless it has the pinned checksum.
func (r release) save(library io.Reader, path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	err = r.verify(io.TeeReader(library, f))
	return errors.Join(err, f.Sync(), f.Close())
}

// verify reads the library to its end and compares it with the pinned checksum.
func (r release) verify(library io.Reader) error {
	hash := sha256.New()
	if _, err := io.Copy(hash, library); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != r.sha256 {
		return fmt.Errorf("its SHA-256 is %s, not the pinned %s", got, r.sha256)
	}
	return nil
}
