// Package page renders a report as one HTML file that loads nothing. The text
// is plain HTML; a script adds the timeline.
package page

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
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
	return template.Must(template.New("page").Parse(pageSource))
})

// view is what the template reads.
type view struct {
	outline.Outline
	// Leading and Others are the problems with a card and with a link at the top.
	Leading, Others outline.Incidents
	Timeline        timeline
	Policy          string
	Style           template.CSS
	Script          template.JS
}

// Write renders a report.
func Write(w io.Writer, o outline.Outline) error {
	script := layoutScript + drawScript + controlsScript
	v := view{
		Outline:  o,
		Timeline: timeline{lanes, o},
		Policy:   fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; style-src %s; script-src %s", hashSource(styleSheet), hashSource(script)),
		Style:    template.CSS(styleSheet),
		Script:   template.JS(script),
	}
	v.Leading, v.Others = o.Problems.Cut(leadingAnswers)
	out := bufio.NewWriter(w)
	if err := pageTemplate().Execute(inertWriter{out}, v); err != nil {
		return fmt.Errorf("render the page: %w", err)
	}
	return out.Flush()
}

// inertWriter relies on a template writing whole texts, so that no character is cut.
type inertWriter struct{ out *bufio.Writer }

func (w inertWriter) Write(text []byte) (int, error) {
	_, err := w.out.WriteString(inert.Block(string(text)))
	return len(text), err
}

// hashSource lets the browser use exactly this inline text and no other.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
