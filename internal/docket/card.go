package docket

import (
	"encoding/json"
	"fmt"

	"backwake/internal/report/inert"
	"backwake/internal/shelf"
	"backwake/schema"
)

// card is enough of an incident for a line about it, and the places of the rest.
type card struct {
	Brief        schema.Incident
	JSON, Tables int64
}

// shelve gives the place of the incident's card.
func (d *Docket) shelve(whole schema.Incident) int64 {
	whole = withEmptyLists(whole)
	encoded := shelving{shelf: &d.shelf}
	if err := inert.WriteJSON(&encoded, whole, "", ""); err != nil {
		d.shelf.Fail(fmt.Errorf("encode incident %s: %w", whole.ID, err))
	}
	brief := schema.Incident{
		ID: whole.ID, Kind: whole.Kind, Severity: whole.Severity, Cluster: whole.Cluster, Subject: whole.Subject,
		Start: whole.Start, End: whole.End, Title: whole.Title, Cause: whole.Cause,
	}
	return d.shelf.Put(card{brief, encoded.place, d.shelf.Put(whole.Details.Tables())})
}

// shelving takes the encoder's one write, which spares a long incident a copy.
type shelving struct {
	shelf *shelf.Shelf
	place int64
}

func (s *shelving) Write(data []byte) (int, error) {
	s.place = s.shelf.PutBytes(data)
	return len(data), nil
}

// withEmptyLists makes lists [] and details {} rather than null, which would make scripts check before every loop.
func withEmptyLists(incident schema.Incident) schema.Incident {
	incident.Notes, incident.RuledOut, incident.Chain = schema.Listed(incident.Notes), schema.Listed(incident.RuledOut), schema.Listed(incident.Chain)
	incident.Missing, incident.Fixes = schema.Listed(incident.Missing), schema.Listed(incident.Fixes)
	for i, link := range incident.Chain {
		incident.Chain[i].Evidence = schema.Listed(link.Evidence)
	}
	if incident.Details == nil {
		incident.Details = schema.EncodedDetails{RawMessage: []byte("{}")}
	}
	return incident
}

func (d *Docket) card(i int) (c card) {
	d.shelf.Get(d.entries[i].card, &c)
	return c
}

// Brief gives an incident with only its heading, title, cause and times.
func (d *Docket) Brief(i int) schema.Incident { return d.card(i).Brief }

// JSON gives an incident as the JSON report holds it, on one line.
func (d *Docket) JSON(i int) []byte { return d.shelf.Bytes(d.card(i).JSON) }

// Whole gives an incident, whose details are schema.EncodedDetails.
func (d *Docket) Whole(i int) schema.Incident {
	var details schema.EncodedDetails
	// JSON is decoded through the pointer in the interface.
	whole := schema.Incident{Details: &details}
	c := d.card(i)
	d.shelf.Fail(json.Unmarshal(d.shelf.Bytes(c.JSON), &whole))
	d.shelf.Get(c.Tables, &details.LaidOut)
	return whole
}
