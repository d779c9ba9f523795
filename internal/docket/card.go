package docket

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"backwake/internal/report/inert"
	"backwake/schema"
)

// pieceLinks is how many links are encoded together. A chain is most of a long
// incident, and the encoder holds a value three times over.
const pieceLinks = 256

// card is enough of an incident for a line about it, and the places of the rest.
type card struct {
	Brief schema.Incident
	// Chainless is the JSON of the incident with an empty chain, and each of Chain a JSON list of links.
	Chainless int64
	Chain     []int64
	Tables    int64
	// Size is at least the length of all its JSON.
	Size int
}

// shelve gives the place of the incident's card.
func (d *Docket) shelve(whole schema.Incident) int64 {
	c := card{Brief: schema.Incident{
		ID: whole.ID, Kind: whole.Kind, Severity: whole.Severity, Cluster: whole.Cluster, Subject: whole.Subject,
		Start: whole.Start, End: whole.End, Title: whole.Title, Cause: whole.Cause,
	}}
	var encoded bytes.Buffer
	put := func(value any) int64 {
		encoded.Reset()
		if err := inert.WriteJSON(&encoded, value, "", ""); err != nil {
			d.shelf.Fail(fmt.Errorf("encode incident %s: %w", whole.ID, err))
		}
		c.Size += encoded.Len()
		return d.shelf.PutBytes(encoded.Bytes())
	}
	// Lists are [] and details {} rather than null, which would make scripts check before every loop.
	for links := range slices.Chunk(whole.Chain, pieceLinks) {
		links = slices.Clone(links)
		for i, link := range links {
			links[i].Evidence = schema.Listed(link.Evidence)
		}
		c.Chain = append(c.Chain, put(links))
	}
	whole.Notes, whole.RuledOut, whole.Chain = schema.Listed(whole.Notes), schema.Listed(whole.RuledOut), []schema.Link{}
	whole.Missing, whole.Fixes = schema.Listed(whole.Missing), schema.Listed(whole.Fixes)
	if whole.Details == nil {
		whole.Details = schema.EncodedDetails{RawMessage: []byte("{}")}
	}
	c.Chainless, c.Tables = put(whole), d.shelf.Put(whole.Details.Tables())
	return d.shelf.Put(c)
}

func (d *Docket) card(i int) (c card) {
	d.shelf.Get(d.entries[i].card, &c)
	return c
}

// Brief gives an incident with only its heading, title, cause and times.
func (d *Docket) Brief(i int) schema.Incident { return d.card(i).Brief }

// Whole gives an incident, whose details are a *schema.EncodedDetails.
func (d *Docket) Whole(i int) schema.Incident {
	var details schema.EncodedDetails
	// JSON is decoded through the pointer in the interface.
	whole, c := schema.Incident{Details: &details}, d.card(i)
	d.shelf.Fail(json.Unmarshal(d.shelf.Bytes(c.Chainless), &whole))
	for _, place := range c.Chain {
		var links []schema.Link
		d.shelf.Fail(json.Unmarshal(d.shelf.Bytes(place), &links))
		whole.Chain = append(whole.Chain, links...)
	}
	d.shelf.Get(c.Tables, &details.LaidOut)
	return whole
}
