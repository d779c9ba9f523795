package schema

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// Migration is the statements that take a store from one version to the next.
// Each is safe to repeat, so a migration that was cut short is simply run again.
type Migration []string

// Migrations returns every migration in order. A store's version is the number
// of them that it has had.
func Migrations() []Migration {
	files, _ := fs.Glob(migrationFiles, "migrations/*.sql") // The pattern is valid.
	migrations := make([]Migration, len(files))
	for i, file := range files {
		text, _ := migrationFiles.ReadFile(file) // It is embedded.
		migrations[i] = strings.Split(strings.TrimSuffix(strings.TrimSpace(string(text)), ";"), ";\n")
	}
	return migrations
}
