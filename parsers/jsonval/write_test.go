package jsonval

import (
	"encoding/json"
	"testing"

	"github.com/valyala/fastjson"
)

func TestWriterLeavesOutEmptyMembers(t *testing.T) {
	var w Writer
	w.Open('{')
	w.Object("empty", func() { w.String("text", "") })
	w.String("text", "a \"b\"\x1b\n:")
	w.Int("zero", 0)
	w.Object("full", func() { w.Int("one", 1); w.Bool("yes", true) })
	w.Close('}')
	if want := `{"text":"a \"b\"\u001b\n:","full":{"one":1,"yes":true}}`; w.Text() != want {
		t.Errorf("got %s, want %s", w.Text(), want)
	}
}

func FuzzWriterWritesJSON(f *testing.F) {
	f.Add(`{"a":[1,NaN,-,"\u0007\"",{"\t":null}],"b":true}`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := fastjson.Parse(text)
		if err != nil {
			return
		}
		var w Writer
		if w.Value(v); !json.Valid(w.Bytes) {
			t.Errorf("%s is not JSON", w.Bytes)
		}
	})
}
