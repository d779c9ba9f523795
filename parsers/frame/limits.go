package frame

// The limits on one record. A list of any length is read item by item.
const (
	MaxRecordBytes = 32 << 20
	// MaxDepth bounds the nesting of JSON and YAML.
	MaxDepth = 200
	// MaxValues bounds the values in one document, and with them the memory
	// that its tree takes.
	MaxValues = 1_000_000
)

// The reasons for rejecting a record that is past a limit.
const (
	TooLong    = "a record is longer than the limit of 32 MiB"
	TooDeep    = "a document is nested deeper than the limit of 200 levels"
	TooMany    = "a document holds more than the limit of 1,000,000 values"
	TooAliased = "YAML aliases expand a document past the limit of 1,000,000 values or 32 MiB"
)

// BrokenJSON is the reason for rejecting JSON that does not parse.
const BrokenJSON = "the JSON is cut off or malformed"

// PastLimit reports whether a reject's reason is one of the limits.
func PastLimit(reason string) bool {
	return reason == TooLong || reason == TooDeep || reason == TooMany || reason == TooAliased
}
