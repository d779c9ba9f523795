// Package cloud holds what the readers of the clouds' audit logs share: how a
// record is stored, and how a call becomes facts.
package cloud

import (
	"errors"
	"strings"

	"github.com/valyala/fastjson"

	"backwake/parsers/allow"
	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/rule"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// Format is one shape of audit record.
type Format struct {
	Source  schema.Source
	Matches func(*fastjson.Value) bool
	// Store writes what may be kept of a record.
	Store func(*jsonval.Writer, *fastjson.Value)
	// Read is given only what Store wrote, so a rebuild finds the same facts.
	// The strings of that value stay valid only during the call.
	Read func(*fastjson.Value) Reading
}

// Reading is what one record says.
type Reading struct {
	At     stamp.Stamp
	Failed bool
	Facts  []schema.Fact
}

var errUnreadable = errors.New("the cloud audit record cannot be stored as JSON")

// Document gives the rule that reads the format.
func (f Format) Document() rule.Document {
	return rule.Document{Matches: f.Matches, Read: f.read}
}

func (f Format) read(v *fastjson.Value, out *emit.Output) error {
	scratch := jsonval.Borrow()
	defer scratch.Return()
	f.Store(&scratch.Writer, v)
	text := out.Slab.Keep(jsonval.Alias(scratch.Bytes))
	stored, err := scratch.Parser.Parse(text)
	if err != nil {
		return errUnreadable
	}
	reading := f.Read(stored)
	record := schema.Record{
		Time: reading.At.Time, Slack: reading.At.Slack,
		Source: f.Source, Format: schema.FormatCloud, Level: schema.LevelInfo, Message: text,
	}
	if reading.Failed {
		record.Level = schema.LevelError
	}
	out.Record(record)
	for _, fact := range reading.Facts {
		out.Fact(fact)
	}
	return nil
}

// tagPrefixes start the tags and labels that tie a resource to a cluster. Any
// other tag's value may be a secret.
var tagPrefixes = []string{
	"kubernetes.io/", "elbv2.k8s.aws/", "service.k8s.aws/", "ingress.k8s.aws/", "karpenter.sh/",
	"eks:", "aws:autoscaling:", "goog-k8s-",
}

// Tags allows a list of tags, whose members have the given names.
func Tags(key, value string) *allow.Shape {
	return allow.Keep(key).WithExtra(func(w *jsonval.Writer, tag *fastjson.Value) {
		name := jsonval.Peek(tag, key)
		for _, prefix := range tagPrefixes {
			if strings.HasPrefix(name, prefix) {
				w.String(value, jsonval.Peek(tag, value))
			}
		}
	})
}

// Tag gives the value of the first of the named tags that is in the list.
func Tag(tags []*fastjson.Value, names ...string) string {
	for _, name := range names {
		for _, tag := range tags {
			if jsonval.Peek(jsonval.First(tag, "key", "Key")) == name {
				return jsonval.String(jsonval.First(tag, "value", "Value"))
			}
		}
	}
	return ""
}

// Items gives the items of a list, or the one value that stands for a list of one.
func Items(v *fastjson.Value) []*fastjson.Value {
	if jsonval.Is(v, fastjson.TypeObject) || jsonval.Is(v, fastjson.TypeString) {
		return []*fastjson.Value{v}
	}
	return v.GetArray()
}

// Each gives the names that are not empty among those read from the items.
func Each(items []*fastjson.Value, name func(*fastjson.Value) string) []string {
	var names []string
	for _, item := range items {
		if found := name(item); found != "" {
			names = append(names, found)
		}
	}
	return names
}

// Size gives the number at a path, which may be written as a string, or nil.
func Size(v *fastjson.Value, path ...string) *int32 {
	if v = v.Get(path...); !jsonval.Is(v, fastjson.TypeNumber) && !jsonval.Is(v, fastjson.TypeString) {
		return nil
	}
	return new(Int32(v))
}

// Int32 gives the number at a path, which may be written as a string, or 0.
func Int32(v *fastjson.Value, path ...string) int32 {
	return int32(jsonval.Int(v, path...))
}

// LastStep gives what follows the last slash of a path, URL or ARN.
func LastStep(path string) string {
	return path[strings.LastIndexByte(path, '/')+1:]
}
