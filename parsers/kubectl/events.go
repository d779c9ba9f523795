package kubectl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"backwake/parsers/kubeevent"
	"backwake/parsers/object"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// eventLine reads a header, or a row of the open table or of a usual one.
func (r *Reader) eventLine(number uint64, line string, yield func(Document)) bool {
	if r.header != nil && isUnderline(line) {
		return true
	}
	if header := parseHeader(line); header != nil {
		if r.header != nil || r.listed != nil {
			r.endTable()
		}
		r.header = header
		return true
	}
	return r.eventRow(number, line, yield)
}

func (r *Reader) eventRow(number uint64, line string, yield func(Document)) bool {
	row, ok := parseEventRow(r.header, line)
	if !ok {
		return false
	}
	event := row.event
	if r.described != nil && !r.described.eventless && event.Object.Name == "" {
		event.Object = r.described.ref()
	}
	event.Namespace = cmp.Or(event.Namespace, event.Object.Namespace, r.namespace)
	if event.Object.Name != "" && !isClusterScoped(event.Object.Kind) {
		event.Object.Namespace = event.Namespace
	}
	r.date(&event, row.first, row.last)
	event.Twin = r.twin(event, row.last)
	yield(Document{Line: number, JSON: event.JSON()})
	return true
}

// twin counts the earlier rows that read like this one. A listing shows each
// Event once, but a watch shows it again, brand new, whenever it repeats.
func (r *Reader) twin(event kubeevent.Event, last moment) int {
	const brandNew, mostRemembered = 2 * time.Second, 1 << 20
	if event.Name != "" || event.Deleted || last.age.unit != 0 && last.age.least <= brandNew {
		return 0
	}
	if r.listed == nil || len(r.listed) == mostRemembered {
		r.listed = map[uint64]int{}
	}
	var said uint64
	for _, cell := range [...]string{event.Object.Kind, event.Object.Namespace, event.Object.Name, event.Reason, event.Message} {
		said = xxh3.HashStringSeed(cell, said)
	}
	r.listed[said]++
	return r.listed[said] - 1
}

func isClusterScoped(kind string) bool {
	return slices.Contains([]string{"Node", "NodeClaim", "NodePool", "Machine", "Provisioner", "Namespace", "PersistentVolume", "CertificateSigningRequest"}, kind)
}

// eventRow is a row as it is being read.
type eventRow struct {
	layout
	event       kubeevent.Event
	first, last moment
	// line is the whole row, and rest the part of it that no column has taken.
	line, rest string
}

func parseEventRow(header *layout, line string) (eventRow, bool) {
	if header != nil {
		if row, ok := header.parse(line); ok {
			return row, true
		}
	}
	if !strings.Contains(line, "Normal") && !strings.Contains(line, "Warning") {
		return eventRow{}, false
	}
	for _, columns := range usualLayouts {
		if row, ok := (layout{columns: columns, guessed: true}).parse(line); ok {
			return row, true
		}
	}
	return eventRow{}, false
}

// parse takes cells from the left up to the message, and from the right back to it.
func (l layout) parse(line string) (eventRow, bool) {
	row := eventRow{layout: l, line: line, rest: skipBlanks(line)}
	before, after := l.columns, []column(nil)
	if i := slices.Index(l.columns, colMessage); i >= 0 {
		before, after = l.columns[:i], l.columns[i+1:]
	}
	for _, column := range before {
		if !row.takeLeft(column) {
			return eventRow{}, false
		}
	}
	for _, column := range slices.Backward(after) {
		var cell string
		if cell, row.rest = cutLastWord(row.rest); !row.set(column, cell) {
			return eventRow{}, false
		}
	}
	row.finish()
	return row, true
}

func (r *eventRow) takeLeft(column column) bool {
	cell, rest := cutWord(r.rest)
	switch column {
	case colSubobject:
		if !strings.Contains(cell, "{") && !strings.HasPrefix(cell, "spec.") && !isBlank(cell) {
			return true
		}
	case colSource:
		return r.takeSource()
	case colFirst, colLast:
		// A time may be several words.
		if _, after, ok := stamp.Cut(r.rest); ok {
			cell, rest = r.rest[:len(r.rest)-len(after)], skipBlanks(after)
		} else if column == colLast {
			rest = r.cutRepeats(rest)
		}
	}
	r.rest = rest
	return r.set(column, cell)
}

