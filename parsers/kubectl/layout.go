package kubectl

import (
	"slices"
	"strings"
)

// column is what a column of a table of Events holds.
type column int

const (
	colOther column = iota
	colWatch
	colNamespace
	colFirst
	colLast
	colCount
	colType
	colReason
	colKind
	// colObject is "kind/name", and colName the name of the object or of the Event.
	colObject
	colName
	colSubobject
	colSource
	colHost
	colMessage
)

// headings are kubectl's own and the usual custom ones, in capitals and without separators.
var headings = map[string]column{
	"EVENT": colWatch, "NAMESPACE": colNamespace, "NS": colNamespace,
	"FIRSTSEEN": colFirst, "FIRST": colFirst, "FIRSTTIMESTAMP": colFirst, "FIRSTTIME": colFirst, "CREATED": colFirst, "EVENTTIME": colFirst,
	"LASTSEEN": colLast, "LAST": colLast, "LASTTIMESTAMP": colLast, "LASTTIME": colLast, "AGE": colLast, "TIME": colLast, "TIMESTAMP": colLast, "WHEN": colLast,
	"COUNT": colCount, "TYPE": colType, "REASON": colReason, "KIND": colKind, "OBJECTKIND": colKind,
	"OBJECT": colObject, "OBJ": colObject, "RESOURCE": colObject, "NAME": colName, "OBJECTNAME": colName, "POD": colName,
	"SUBOBJECT": colSubobject, "SUBOBJECTPATH": colSubobject,
	"SOURCE": colSource, "FROM": colSource, "COMPONENT": colSource, "HOST": colHost, "NODE": colHost,
	"MESSAGE": colMessage, "MSG": colMessage, "NOTE": colMessage,
}

// layout is the columns of a table of Events.
type layout struct {
	columns []column
	// messageAt is where the header has the message, or 0 if there is no header.
	messageAt int
	// guessed marks a layout without a header, whose rows must leave no doubt.
	guessed bool
}

var (
	plainColumns = []column{colLast, colType, colReason, colObject, colMessage}
	wideColumns  = []column{colLast, colType, colReason, colObject, colSubobject, colSource, colMessage, colFirst, colCount, colName}
)

// usualLayouts are tried, in order, on a row that has no header.
var usualLayouts = [][]column{
	wideColumns,
	plainColumns,
	slices.Concat([]column{colNamespace}, wideColumns),
	slices.Concat([]column{colNamespace}, plainColumns),
	slices.Concat([]column{colWatch}, plainColumns),
	slices.Concat([]column{colWatch, colNamespace}, plainColumns),
	// describe, and its form before 1.8
	{colType, colReason, colLast, colSource, colMessage},
	{colFirst, colLast, colCount, colSource, colSubobject, colType, colReason, colMessage},
	// get events before 1.13
	{colLast, colFirst, colCount, colName, colKind, colSubobject, colType, colReason, colSource, colMessage},
	{colNamespace, colLast, colFirst, colCount, colName, colKind, colSubobject, colType, colReason, colSource, colMessage},
	// get events in 1.13
	{colLast, colType, colReason, colKind, colMessage},
	// the usual custom columns
	{colLast, colKind, colName, colType, colReason, colMessage},
	{colLast, colNamespace, colKind, colName, colType, colReason, colMessage},
	{colNamespace, colLast, colKind, colName, colType, colReason, colMessage},
	{colLast, colObject, colType, colReason, colMessage},
}

var headingJoiner = strings.NewReplacer("LAST SEEN", "LASTSEEN", "FIRST SEEN", "FIRSTSEEN", "_", "", "-", "")

// parseHeader reads the header of a table of Events, or returns nil.
func parseHeader(line string) *layout {
	const longest = 2048
	if len(line) > longest || !strings.Contains(line, "REASON") && !strings.Contains(line, "Reason") {
		return nil
	}
	header, unknown := &layout{}, 0
	for heading := range strings.FieldsSeq(headingJoiner.Replace(strings.ToUpper(line))) {
		if !isLetters(heading) || heading == "STATUS" {
			return nil
		}
		if headings[heading] == colOther {
			unknown++
		}
		header.columns = append(header.columns, headings[heading])
	}
	if known := len(header.columns) - unknown; known < 2 || known <= unknown || !slices.Contains(header.columns, colReason) {
		return nil
	}
	header.messageAt = max(0, strings.Index(line, "MESSAGE"), strings.Index(line, "Message"))
	return header
}

// isUnderline reports whether text is the dashes under the header of describe or of a Markdown table.
func isUnderline(text string) bool { return strings.Trim(text, "-|: \t") == "" }
