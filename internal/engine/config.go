package engine

import (
	"bytes"
	"embed"
	"os"
	"path/filepath"
	"text/template"
)

const (
	configFile = "config.xml"
	bootFile   = "boot.sql"
)

//go:embed config
var configTemplates embed.FS

// configFiles are the templates in config/, and where each is written.
var configFiles = map[string]string{
	configFile:  configFile,
	bootFile:    bootFile,
	"users.xml": "users.xml",
	"extra.xml": "config.d/extra.xml",
}

// configValues fill the templates. None is a path, so none needs escaping.
type configValues struct {
	Options

	Database              string
	OwnerHash, ReaderHash string
}

func (e *Engine) writeConfig() error {
	templates, err := template.ParseFS(configTemplates, "config/*")
	if err != nil {
		return err
	}
	values := configValues{
		Options:    e.opts,
		Database:   Database,
		OwnerHash:  passwordHash(e.logins.Owner),
		ReaderHash: passwordHash(e.logins.Reader),
	}
	for name, target := range configFiles {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, name, values); err != nil {
			return err
		}
		path := e.dir.path(target)
		if err := os.MkdirAll(filepath.Dir(path), privateDir); err != nil {
			return err
		}
		if err := os.WriteFile(path, text.Bytes(), privateFile); err != nil {
			return err
		}
	}
	return nil
}
