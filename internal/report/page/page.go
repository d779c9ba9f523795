// Package page renders a report as one HTML file that loads nothing. The text
// is plain HTML; a script adds the timeline.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"backwake/internal/report/inert"
	"backwake/internal/report/outline"
)

// leadingAnswers is how many problems are answered above the timeline.
const leadingAnswers = 3

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styleSheet string
	//go:embed layout.js
	layoutScript string
	//go:embed draw.js
	drawScript string
	//go:embed controls.js
	controlsScript string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"rowsOf": outline.Index}).Parse(pageSource))
})

// view is what the template reads.
type view struct {
	outline.Outline
	// Answers and Others are the problems with a card and with a link at the top.
	Answers, Others []outline.Section
	Timeline        timeline
	Policy          string
	Style           template.CSS
	Script          template.JS
}

// Write renders a report.
func Write(w io.Writer, o outline.Outline) error {
	script := layoutScript + drawScript + controlsScript
	problems := o.Problems()
	answered := min(len(problems), leadingAnswers)
	v := view{
		Outline:  o,
		Answers:  problems[:answered],
		Others:   problems[answered:],
		Timeline: newTimeline(o),
		Policy:   fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; style-src %s; script-src %s", hashSource(styleSheet), hashSource(script)),
		Style:    template.CSS(styleSheet),
		Script:   template.JS(script),
	}
	var page strings.Builder
	if err := pageTemplate().Execute(&page, v); err != nil {
		return fmt.Errorf("render the page: %w", err)
	}
	_, err := io.WriteString(w, inert.Block(page.String()))
	return err
}

// hashSource lets the browser use exactly this inline text and no other.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
