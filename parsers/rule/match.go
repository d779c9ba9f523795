package rule

import (
	"strconv"
	"strings"

	"backwake/parsers/klog"
	"backwake/schema"
)

// Match holds a message's values: the captures of a pattern, then the fields of
// a structured line. One function can thus read both spellings of a message.
type Match struct {
	pattern *pattern
	values  [maxCaptures]string
	fields  klog.Fields
}

// Text returns the first of the named values that is there, without quotes.
func (m Match) Text(names ...string) string {
	for _, name := range names {
		if value := m.value(name); value != "" {
			return value
		}
	}
	return ""
}

// Int returns a value as a number, or nil if it is absent or not one.
func (m Match) Int(names ...string) *int32 {
	number, err := strconv.ParseInt(m.Text(names...), 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(number))
}

// Ref returns a value that names an object, as "namespace/name" or a bare name.
func (m Match) Ref(kind string, names ...string) schema.Ref {
	return schema.ParseRef(kind, m.Text(names...))
}

func (m Match) value(name string) string {
	for i, capture := range m.pattern.captures {
		if capture.name != name {
			continue
		}
		if strings.HasPrefix(m.values[i], `"`) {
			if unquoted, err := strconv.Unquote(m.values[i]); err == nil {
				return unquoted
			}
		}
		return m.values[i]
	}
	return m.fields.Get(name)
}
