package engine

import (
	"bytes"
	"embed"
	"os"
	"text/template"
)

const (
	configFile = "config.xml"
	bootFile   = "boot.sql"
)

//go:embed config
var configTemplates embed.FS

// configValues fill the templates. None is a path, so none needs escaping.
type configValues struct {
	Options

	Database              string
	OwnerHash, ReaderHash string
	Memory, Spill         uint64
}

// writeConfig writes each template of config/ into the engine's directory.
func (e *Engine) writeConfig() error {
	templates, err := template.ParseFS(configTemplates, "config/*")
	if err != nil {
		return err
	}
	memory := uint64(3 << 30)
	values := configValues{
		Options:    e.opts,
		Database:   Database,
		OwnerHash:  passwordHash(e.logins.Owner),
		ReaderHash: passwordHash(e.logins.Reader),
		Memory:     memory,
		Spill:      memory / 4,
	}
	for _, t := range templates.Templates() {
		var text bytes.Buffer
		if err := t.Execute(&text, values); err != nil {
			return err
		}
		if err := os.WriteFile(e.dir.path(t.Name()), text.Bytes(), privateFile); err != nil {
			return err
		}
	}
	return nil
}
