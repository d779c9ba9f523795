package ingest_test

import (
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"backwake/ingest"
	"backwake/internal/forms"
	"backwake/internal/storetest"
	"backwake/parsers"
	"backwake/parsers/emit"
	"backwake/parsers/frame"
	"backwake/schema"
)

// mixture is a random run of every framing and form.
func mixture(random *rand.Rand, log []forms.Line) string {
	var text strings.Builder
	for range 40 {
		start := random.IntN(len(log) - 20)
		if part := forms.All[random.IntN(len(forms.All))].Render(log[start : start+20]); !strings.Contains(part, "\x00") {
			text.WriteString(part + "\n")
		}
		text.WriteString(framings[random.IntN(len(framings))].text + "\n")
	}
	return text.String()
}

func TestChunkBoundariesChangeNothing(t *testing.T) {
	random, log := rand.New(rand.NewPCG(1, 2)), autoscalerLog(t)
	for range 8 {
		path := write(t, t.TempDir(), "input", mixture(random, log))
		ingest.SetChunkBytes(t, 12<<20)
		whole := read(t, ingest.Options{}, path)
		ingest.SetChunkBytes(t, 1+random.IntN(4000))
		cut := read(t, ingest.Options{}, path)
		if whole.writes != 1 || cut.writes < 20 {
			t.Fatalf("%d and %d writes", whole.writes, cut.writes)
		}
		same(t, "rows", quoted(cut.Batch), quoted(whole.Batch))
		same(t, "tallies", cut.committed[0].Tallies, whole.committed[0].Tallies)
		same(t, "assumptions", cut.assumptions(), whole.assumptions())
	}
}

// trickle gives a text a few bytes at a time.
type trickle struct {
	*strings.Reader
	random *rand.Rand
}

func (r trickle) Read(buffer []byte) (int, error) {
	return r.Reader.Read(buffer[:min(len(buffer), 1+r.random.IntN(40))])
}

func TestReadBoundariesChangeNothing(t *testing.T) {
	random, log := rand.New(rand.NewPCG(3, 4)), autoscalerLog(t)
	var framer frame.Framer
	for range 8 {
		var frames [2][]string
		text := mixture(random, log) + mixture(random, log)
		for i, source := range []io.Reader{strings.NewReader(text), trickle{strings.NewReader(text), random}} {
			err := framer.Read(frame.Clean(source), func(next frame.Frame) error {
				frames[i] = append(frames[i], quoted(next))
				return nil
			})
			if err != nil || len(frames[i]) < 500 {
				t.Fatalf("%d frames, %v", len(frames[i]), err)
			}
		}
		same(t, "frames", frames[1], frames[0])
	}
}

func TestStoredRecordsGiveTheSameFactsAgain(t *testing.T) {
	paths := []string{"../examples"}
	for _, pattern := range []string{"../*/testdata", "../*/*/testdata"} {
		found, _ := filepath.Glob(pattern)
		paths = append(paths, found...)
	}
	for _, name := range []string{"flap-descheduler", "flap-cronjob-decoy", "hpa-behavior", "lb-membership", "replicaset-scale-down"} {
		paths = append(paths, storetest.Recording(t, name))
	}
	first := read(t, ingest.Options{}, paths...)
	again := emit.Output{Batch: &schema.Batch{}}
	parser := parsers.NewParser(&again)
	for _, record := range first.Records {
		parser.Derive(record)
	}
	if len(first.Facts) < 1000 || len(first.Objects) < 1000 {
		t.Fatalf("only %d facts and %d objects", len(first.Facts), len(first.Objects))
	}
	sameRows(t, again.Batch.Records, first.Records)
	sameRows(t, again.Batch.Facts, first.Facts)
	sameRows(t, again.Batch.Objects, first.Objects)
}

func sameRows[T any](t *testing.T, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if quoted(got[i]) != quoted(want[i]) {
			t.Fatalf("row %d:\n got %s\nwant %s", i, quoted(got[i]), quoted(want[i]))
		}
	}
	same(t, "rows", len(got), len(want))
}

func TestMessagesGiveWhatAFileDoes(t *testing.T) {
	log := autoscalerLog(t)[300:700]
	want := read(t, capturedAt(recordedAt), write(t, t.TempDir(), "input", forms.Plain(log))).known()
	for name, messages := range map[string][]string{
		"a line each":   strings.Split(forms.Plain(log), "\n"),
		"all in one":    {forms.Plain(log)},
		"compressed":    {forms.Gzip(forms.Plain(log[:200])), forms.Zstd(forms.Plain(log[200:]))},
		"CRI parts":     strings.Split(forms.Named("CRI").Render(log), "\n"),
		"shipped parts": strings.Split(forms.Named("Fluent Bit").Render(log), "\n"),
	} {
		got := imported{memory: &memory{}}
		reader := ingest.NewPartitionReader(1, "cluster-autoscaler-logs", ingest.Options{}, &got.Batch)
		for offset, message := range messages {
			value := []byte(message)
			reader.Read(t.Context(), frame.Message{Offset: uint64(offset), Time: recordedAt.Add(90 * 24 * time.Hour), Value: value})
			clear(value)
		}
		same(t, name+": unfinished", reader.Unfinished(), false)
		reader.Flush()
		same(t, name, got.known(), want)
		positions := slices.CompactFunc(got.Records, func(a, b schema.Record) bool { return a.Position == b.Position })
		same(t, name+": positions, rejects", []int{len(positions), len(got.Rejects)}, []int{len(want), 0})
	}
}

func FuzzImport(f *testing.F) {
	for _, test := range framings {
		f.Add(test.text)
	}
	log := forms.Lines(klogLine(`"a" b=<`)+"\tc\n >\n", fileTime)
	for _, form := range forms.All {
		f.Add(form.Render(log))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := read(t, ingest.Options{Stdin: strings.NewReader(text), CapturedAt: fileTime}, "-")
		var counted uint64
		for _, input := range got.committed {
			for _, tally := range input.Tallies {
				counted += tally.Records
			}
		}
		if counted < uint64(len(got.Records)) && got.Err() == nil {
			t.Errorf("%d records were counted of %d", counted, len(got.Records))
		}
	})
}
