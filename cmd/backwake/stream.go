package main

import (
	"net/url"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/urfave/cli/v2"

	"backwake/internal/live"
	"backwake/internal/monitor"
	"backwake/internal/service"
	"backwake/internal/store"
	"backwake/parsers/clock"
	"backwake/queries"
)

const (
	defaultListen = "127.0.0.1:9723"
	// defaultLookback spans two runs of a daily job.
	defaultLookback = "26h"
)

type streamOptions struct {
	store    storeFlags
	kafka    kafkaFlags
	analysis analysisFlags

	cluster, zone       string
	year                int
	format, webhook     string
	listen              string
	lookback, retention string
}

func streamCommand() *cli.Command {
	var opts streamOptions
	return &cli.Command{
		Name:  "stream",
		Usage: "read Kafka into the store, and tell of problems as they happen",
		Description: `A message may hold whatever a file may, or one line of one. A new group starts at
the oldest offset, and an offset is committed only once its rows are on disk.

Examples:
   backwake stream --brokers localhost:9092 --topics kube-logs,kube-events
   backwake stream --brokers kafka:9093 --topics kube-logs --tls --clickhouse clickhouse://db:9000 --format json
   backwake stream --brokers localhost:9092 --topics kube-logs --until-caught-up`,
		Flags:  slices.Concat(opts.kafka.flags(), opts.store.flags(), opts.analysis.flags(), opts.flags()),
		Action: opts.run,
	}
}

func (o *streamOptions) flags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "cluster", Category: readingCategory, Destination: &o.cluster, Usage: "file the records under the cluster `NAME`"},
		&cli.IntFlag{Name: "year", Category: readingCategory, Destination: &o.year, DefaultText: "from each message's time", Usage: "the `YEAR` of log lines that state none"},
		zoneFlag(&o.zone),
		&cli.StringFlag{
			Name: "lookback", Category: "Analysis:", Value: defaultLookback, Destination: &o.lookback,
			Usage: "correlate a new record with the actions within `DURATION` of it",
		},
		&cli.StringFlag{
			Name: "retention", Category: "Store:", EnvVars: variableFor("retention"), Destination: &o.retention, DefaultText: "keep everything",
			Usage: "delete rows `DURATION` after they were stored, such as 30d",
		},
		&cli.StringFlag{Name: "format", Aliases: []string{"o"}, Category: "Output:", Value: "text", Destination: &o.format, Usage: "print each problem as `FORMAT`: text, or json on one line"},
		&cli.StringFlag{Name: "webhook", Category: "Output:", EnvVars: variableFor("webhook"), Destination: &o.webhook, Usage: "also post each problem to `URL`, as Slack takes it"},
		&cli.StringFlag{
			Name: "listen", Category: "Output:", EnvVars: variableFor("listen"), Value: defaultListen, Destination: &o.listen,
			Usage: "serve /metrics and /healthz at `ADDRESS`, or nowhere if it is empty",
		},
	}
}

func (o *streamOptions) run(c *cli.Context) error {
	opts, err := o.options(c)
	if err != nil {
		return err
	}
	opts.Monitor = monitor.New(c.App.ErrWriter)
	o.store.Patience, o.store.Notices = -1, opts.Monitor
	return o.store.with(c, func(opened *store.Store) error { return service.Run(c.Context, opened, opts) })
}

func (o *streamOptions) options(c *cli.Context) (opts service.Options, err error) {
	switch {
	case c.Args().Present():
		return opts, usagef("stream takes no arguments; name what to read with --topics, separated by commas")
	case c.IsSet("year") && (o.year < clock.FirstYear || o.year > lastYear):
		return opts, usagef("--year: %d is not a year from %d to %d", o.year, clock.FirstYear, lastYear)
	}
	if opts.Kafka, err = o.kafka.options(); err != nil {
		return opts, err
	}
	opts.Kafka.Reading.Cluster, opts.Kafka.Reading.Year = o.cluster, o.year
	if opts.Kafka.Reading.Zone, err = parseZone(o.zone); err != nil {
		return opts, err
	}
	if opts.Live.Analysis, err = o.analysis.options(queries.Everything); err != nil {
		return opts, err
	}
	if opts.Live.Lookback, err = parseLength("lookback", o.lookback); err != nil {
		return opts, err
	}
	if opts.Retention, err = parseLength("retention", o.retention); err != nil {
		return opts, err
	}
	// Several consumers may share a machine, and only one can have the usual port.
	opts.Listen, opts.AnyPort = o.listen, !c.IsSet("listen")
	opts.Live.Destinations, err = o.destinations(c)
	return opts, err
}

func (o *streamOptions) destinations(c *cli.Context) ([]live.Destination, error) {
	if o.format != "text" && o.format != "json" {
		return nil, usagef("stream prints text or json, not %q; `backwake report` has the other formats", o.format)
	}
	destinations := []live.Destination{live.Output{Writer: c.App.Writer, JSON: o.format == "json"}}
	if o.webhook == "" {
		return destinations, nil
	}
	if target, err := url.Parse(o.webhook); err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, usagef("--webhook is not a URL; give one that starts with https://")
	}
	return append(destinations, live.Webhook{URL: o.webhook}), nil
}

// parseLength reads a length of time, which may be in days. An empty one is zero.
func parseLength(flag, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	length, err := model.ParseDuration(text)
	if err != nil || length == 0 {
		return 0, usagef("--%s: %q is not a length of time such as 12h or 30d", flag, text)
	}
	return time.Duration(length), nil
}
