// Command dist packs a built backwake, its engine and their licences into an
// archive that runs with no Go, npm or network. Run it as `make dist`.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"

	"backwake/internal/engine"
)

func main() {
	engine.RunIfChild()
	version := flag.String("version", "dev", "the version in the archive's name")
	binary := flag.String("binary", "bin/backwake", "the built program")
	out := flag.String("out", "dist", "the directory to write to")
	flag.Parse()

	if err := run(context.Background(), *version, *binary, *out); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, version, binary, out string) error {
	library, err := engine.Library(ctx, os.Stderr)
	if err != nil {
		return err
	}
	if err := engine.VerifyLibrary(library); err != nil {
		return err
	}
	notice, err := engineNotice(ctx)
	if err != nil {
		return err
	}
	licences, err := goLicences(ctx, "backwake/cmd/backwake")
	if err != nil {
		return err
	}
	files := append([]file{
		{name: "backwake", source: binary, executable: true},
		{name: engine.LibraryName, source: library},
		{name: "LICENSE", source: "LICENSE"},
		{name: "licenses/engine.txt", text: notice},
	}, licences...)

	path, err := writeRelease(out, fmt.Sprintf("backwake_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH), files)
	if err == nil {
		fmt.Println(path)
	}
	return err
}
