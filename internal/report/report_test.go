package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"backwake/internal/docket"
	"backwake/internal/report"
	"backwake/internal/storetest"
	"backwake/schema"
)

func TestMain(m *testing.M) {
	for _, name := range []string{"COLUMNS", "NO_COLOR", "CLICOLOR_FORCE", "BACKWAKE_REDACT_KEY"} {
		_ = os.Unsetenv(name) // The name is valid.
	}
	storetest.Main(m)
}

const invisibles = "a\x1b[2J\x1b]0;title\x07b\u009b31m\u202ec\u2066\r\x00\x7f\xffd"

func TestInvisibleCharactersAreSpelledOut(t *testing.T) {
	for _, format := range formats {
		got := render(t, everywhere(invisibles), report.Options{Format: format, All: true, Full: true})
		if at := strings.IndexFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }); at >= 0 {
			t.Errorf("%s has a raw %q", format, got[at:at+3])
		}
		if !strings.Contains(got, `\u202e`) {
			t.Errorf("%s dropped the character that it should spell out", format)
		}
	}
}

func TestJSONLosesNothingAndHasNoNullLists(t *testing.T) {
	text := strings.ToValidUTF8(invisibles, "") + "<😀\U000e0001>"
	var got struct{ Checked []string }
	if err := json.Unmarshal([]byte(render(t, everywhere(text), report.Options{Format: report.JSON})), &got); err != nil || got.Checked[0] != text {
		t.Errorf("got %q, %v; want %q", got.Checked, err, text)
	}
	bare := schema.Report{Incidents: []schema.Incident{{Start: &start, End: &start, Chain: []schema.Link{{Time: &start}}}}}
	if got := render(t, bare, report.Options{Format: report.JSON}); strings.Contains(got, "null") {
		t.Errorf("a list is null:\n%s", got)
	}
}

func TestMarkupStaysTextInMarkdown(t *testing.T) {
	tag := regexp.MustCompile(`<[^>]*>`)
	// structure gives the elements that a ticket would show, and their text.
	structure := func(text string) ([]string, string) {
		var page bytes.Buffer
		source := render(t, everywhere(text), report.Options{Format: report.Markdown, All: true, Full: true})
		if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe())).Convert([]byte(source), &page); err != nil {
			t.Fatal(err)
		}
		tags := slices.DeleteFunc(tag.FindAllString(page.String(), -1), func(tag string) bool { return strings.HasSuffix(tag, "code>") })
		return tags, html.UnescapeString(tag.ReplaceAllString(page.String(), ""))
	}
	const plain = "zzz"
	wantTags, plainText := structure(plain)
	for _, text := range []string{
		`<script>alert(1)</script>`, `<img src=x onerror=alert(1)>`, `![x](http://example.test/x.png) [a](b)`, "a | b \\| c", "``` `x` ````",
		"# heading", "- item", "1. item", "> quote", "---", "===", "*a* **b** _c_ __d__ ~~e~~", "&amp; &#60;", `trailing\`, "[ ] task",
		"www.example.test a@example.test @team #12 `http://example.test`", "*/30 * * * *", "snake_case_name x #",
	} {
		tags, shown := structure(text)
		if !slices.Equal(tags, wantTags) {
			t.Errorf("%q changed the document's elements", text)
		}
		if want := strings.ReplaceAll(plainText, plain, text); shown != want {
			t.Errorf("%q does not read as itself:\n%s", text, shown)
		}
	}
}

func TestLongListsFold(t *testing.T) {
	folded := render(t, sample(100), report.Options{Stored: true})
	for _, want := range []string{"… 90 more rows", "workers-99", "(12 of 400 links)", "Step 3 of cycle 99.", "backwake report 0123456789"} {
		if !strings.Contains(folded, want) {
			t.Errorf("the folded report lacks %q:\n%s", want, folded)
		}
	}
	full := render(t, sample(100), report.Options{Full: true})
	if got := strings.Count(full, "line about"); got != 400 || !strings.Contains(full, "workers-50") {
		t.Errorf("the full report quotes %d lines, want 400 and every row", got)
	}
	story := sample(100)
	story.Incidents[0].Kind = "story"
	if got := strings.Count(render(t, story, report.Options{}), "of cycle"); got != 400 {
		t.Errorf("a story shows %d steps, want all 400", got)
	}
}

func TestProblemsLeadAndTheRestAreCounted(t *testing.T) {
	r := sample(2)
	r.Incidents = slices.Insert(r.Incidents, 0, schema.Incident{Kind: schema.HPAScaling, Severity: schema.SeverityInfo, Title: "An ordinary step"})
	for _, format := range []report.Format{report.Text, report.Markdown, report.HTML} {
		if got := render(t, r, report.Options{Format: format}); strings.Contains(got, "An ordinary step") || !strings.Contains(got, "1 ordinary action (1 hpa-scaling)") {
			t.Errorf("%s does not just count the ordinary action", format)
		}
		if got := render(t, r, report.Options{Format: format, All: true}); strings.Index(got, "An ordinary step") < strings.Index(got, "Nodes flap") {
			t.Errorf("%s with All does not put the ordinary action after the problem", format)
		}
	}
}

