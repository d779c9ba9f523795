package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // For --timezone in an image that has no zone files.

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"backwake/ingest"
	"backwake/internal/report/inert"
	"backwake/internal/store"
	"backwake/parsers/clock"
)

const (
	readingCategory = "Reading:"
	lastYear        = 2200
	// progressBytes is the size below which an import ends before a bar is seen.
	progressBytes = 16 << 20
)

// importFlags say how inputs are read.
type importFlags struct {
	opts             ingest.Options
	zone, capturedAt string
}

func (f *importFlags) flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "cluster", Category: readingCategory, Destination: &f.opts.Cluster, Usage: "file the records under the cluster `NAME`"},
		&cli.IntFlag{
			Name: "year", Category: readingCategory, Destination: &f.opts.Year, DefaultText: "from the inputs, else the file's date",
			Usage: "the `YEAR` in which a log that states none begins",
		},
		zoneFlag(&f.zone),
		&cli.StringFlag{
			Name: "captured-at", Category: readingCategory, Destination: &f.capturedAt, DefaultText: "the file's time",
			Usage: "`WHEN` the inputs were captured; ages such as 5m count back from it",
		},
	}
}

func zoneFlag(name *string) cli.Flag {
	return &cli.StringFlag{
		Name: "timezone", Category: readingCategory, Destination: name, DefaultText: "from the inputs, else UTC",
		Usage: "the `ZONE` of log lines that state none, such as Europe/Berlin or +02:00",
	}
}

// parseZone reads --timezone. An empty one gives nil.
func parseZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, nil
	}
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if at, err := time.Parse(layout, strings.TrimPrefix(name, "UTC")); err == nil {
			_, offset := at.Zone()
			return time.FixedZone(at.Format("-07:00"), offset), nil
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, usagef("--timezone: %q is not a zone such as Europe/Berlin, nor an offset such as +02:00", name)
	}
	return zone, nil
}

// check finds mistakes on the command line before a store is opened.
func (f *importFlags) check(c *cli.Context) (err error) {
	if !c.Args().Present() {
		return usagef("name a file or folder to read, or - for standard input")
	}
	if c.IsSet("year") && (f.opts.Year < clock.FirstYear || f.opts.Year > lastYear) {
		return usagef("--year: %d is not a year from %d to %d", f.opts.Year, clock.FirstYear, lastYear)
	}
	if f.opts.Zone, err = parseZone(f.zone); err != nil {
		return err
	}
	f.opts.CapturedAt, err = parseWhen("captured-at", f.capturedAt, time.Now())
	return err
}

// load imports the command's arguments into a store, and then calls use. Their
// survey runs while the store opens.
func (f *importFlags) load(c *cli.Context, opts store.Options, use func(*store.Store, ingest.Result) error) error {
	if err := f.check(c); err != nil {
		return err
	}
	f.opts.Stdin = c.App.Reader
	bar := progressBar{out: c.App.ErrWriter}
	if file, ok := c.App.ErrWriter.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		f.opts.Progress = bar.show
	}
	ctx, abandon := context.WithCancelCause(c.Context)
	defer abandon(nil)
	opts.Notices = c.App.ErrWriter
	opening := store.Begin(c.Context, opts, abandon)
	result, importErr := ingest.Import(ctx, opening, c.Args().Slice(), f.opts)
	bar.clear()
	opened, err := opening.Wait()
	if err != nil {
		return err
	}
	if err = importErr; err == nil {
		printRejects(c.App.ErrWriter, result)
		err = use(opened, result)
	}
	return cmp.Or(err, opened.Close())
}

func printRejects(out io.Writer, result ingest.Result) {
	var notes []string
	for _, input := range result.Inputs {
		for _, reject := range input.FirstRejects {
			notes = append(notes, fmt.Sprintf("Rejected %s:%d: %s.", input.Name, reject.Line, reject.Reason))
		}
	}
	printNotes(out, notes)
}

// printNotes prints the first few lines of a list.
func printNotes(out io.Writer, notes []string) {
	const most = 10
	for _, note := range notes[:min(len(notes), most)] {
		fmt.Fprintln(out, inert.Line(note))
	}
	if len(notes) > most {
		fmt.Fprintf(out, "And %d more.\n", len(notes)-most)
	}
}

// progressBar appears once an import has turned out to be large. A terminal that
// cannot be written to is no reason to fail one.
type progressBar struct {
	out io.Writer
	bar *progressbar.ProgressBar
}

func (p *progressBar) show(done, total int64) {
	if total < progressBytes {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription("reading"), progressbar.OptionSetWidth(24),
			progressbar.OptionShowBytes(true), progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set64(done)
}

func (p *progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
