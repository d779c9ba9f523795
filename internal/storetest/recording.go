package storetest

import (
	"testing"

	"backwake/internal/recordings"
)

// Recording unpacks a recording, such as "flap-descheduler", for the length of
// the test. The folder that it returns holds input/, other-forms/ and truth.json.
func Recording(t testing.TB, name string) string {
	t.Helper()
	dir := t.TempDir()
	if err := recordings.Unpack(name, dir); err != nil {
		t.Fatal(err)
	}
	return dir
}
