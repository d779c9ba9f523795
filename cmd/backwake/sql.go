package main

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"backwake/internal/report/rows"
	"backwake/internal/store"
	"backwake/queries"
)

type sqlOptions struct {
	store  storeFlags
	output rowsFlags
	file   string
}

func sqlCommand() *cli.Command {
	var opts sqlOptions
	return &cli.Command{
		Name:      "sql",
		Usage:     "run your own read-only SQL on the store",
		ArgsUsage: "QUERY",
		Description: `The query is ClickHouse SQL. It may also be a .sql file, or - for standard input.
SHOW TABLES lists the views, and DESCRIBE gives the columns of one.

Examples:
   backwake sql "SELECT node_group, count() FROM scale_ups GROUP BY node_group"
   backwake sql weekly.sql --format csv > weekly.csv`,
		Flags: slices.Concat(opts.store.flags(), opts.output.flags(), []cli.Flag{
			&cli.StringFlag{Name: "file", Aliases: []string{"f"}, TakesFile: true, Destination: &opts.file, Usage: "read the query from `PATH`"},
		}),
		Action: opts.run,
	}
}

func (o *sqlOptions) run(c *cli.Context) error {
	text, err := o.query(c)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return usagef("sql needs a query, such as: backwake sql \"SELECT * FROM scale_ups\"")
	}
	statement, err := queries.NewStatement(text)
	if err != nil {
		return err
	}
	return printStatement(c, &o.store, &o.output, statement)
}

// query gives the SQL, from wherever the command line says that it is.
func (o *sqlOptions) query(c *cli.Context) (string, error) {
	source := c.Args().First()
	switch {
	case c.NArg() > 1 || c.NArg() == 1 && o.file != "":
		return "", usagef("sql takes one query; put it in quotes")
	case o.file != "":
		source = o.file
	case source == "" && (c.NArg() == 1 || isTerminal(c.App.Reader)):
		return "", nil
	case source != "" && source != "-" && !isSQLFile(source):
		return source, nil
	}
	if source == "" || source == "-" {
		return readText(c.App.Reader)
	}
	file, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

// isSQLFile tells a path from a query, which has a space after its first word.
func isSQLFile(arg string) bool {
	_, err := os.Stat(arg)
	return err == nil || strings.HasSuffix(arg, ".sql") && !strings.ContainsAny(arg, " \t\n")
}

func isTerminal(r io.Reader) bool {
	file, ok := r.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func readText(r io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

// printStatement runs a statement on a connection that cannot write, and streams its rows.
func printStatement(c *cli.Context, source *storeFlags, output *rowsFlags, statement queries.Statement) error {
	return source.withExisting(c, func(opened *store.Store) error {
		if statement.ReadsIncidents() {
			if err := refreshIncidents(c.Context, opened); err != nil {
				return err
			}
		}
		conn, err := opened.OpenReadOnly(c.Context, statement.SQL)
		if err != nil {
			return err
		}
		defer conn.Close()
		result, err := queries.NewReader(conn).Run(c.Context, statement)
		if err != nil {
			return err
		}
		defer result.Close()
		out := rows.NewWriter(c.App.Writer, output.format, result.Columns()...)
		if err := result.Each(out.Write); err != nil {
			return err
		}
		return out.Close()
	})
}