func TestAColumnOfUnknownsIsLeftOut(t *testing.T) {
	found := sample(1)
	found.Incidents[0].Details = storedTables{{Columns: []string{"size", "asked for", "waited"}, Rows: [][]string{{"? → 4", "?", ""}, {"4 → 8", "?", "?"}}}}
	if got := render(t, found, report.Options{}); !strings.Contains(got, "4 → 8") || strings.Contains(got, "asked for") || strings.Contains(got, "waited") {
		t.Errorf("got\n%s", got)
	}
}

func TestUnreadInputIsNoCleanBillOfHealth(t *testing.T) {
	if got := render(t, schema.Report{Coverage: schema.Coverage{Unrecognized: 23}}, report.Options{}); !strings.HasPrefix(got, "Nothing to explain") {
		t.Errorf("got\n%s", got)
	}
}

func TestAStoryLeads(t *testing.T) {
	r := sample(2)
	story := schema.Incident{Kind: "story", Severity: schema.SeverityInfo, Title: "The life of a pod", Chain: []schema.Link{{What: "It began.", Basis: schema.Stated}}}
	r.Incidents = append(r.Incidents, story, schema.Incident{Severity: schema.SeverityInfo, Title: "An ordinary step", Summary: "Its summary."})
	got := render(t, r, report.Options{})
	if !strings.HasPrefix(got, "INFO  The life of a pod\n") || !strings.Contains(got, "\n    ─ It began.") ||
		!strings.Contains(got, "PROBLEM") || !strings.Contains(got, "An ordinary step") || strings.Contains(got, "Its summary.") {
		t.Errorf("want the undated story, the problem, and one line for the rest:\n%s", got)
	}
}

// onTerminal renders text to a real terminal of the given width.
func onTerminal(t *testing.T, r schema.Report, columns uint16) string {
	t.Helper()
	t.Setenv("TERM", "xterm-256color")
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Cols: columns, Rows: 24}); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer terminal.Close()
		if err := report.Write(terminal, docket.Of(r), report.Options{}); err != nil {
			t.Error(err)
		}
	}()
	shown, _ := io.ReadAll(screen) // A closed terminal reads as an error.
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestTextFollowsTheTerminal(t *testing.T) {
	r := sample(4)
	command := "kubectl get " + strings.Repeat("pods,", 30) + "jobs  -A"
	heredoc := "kubectl apply -f - <<EOF\nkind: Pod\nEOF"
	r.Incidents[0].Missing = []schema.Missing{{What: strings.Repeat("Collect ip-10-120-36-56.ec2.internal. ", 9), Command: command}, {Command: heredoc}}
	for _, columns := range []uint16{44, 80, 200} {
		shown := onTerminal(t, r, columns)
		text := ansi.Strip(shown)
		if text == shown || !strings.Contains(text, command) || !strings.Contains(text, "\n"+heredoc+"\n") || strings.Count(text, "ip-10-120-36-56.ec2.internal") != 9 {
			t.Errorf("at %d columns, want colour, and commands and names unbroken:\n%s", columns, shown)
		}
		for line := range strings.Lines(text) {
			if ansi.StringWidth(line) > int(columns) && !strings.Contains(line, command) {
				t.Errorf("at %d columns a line is too long: %q", columns, line)
			}
		}
	}
	t.Setenv("NO_COLOR", "yes")
	if strings.Contains(onTerminal(t, r, 80)+render(t, r, report.Options{}), "\x1b") {
		t.Error("NO_COLOR or a pipe got escapes")
	}
}

func TestAChartShowsEveryShortSpike(t *testing.T) {
	r := sample(6)
	for line := range strings.Lines(render(t, r, report.Options{})) {
		if top, ok := strings.CutPrefix(line, "  nodes 4 │"); ok && len(strings.Fields(top)) == 6 {
			return
		}
	}
	t.Errorf("want 6 peaks:\n%s", render(t, r, report.Options{}))
}

func BenchmarkAMonthOfCycles(b *testing.B) {
	r := sample(30 * 48)
	for _, format := range formats {
		for _, redact := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/redact=%t", format, redact), func(b *testing.B) {
				for b.Loop() {
					render(b, r, report.Options{Format: format, Redact: redact})
				}
			})
		}
	}
}

func TestATableThatCannotFitHasALineForEachCell(t *testing.T) {
	found := sample(1)
	node, pod := strings.Repeat("n", 30), strings.Repeat("p", 30)
	found.Incidents[0].Details = storedTables{{Columns: []string{"node", "pod"}, Rows: [][]string{{node, pod}}}}
	t.Setenv("COLUMNS", "50")
	if got := render(t, found, report.Options{}); !strings.Contains(got, "- node: "+node+"\n      pod: "+pod+"\n") {
		t.Errorf("got\n%s", got)
	}
}
