package state

import (
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/goccy/go-json"
	"github.com/valyala/fastjson"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"backwake/schema"
)

// document is an object's JSON as the sightings so far leave it.
type document struct {
	body           []byte
	revision       uint64
	whole, deleted bool
}

// supersedes reports whether the sighting adds nothing: a write that lost a
// race with a later one, or a snapshot of a revision that is already known.
func (d document) supersedes(seen sighting) bool {
	if seen.revision == 0 || seen.Change == schema.ChangeDelete {
		return false
	}
	return seen.revision < d.revision || seen.revision == d.revision && seen.Change == schema.ChangeSnapshot && d.whole
}

// apply changes the document. Shape points to the struct whose tags give the
// keys by which lists merge.
func (d *document) apply(seen sighting, shape any) {
	d.revision = max(d.revision, seen.revision)
	d.deleted = d.deleted || seen.terminating || seen.Change == schema.ChangeDelete || seen.Subresource == "eviction"
	body := []byte(seen.Body)
	switch {
	case seen.Subresource == "eviction":
	case seen.Change == schema.ChangeDelete && !fastjson.Exists(body, "spec"):
	case seen.Body == "":
		d.whole = false
	case seen.Subresource == "binding":
		node, _ := json.Marshal(fastjson.GetString(body, "target", "name"))
		d.patch(fmt.Appendf(nil, `{"spec":{"nodeName":%s}}`, node), shape)
	case seen.Change == schema.ChangePatch, seen.Partial() && !fastjson.Exists(body, "spec"):
		d.patch(body, shape)
	case seen.Subresource == "scale":
		// A Scale leaves out a size of zero.
		d.patch(fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, fastjson.GetInt(body, "spec", "replicas")), shape)
	default:
		d.body, d.whole = body, true
	}
}

// patch applies a request. One that no longer fits leaves the state in doubt.
func (d *document) patch(patch []byte, shape any) {
	var patched []byte
	var err error
	if patch[0] == '[' {
		patched, err = applyOperations(d.body, patch)
	} else {
		patched, err = applyStrategic(d.body, patch, shape)
	}
	if err != nil {
		d.whole = false
		return
	}
	d.body = patched
}

// applyOperations applies a JSON Patch. The server accepted it, so its tests
// held, and a missing path is one that the allow-list dropped.
func applyOperations(body, patch []byte) ([]byte, error) {
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}
	options := jsonpatch.NewApplyOptions()
	options.AllowMissingPathOnRemove, options.EnsurePathExistsOnAdd = true, true
	for _, operation := range operations {
		if operation.Kind() == "test" {
			continue
		}
		patched, err := jsonpatch.Patch{operation}.ApplyWithOptions(body, options)
		if err != nil && operation.Kind() == "replace" {
			operation["op"] = new(json.RawMessage(`"add"`))
			patched, err = jsonpatch.Patch{operation}.ApplyWithOptions(body, options)
		}
		if err != nil {
			return nil, err
		}
		body = patched
	}
	return body, nil
}

// applyStrategic applies a strategic merge patch. An audit record does not give
// the patch's type, and merge and apply patches read nearly the same.
func applyStrategic(body, patch []byte, shape any) ([]byte, error) {
	tags, err := strategicpatch.NewPatchMetaFromStruct(shape)
	if err != nil {
		return nil, err
	}
	var base, changes map[string]any
	if err := json.Unmarshal(body, &base); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(patch, &changes); err != nil {
		return nil, err
	}
	dropListOrders(changes)
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(base, changes, partialTags{tags})
	if err != nil {
		return nil, err
	}
	return json.Marshal(merged)
}

// dropListOrders removes the directives that only order lists, since they fail
// on a list that the struct does not describe.
func dropListOrders(patch any) {
	switch patch := patch.(type) {
	case map[string]any:
		for key, value := range patch {
			if strings.HasPrefix(key, "$setElementOrder/") {
				delete(patch, key)
			}
			dropListOrders(value)
		}
	case []any:
		for _, item := range patch {
			dropListOrders(item)
		}
	}
}

// partialTags describes a struct that has only some of an object's fields. The
// others merge as plain JSON.
type partialTags struct {
	known strategicpatch.LookupPatchMeta
}

func (t partialTags) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return t.lookUp(key, strategicpatch.LookupPatchMeta.LookupPatchMetadataForStruct)
}

func (t partialTags) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return t.lookUp(key, strategicpatch.LookupPatchMeta.LookupPatchMetadataForSlice)
}

func (t partialTags) Name() string { return "object" }

type lookUpField func(strategicpatch.LookupPatchMeta, string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error)

func (t partialTags) lookUp(key string, field lookUpField) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if t.known != nil {
		if inner, meta, err := field(t.known, key); err == nil {
			return partialTags{inner}, meta, nil
		}
	}
	return partialTags{}, strategicpatch.PatchMeta{}, nil
}
