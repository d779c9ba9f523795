package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"backwake/internal/engine"
)

const engineHeading = `%s is libchdb %s, unmodified, from the npm packages of the chDB project
(https://github.com/chdb-io/chdb). It embeds ClickHouse %s
(https://github.com/ClickHouse/ClickHouse). Both are under the Apache License 2.0,
whose text is in LICENSE, and those repositories have their source.

The licences of its third-party parts follow, as its system.licenses table gives them.
`

// engineNotice asks the engine itself for the licences of what it is built from.
func engineNotice(ctx context.Context) (string, error) {
	e, err := engine.Open(ctx, engine.Options{Scratch: true})
	if err != nil {
		return "", err
	}
	defer e.Close()
	addr, err := e.Addr(ctx)
	if err != nil {
		return "", err
	}
	db, err := clickhouse.Open(&clickhouse.Options{
		Addr: []string{addr},
		Auth: clickhouse.Auth{Username: e.Owner().User, Password: e.Owner().Password},
	})
	if err != nil {
		return "", err
	}
	defer db.Close()

	var licences []struct {
		Libraries []string `ch:"libraries"`
		Type      string   `ch:"license_type"`
		Text      string   `ch:"license_text"`
	}
	if err := db.Select(ctx, &licences, `
		SELECT arraySort(groupUniqArray(library_name)) AS libraries, license_type, license_text
		FROM system.licenses GROUP BY ALL ORDER BY ALL`); err != nil {
		return "", fmt.Errorf("read the engine's licences: %w", err)
	}
	var notice strings.Builder
	fmt.Fprintf(&notice, engineHeading, engine.LibraryName, engine.LibraryVersion, engine.Version)
	for _, l := range licences {
		fmt.Fprintf(&notice, "\n==== %s (%s)\n\n%s\n", strings.Join(l.Libraries, ", "), l.Type, l.Text)
	}
	return notice.String(), nil
}

// goPackage is a linked package, and the module that it came in.
type goPackage struct{ dir, module, moduleDir string }

// goLicences finds the licence files of all that is linked into a Go program.
func goLicences(ctx context.Context, program string) ([]file, error) {
	packages, err := linkedPackages(ctx, program)
	if err != nil {
		return nil, err
	}
	sources := map[string]string{} // by name in the archive
	for _, p := range packages {
		found, err := p.licences()
		if err != nil {
			return nil, err
		}
		for _, source := range found {
			sources[path.Join("licenses", p.module, strings.TrimPrefix(source, p.moduleDir))] = source
		}
	}
	var files []file
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		files = append(files, file{name: name, source: sources[name]})
	}
	return files, nil
}

// linkedPackages lists what a program imports from other modules. The standard
// library counts as the module "go".
func linkedPackages(ctx context.Context, program string) ([]goPackage, error) {
	const format = "{{if .Standard}}{{.Dir}}\tgo\t{{context.GOROOT}}" +
		"{{else if not .Module.Main}}{{.Dir}}\t{{.Module.Path}}\t{{.Module.Dir}}{{end}}"
	cmd := exec.CommandContext(ctx, "go", "list", "-deps", "-f", format, program)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	list, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	var packages []goPackage
	for line := range strings.Lines(string(list)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		packages = append(packages, goPackage{dir: fields[0], module: fields[1], moduleDir: fields[2]})
	}
	return packages, nil
}

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-_]\w+)?(\.txt|\.md)?$`)

// licences looks from the package up to its module's root, since borrowed code
// often carries a licence of its own.
func (p goPackage) licences() ([]string, error) {
	var found []string
	for dir := p.dir; strings.HasPrefix(dir, p.moduleDir); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() && licenceName.MatchString(entry.Name()) {
				found = append(found, filepath.Join(dir, entry.Name()))
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no licence file in %s, so it cannot be shipped", p.module, p.moduleDir)
	}
	return found, nil
}
