package report_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"backwake/internal/report"
	"backwake/internal/storetest"
	"backwake/schema"
)

// tab is a report open in headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
	flags := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute)}
	for _, flag := range []string{"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync"} {
		flags = append(flags, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, flags...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return tab{t, ctx}
}

// open loads a report at a width, and waits for its timeline.
func (b tab) open(r schema.Report, width int64) {
	b.t.Helper()
	page := storetest.File(b.t, "report.html", render(b.t, r, report.Options{Format: report.HTML}))
	b.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate("file://"+page), chromedp.WaitVisible(chromedp.CSS(".mark")))
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// want checks that a script's result, as text, is the expected one.
func (b tab) want(script, want string) {
	b.t.Helper()
	if got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")")); err != nil || got != want {
		b.t.Errorf("%s: got %q, %v; want %q", script, got, err, want)
	}
}

const quoted = `document.querySelector("#evidence .quote").textContent`

func count(selector string) string {
	return `document.querySelectorAll("` + selector + `").length`
}

func TestPage(t *testing.T) {
	browser := newTab(t)
	t.Run("a click on a mark shows its evidence, and keys move on", func(t *testing.T) {
		b := tab{t, browser.ctx}
		b.open(sample(3), 1200)
		b.want(count(".mark")+` + " " + `+count(".link"), "12 9")
		b.do(chromedp.Click(chromedp.CSS(".mark.scale-ups")))
		b.want(quoted, "ca.log:2 line about scale-ups in cycle 0")
		b.want(count(".link.chosen"), "3")
		b.do(chromedp.KeyEvent(kb.ArrowUp))
		b.want(quoted, "ca.log:1 line about preemptions in cycle 0")
		b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, 3)))
		b.want(quoted, "ca.log:10 line about evictions in cycle 1")
		b.do(chromedp.Click(chromedp.CSS("#zoom-story")))
		b.want(count(".mark"), "4")
		b.do(chromedp.Focus(chromedp.CSS(".mark.chosen")), chromedp.KeyEvent("0"))
		b.want(count(".mark"), "12")
	})
	t.Run("a month fits a phone", func(t *testing.T) {
		b := tab{t, browser.ctx}
		b.open(sample(30*48), 375)
		b.want(count("#plot *")+" < 1000", "true")
		b.want("document.documentElement.scrollWidth <= innerWidth", "true")
		b.do(chromedp.Click(chromedp.CSS(".mark.removals")))
		b.want(quoted, "ca.log:3 line about removals in cycle 0")
	})
	t.Run("markup stays text", func(t *testing.T) {
		b := tab{t, browser.ctx}
		const markup = `</script><!--<img src=x onerror="document.title=1">"'&amp;`
		b.open(everywhere(markup), 1200)
		b.do(chromedp.Click(chromedp.CSS(".mark")))
		b.want(quoted, markup+" "+markup)
		b.want(count("img")+` + performance.getEntriesByType("resource").length`, "0")
	})
	t.Run("the theme can be switched", func(t *testing.T) {
		b := tab{t, browser.ctx}
		const background = "getComputedStyle(document.body).backgroundColor"
		b.open(sample(1), 1200)
		b.want(background, "rgb(245, 246, 248)")
		b.do(chromedp.Click(chromedp.CSS("#theme")))
		b.want(background, "rgb(15, 19, 24)")
	})
}