// cutRepeats reads "(x3 over 42m)".
func (r *eventRow) cutRepeats(text string) string {
	inside, rest, closed := strings.Cut(text, ")")
	if !strings.HasPrefix(text, "(x") || !closed {
		return text
	}
	count, first, _ := strings.Cut(inside[len("(x"):], " over ")
	r.event.Count, _ = strconv.Atoi(count)
	r.first, _ = parseMoment(first)
	return skipBlanks(rest)
}

// takeSource reads "kubelet", "kubelet, node-1" or the old "{kubelet node-1}".
// The cell may be empty.
func (r *eventRow) takeSource() bool {
	if inside, rest, closed := strings.Cut(r.rest, "}"); closed && strings.HasPrefix(inside, "{") {
		r.event.Reporter, r.event.Host = cutWord(inside[1:])
		r.rest = skipBlanks(rest)
		return true
	}
	cell, rest := cutWord(r.rest)
	start := len(r.line) - len(r.rest)
	padded := strings.HasSuffix(r.line[:start], "  ")
	alone := strings.HasPrefix(r.rest[len(cell):], "  ") || strings.HasPrefix(r.rest[len(cell):], "\t")
	if cell == "" || padded && start == r.messageAt || !alone && (cell[0] < 'a' || cell[0] > 'z') && !isBlank(cell) {
		return true
	}
	reporter, hasInstance := strings.CutSuffix(cell, ",")
	if r.rest = rest; hasInstance {
		var instance string
		if instance, r.rest = cutWord(rest); reporter == "kubelet" {
			r.event.Host = instance
		}
	}
	return r.set(colSource, reporter)
}

// set stores a cell, and reports whether it fits its column.
func (r *eventRow) set(column column, cell string) bool {
	var ok bool
	switch {
	case column == colFirst:
		r.first, ok = parseMoment(cell)
		return ok
	case column == colLast:
		r.last, ok = parseMoment(cell)
		return ok
	case isBlank(cell):
		return !r.guessed || column == colCount || column == colSource || column == colSubobject
	}

	event := &r.event
	switch column {
	case colWatch:
		event.Deleted = cell == "DELETED"
		return event.Deleted || cell == "ADDED" || cell == "MODIFIED"
	case colNamespace:
		event.Namespace = cell
		return isName(cell)
	case colCount:
		event.Count, _ = strconv.Atoi(cell)
		return isNumber(cell)
	case colType:
		event.Type = cell
		return cell == "Normal" || cell == "Warning"
	case colReason:
		event.Reason = cell
		return isCapitalised(cell) && !strings.HasSuffix(cell, ":") || event.Type != "" && cell != ""
	case colKind:
		event.Object.Kind = object.KindOf(cell).Name
		return isLetters(cell) && (!r.guessed || object.KindOf(cell).Tracked)
	case colObject:
		return r.setObject(cell)
	case colName:
		return r.setName(cell)
	case colSubobject:
		event.FieldPath = cell
	case colSource:
		event.Reporter = cell
	case colHost:
		event.Host = cell
	}
	return cell != ""
}

func (r *eventRow) setObject(cell string) bool {
	kind, name, found := strings.Cut(cell, "/")
	if !found {
		r.event.Object.Name = cell
		return !r.guessed && cell != ""
	}
	kind, _, _ = strings.Cut(kind, ".")
	r.event.Object = schema.Ref{Kind: object.KindOf(kind).Name, Name: name}
	return isLetters(kind)
}

// setName tells the name of an Event, "<object>.<time in hex>", from its object's.
func (r *eventRow) setName(cell string) bool {
	switch {
	case !kubeevent.NamedTime(cell).IsZero():
		r.event.Name = cell
		r.event.Object.Name = cmp.Or(r.event.Object.Name, cell[:strings.LastIndexByte(cell, '.')])
	case r.event.Object.Name == "":
		r.event.Object.Name = cell
	default:
		r.event.Name = cell
		return cell != "" && (!r.guessed || strings.Contains(cell, "."))
	}
	return isName(cell) || !r.guessed && cell != ""
}

func (r *eventRow) finish() {
	r.event.Message = r.rest
	// From 1.35, describe puts the container before the message.
	if path, message, found := strings.Cut(r.rest, "}: "); found && strings.HasPrefix(path, "spec.") && !strings.Contains(path, " ") {
		r.event.FieldPath, r.event.Message = path+"}", message
	}
	// Where repeats are shown, as describe does, their absence means a single occurrence.
	if r.event.Count == 0 && r.columns[0] == colType && r.last.age.unit != 0 {
		r.event.Count = 1
	}
}
