package state_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"backwake/correlate/state"
	"backwake/schema"
	"backwake/schema/kube"
)

// The bodies are decoded by a faster library than the standard one, whose reading is the right one.
func TestAValueOfAnyTypeInAnyFieldReadsAsInTheStandardLibrary(t *testing.T) {
	t.Run("Pod", readsAsStandard[kube.Pod])
	t.Run("Node", readsAsStandard[kube.Node])
	t.Run("Service", readsAsStandard[kube.Service])
	t.Run("Ingress", readsAsStandard[kube.Ingress])
	t.Run("BackendConfig", readsAsStandard[kube.BackendConfig])
	t.Run("Workload", readsAsStandard[kube.Workload])
	t.Run("CronJob", readsAsStandard[kube.CronJob])
}

func readsAsStandard[T any](t *testing.T) {
	var full T
	fill(reflect.ValueOf(&full).Elem())
	encoded, _ := json.Marshal(full)
	var tree any
	if err := json.Unmarshal(encoded, &tree); err != nil {
		t.Fatal(err)
	}
	mistyped := 0
	eachPlace(tree, func(put func(any)) {
		for _, value := range []string{`null`, `true`, `-7`, `1.5`, `1e3`, `99999999999`, `"8"`, `"é\ud83d\n"`, `[]`, `[1,"a"]`, `{}`, `{"a":[{}]}`} {
			put(json.RawMessage(value))
			body, _ := json.Marshal(tree)
			var want T
			err := json.Unmarshal(body, &want)
			got := state.Build[T]([]schema.Object{seen(0, "", "create", string(body))})[0].Last()
			mistake, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
			if wrongType {
				mistyped++
			}
			// The path may also have indexes and keys.
			named := wrongType && strings.HasPrefix(strings.ReplaceAll(got.Mistyped, ".0", ""), mistake.Field)
			atPort := wrongType && got.Mistyped == "a port" && strings.HasSuffix(strings.ToLower(mistake.Field), "port")
			if wrongType && !named && !atPort || err == nil && got.Mistyped != "" {
				t.Errorf("%s: %q is mistyped, but the error is %v", value, got.Mistyped, err)
			}
			// The standard library stops at a time or a port that it cannot read.
			if (err == nil || named) && !reflect.DeepEqual(want, got.Object) {
				t.Errorf("%s, with the error %v (-want +got):\n%s", value, err, cmp.Diff(want, got.Object))
			}
		}
	})
	if mistyped == 0 {
		t.Error("no value had the wrong type")
	}
}

// fill gives every field a value, and every list and map an item.
func fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.String:
		v.SetString("text")
	case kind == reflect.Int32:
		v.SetInt(3)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), reflect.Zero(v.Type().Elem()))
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	}
}

// eachPlace offers each value of a JSON tree to be replaced, and then puts it back.
func eachPlace(tree any, try func(put func(any))) {
	visit := func(child any, put func(any)) {
		try(put)
		put(child)
		eachPlace(child, try)
	}
	switch tree := tree.(type) {
	case map[string]any:
		for key, child := range tree {
			visit(child, func(value any) { tree[key] = value })
		}
	case []any:
		for i, child := range tree {
			visit(child, func(value any) { tree[i] = value })
		}
	}
}
