package scaleupfailed_test

import (
	"testing"

	"backwake/internal/storetest"
)

func TestMain(m *testing.M) { storetest.Main(m) }
