package stamp

import (
	"fmt"
	"testing"
)

func TestParse(t *testing.T) {
	check := func(text, want string) {
		t.Helper()
		at := Parse(text)
		if got := fmt.Sprint(at, " ", at.Slack); got != want {
			t.Errorf("Parse(%q) = %s, want %s", text, got, want)
		}
		if again := Parse(at.String()); again != at {
			t.Errorf("%q reads back as %v", at, again)
		}
	}
	check("2025-03-14T10:00:00Z", "2025-03-14T10:00:00Z 1s")
	check("2025-03-14T10:00:00.000000Z", "2025-03-14T10:00:00.0Z 0s")
	check("2025-03-14T11:00:00.123456789+01:00", "2025-03-14T10:00:00.123456789Z 0s")
	check("2025-03-14T11:00:00+0100", "2025-03-14T10:00:00Z 1s")
	check("2025-03-14 10:00:00.250", "2025-03-14T10:00:00.25Z 0s")
	check("2025-03-14 10:00:00 +0000 UTC", "2025-03-14T10:00:00Z 1s")
	check("3/14/2025, 1:00:00.500 PM", "2025-03-14T13:00:00.5Z 0s")
	check("Fri, 14 Mar 2025 11:00:00 +0100", "2025-03-14T10:00:00Z 1s")
	check("1741946400", "2025-03-14T10:00:00Z 1s")
	check("1741946400.123456", "2025-03-14T10:00:00.123456Z 0s")
	check("1741946400123.4568", "2025-03-14T10:00:00.1234568Z 0s")
	check("1741946400123456", "2025-03-14T10:00:00.123456Z 0s")
	check("1741946400123456789", "2025-03-14T10:00:00.123456789Z 0s")
	check("1.7419464005e+09", "2025-03-14T10:00:00.5Z 0s")
	for _, none := range []string{"", "0", "42", "1e999", "placeholder", "0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "9999-01-01T00:00:00Z"} {
		check(none, " 0s")
	}
}
