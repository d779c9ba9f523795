package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"backwake/internal/store"
	"backwake/queries"
	"backwake/schema"
)

type forgetOptions struct {
	store           storeFlags
	imports         cli.StringSlice
	cluster, before string
}

func forgetCommand() *cli.Command {
	var opts forgetOptions
	return &cli.Command{
		Name:      "forget",
		Usage:     "delete records from the store, by import, cluster or age",
		ArgsUsage: "[PATH…]",
		Description: `A path is a file, folder or archive as it was imported, or as origins cite it;
` + "`backwake status --inputs`" + ` lists them. Only what meets every condition given is
deleted, and a record that another file also holds stays. No file is touched.

Examples:
   backwake forget evidence/audit.log
   backwake forget --cluster staging
   backwake forget --before 30d`,
		Flags: append(opts.store.flags(),
			&cli.StringSliceFlag{Name: "import", Category: selectionCategory, Destination: &opts.imports, Usage: "what was imported from `PATH`, as an argument does"},
			&cli.StringFlag{Name: "cluster", Category: selectionCategory, Destination: &opts.cluster, Usage: "the records of the cluster `NAME`"},
			&cli.StringFlag{
				Name: "before", Aliases: []string{"older-than"}, Category: selectionCategory, Destination: &opts.before,
				Usage: "the records from before `WHEN`: an age such as 30d, a date, or a time",
			}),
		Action: opts.run,
	}
}

func (o *forgetOptions) run(c *cli.Context) error {
	before, err := parseWhen("before", o.before, time.Now())
	if err != nil {
		return err
	}
	paths := slices.Concat(c.Args().Slice(), o.imports.Value())
	if len(paths) == 0 && o.cluster == "" && before.IsZero() || slices.Contains(paths, "") {
		return usagef("say what to forget: an imported path, --cluster or --before")
	}
	return o.store.withExisting(c, func(opened *store.Store) error {
		inputs, err := opened.Inputs(c.Context)
		if err != nil {
			return err
		}
		named, err := importedFrom(inputs, paths)
		if err != nil {
			return err
		}
		if o.cluster != "" && !slices.ContainsFunc(inputs, o.hasCluster) {
			return fmt.Errorf("the store has no cluster %q; `backwake status` lists them", o.cluster)
		}
		held, err := opened.Reader().SourceCounts(c.Context, queries.Everything)
		if err != nil {
			return err
		}
		if err := forgetFrom(c, opened, store.Selection{Cluster: o.cluster, Before: before}, named, inputs); err != nil {
			return err
		}
		left, err := opened.Reader().SourceCounts(c.Context, queries.Everything)
		if err != nil {
			return err
		}
		remaining := int64(schema.CountRecords(left))
		_, err = fmt.Fprintf(c.App.Writer, "Records forgotten: %s. Left: %s.\n", humanize.Comma(max(0, int64(schema.CountRecords(held))-remaining)), humanize.Comma(remaining))
		return err
	})
}

// forgetFrom narrows the selection to the named inputs, if there are any. Identical
// files share their rows, which stay for as long as one that is not named has them.
func forgetFrom(c *cli.Context, opened *store.Store, selection store.Selection, named, all []schema.Input) error {
	type file struct {
		id   schema.InputID
		path string
	}
	isNamed, otherPath := map[file]bool{}, map[schema.InputID]string{}
	for _, input := range named {
		isNamed[file{input.ID, input.Path}] = true
	}
	for _, input := range all {
		if !isNamed[file{input.ID, input.Path}] {
			otherPath[input.ID] = input.Path
		}
	}
	var copies []schema.Input
	var notes []string
	for _, input := range named {
		if other, shared := otherPath[input.ID]; shared {
			copies, notes = append(copies, input), append(notes, fmt.Sprintf("The records of %s stay, since %s holds them too.", input.Path, other))
		} else {
			selection.Inputs = append(selection.Inputs, input.ID)
		}
	}
	printNotes(c.App.ErrWriter, notes)
	if len(copies) > 0 && selection.Cluster == "" && selection.Before.IsZero() {
		if err := opened.Unlist(c.Context, copies); err != nil {
			return err
		}
	}
	if len(named) > 0 && len(selection.Inputs) == 0 {
		return nil
	}
	return opened.Forget(c.Context, selection)
}

// hasCluster goes by the tallies, which name a cluster until a forget has finished with it.
func (o *forgetOptions) hasCluster(input schema.Input) bool {
	return slices.ContainsFunc(input.Tallies, func(tally schema.Tally) bool { return tally.Cluster == o.cluster })
}

// importedFrom finds the inputs at or under each path, or else the one file whose
// path ends with it.
func importedFrom(inputs []schema.Input, paths []string) ([]schema.Input, error) {
	var named []schema.Input
	for _, path := range paths {
		found, err := matchInputs(inputs, path)
		if err != nil {
			return nil, err
		}
		named = append(named, found...)
	}
	return named, nil
}

func matchInputs(inputs []schema.Input, path string) ([]schema.Input, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	var under, ending []schema.Input
	for _, input := range inputs {
		switch own := input.Path + "/"; {
		case strings.HasPrefix(own, filepath.ToSlash(absolute)+"/"), strings.HasPrefix(own, path+"/"):
			under = append(under, input)
		case strings.HasSuffix(own, "/"+path+"/"):
			ending = append(ending, input)
		}
	}
	if len(under) > 0 {
		return under, nil
	}
	if len(ending) == 0 {
		return nil, fmt.Errorf("nothing was imported from %s; `backwake status --inputs` lists what was", path)
	}
	for _, other := range ending {
		if other.Path != ending[0].Path {
			return nil, fmt.Errorf("%s may be %s or %s; give more of its path", path, ending[0].Path, other.Path)
		}
	}
	return ending, nil
}
