package aws

import (
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"backwake/parsers/jsonval"
	"backwake/parsers/stamp"
)

// oldColumns are those of the console's export of 2020, which people paste
// without its header.
var oldColumns = []string{
	"Event ID", "Event time", "User name", "Event name", "Resource type", "Resources",
	"AWS access key", "AWS region", "Error code", "Source IP address",
}

const oldTimeLayout = "2006-01-02, 03:04:05 PM"

// ConsoleRow turns such a pasted row into the JSON of a row that had its header.
func ConsoleRow(line string) (string, bool) {
	const idLength = 36
	if len(line) <= idLength || line[idLength] != '\t' {
		return "", false
	}
	cells := strings.Split(line, "\t")
	if len(cells) != len(oldColumns) || consoleTime(cells[1]).IsZero() {
		return "", false
	}
	var w jsonval.Writer
	w.Open('{')
	for i, column := range oldColumns {
		w.String(column, cells[i])
	}
	w.Close('}')
	return w.Text(), true
}

// consoleTime takes the old layout, which names no zone, as UTC.
func consoleTime(text string) stamp.Stamp {
	if at, err := time.Parse(oldTimeLayout, text); err == nil {
		text = at.Format(time.RFC3339)
	}
	return stamp.Parse(text)
}

func isConsoleRow(v *fastjson.Value) bool {
	return jsonval.Peek(v, "Event name") != "" && v.Exists("Event time")
}

// storeConsoleRow writes a row as the record that it was made from.
func storeConsoleRow(w *jsonval.Writer, row *fastjson.Value) {
	scratch := jsonval.Borrow()
	defer scratch.Return()
	w.Open('{')
	w.Key("eventTime")
	w.Quote(consoleTime(jsonval.Peek(row, "Event time")).String())
	for _, pair := range [][2]string{
		{"eventSource", "Event source"}, {"eventName", "Event name"}, {"eventID", "Event ID"}, {"awsRegion", "AWS region"},
		{"sourceIPAddress", "Source IP address"}, {"userAgent", "User agent"}, {"errorCode", "Error code"},
	} {
		w.String(pair[0], jsonval.Peek(row, pair[1]))
	}
	w.Object("userIdentity", func() { w.String("userName", jsonval.Peek(row, "User name")) })
	resources := row.Get("Resources")
	if jsonval.Is(resources, fastjson.TypeString) {
		resources, _ = scratch.Parser.Parse(jsonval.Peek(resources)) // An empty cell names none.
	}
	if _, read := readers[jsonval.Peek(row, "Event name")]; read && resources != nil {
		w.Key("resources")
		resourceList().Write(w, resources)
	}
	w.Close('}')
}
