package ingest_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"backwake/ingest"
	"backwake/internal/forms"
)

func klogLine(message any) string {
	return fmt.Sprintf("I0505 10:00:00.000000       1 a.go:1] %v\n", message)
}

// listing renders what became of each file under a folder.
func (i imported) listing(folder string) []string {
	var lines []string
	for _, input := range i.Result.Inputs {
		lines = append(lines, input.Name)
	}
	for _, skipped := range i.Skipped {
		lines = append(lines, skipped.Path+": "+skipped.Reason)
	}
	for _, refusal := range i.Refusals {
		lines = append(lines, refusal.Error())
	}
	for n := range lines {
		lines[n] = strings.TrimPrefix(lines[n], folder+"/")
	}
	return lines
}

func TestFolderOfEverything(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "a.log", klogLine("a"))
	write(t, folder, "empty.log", " \n")
	write(t, folder, "shot.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")
	write(t, folder, "holes.log", strings.Repeat("\x00", 5000)+klogLine("rotated"))
	write(t, folder, ".backwake/x.log", klogLine("store"))
	write(t, folder, "store/engine/engine.lock", klogLine("store"))
	write(t, folder, "bundle", forms.Gzip(forms.Tar(
		"../../b.log.gz", forms.Gzip(forms.Gzip(klogLine("b"))),
		"link.log", "->/etc/hostname",
		"none.log", "",
		"inner.zip", forms.Zip("c.zst", forms.Zstd(klogLine("c")), "d.log", klogLine("d")))))
	if err := cmp.Or(os.Symlink("a.log", folder+"/b.log"), os.Symlink(".", folder+"/loop"), os.Symlink("gone", folder+"/stale")); err != nil {
		t.Fatal(err)
	}
	got := read(t, ingest.Options{}, folder, folder+"/a.log")
	same(t, "files", got.listing(folder), []string{
		"a.log", "b.log", "bundle/b.log.gz", "bundle/inner.zip/c.zst", "bundle/inner.zip/d.log", "holes.log",
		"bundle/none.log: empty", "empty.log: empty", "loop: link to a folder", "shot.png: binary", "stale: broken link",
	})
	same(t, "records", len(got.known()), 5)
}

func TestRefusalsNameTheFileAndTheNextStep(t *testing.T) {
	folder := t.TempDir()
	var long strings.Builder
	for i := range 50_000 {
		long.WriteString(klogLine(i * 7919))
	}
	whole := forms.Gzip(long.String())
	got := read(t, ingest.Options{},
		folder+"/missing.log", write(t, folder, "empty.log", ""), write(t, folder, "core", "\x7fELF\x00\x00"),
		write(t, folder, "cut.gz", whole[:len(whole)/2]), write(t, folder, "good.log", klogLine("a")))
	same(t, "files", got.listing(folder), []string{
		"cut.gz", "good.log",
		"core is not text, gzip, zstd, tar or zip. Export it as text or JSON, then try again.",
		"cut.gz is cut short or damaged (unexpected EOF), and was read only as far as that. Fetch it again.",
		"empty.log is empty. Check the command that wrote it, then try again.",
		"missing.log does not exist. Check the path.",
	})
	if len(got.Records) < 20_000 || len(got.Rejects) != 1 {
		t.Errorf("%d records came before the cut, and %d rejects at it", len(got.Records), len(got.Rejects))
	}
	if err := read(t, ingest.Options{}, t.TempDir()).Err(); err == nil || !strings.Contains(err.Error(), "holds no text") {
		t.Errorf("an empty folder gave %v", err)
	}
}

func TestStandardInput(t *testing.T) {
	for name, content := range map[string]string{
		"zip":   forms.Zip("a.log", klogLine("a")),
		"large": strings.Repeat(strings.Repeat(" ", 1<<20)+"\n", 17) + klogLine("a"),
	} {
		got := read(t, ingest.Options{Stdin: strings.NewReader(content), Year: 2020}, "-", "-")
		same(t, name, got.known(), []string{"2020-05-05T10:00:00Z log a"})
	}
}

func TestPathsNameTheWriter(t *testing.T) {
	for path, want := range map[string]string{
		"var/log/pods/kube-system_ds-1_0a1b-2c/descheduler/0.log.20260505-100000":             "ds-1 descheduler",
		"var/log/containers/ds-1_kube-system_descheduler-" + strings.Repeat("a", 64) + ".log": "ds-1 descheduler",
		"namespaces/n/pods/ca-1/cluster-autoscaler/cluster-autoscaler/logs/current.log":       "ca-1 cluster-autoscaler",
		"cluster-resources/pods/logs/n/karpenter-1/controller-previous.log":                   "karpenter-1 karpenter",
		"kube-scheduler.log":  " kube-scheduler",
		"descheduler/app.log": " log",
	} {
		record := read(t, ingest.Options{}, write(t, t.TempDir(), path, klogLine("a"))).Records[0]
		same(t, path, record.Emitter+" "+string(record.Source), want)
	}
}

func TestSmallFilesShareABatch(t *testing.T) {
	folder := t.TempDir()
	for i := range 1000 {
		write(t, folder, filepath.Join(fmt.Sprint(i%10), fmt.Sprint(i)), klogLine(i))
	}
	got := read(t, ingest.Options{}, folder)
	same(t, "inputs, records and writes", []int{len(got.committed), len(got.Records), got.writes}, []int{1000, 1000, 1})
}

func TestKnownContentIsNotReadAgain(t *testing.T) {
	folder := t.TempDir()
	first := read(t, ingest.Options{}, write(t, folder, "a.log", klogLine("a")))
	again := func(options ingest.Options) ingest.Held {
		result, err := ingest.Import(t.Context(), first.memory, []string{write(t, folder, "copy.gz", forms.Gzip(klogLine("a")))}, options)
		if err != nil {
			t.Fatal(err)
		}
		return result.Inputs[0]
	}
	if held := again(ingest.Options{}); !held.Known || first.writes != 1 || held.Tallies[0].Records != 1 {
		t.Errorf("the copy gave %+v after %d writes", held, first.writes)
	}
	if held := again(ingest.Options{Year: 2020}); held.Known || held.Digest != first.committed[0].Digest || held.ID == first.committed[0].ID {
		t.Errorf("another year gave %+v", held)
	}
}
