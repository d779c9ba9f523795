package search

import "testing"

// FuzzParse fails if an expression makes the parser or its error panic.
func FuzzParse(f *testing.F) {
	f.Add(`node=ip-10-* source=descheduler "Evicted pod"`)
	f.Add(`(a OR NOT b) AND c "unclosed`)
	f.Fuzz(func(t *testing.T, expression string) {
		if _, err := Parse(Join([]string{expression}), readDate); err != nil && err.Error() == "" {
			t.Errorf("%q is refused without a reason", expression)
		}
	})
}
