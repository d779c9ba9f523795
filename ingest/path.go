package ingest

import (
	"cmp"
	"path"
	"regexp"
	"sync"

	"backwake/parsers/emit"
	"backwake/parsers/envelope"
)

// layouts match the paths at which nodes and bundles keep a container's log.
// Each captures the pod, then the container.
var layouts = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		// /var/log/pods
		regexp.MustCompile(`/[^/_]+_([^/_]+)_[0-9a-f-]+/([^/]+)/\d+\.log[^/]*$`),
		// /var/log/containers
		regexp.MustCompile(`/([^/_]+)_[^/_]+_([^/_]+)-[0-9a-f]{64}\.log$`),
		// A must-gather.
		regexp.MustCompile(`/pods/([^/]+)/([^/]+)/[^/]+/logs/`),
		// A support bundle.
		regexp.MustCompile(`/pods/logs/[^/]+/([^/]+)/([^/]+?)(?:-previous)?\.log$`),
	}
})

// contextOf returns what a file's path says of the program that wrote it.
func contextOf(name string) emit.Context {
	for _, layout := range layouts() {
		if found := layout.FindStringSubmatch(name); found != nil {
			return emit.Context{Emitter: found[1], Source: cmp.Or(envelope.SourceOf(found[2]), envelope.SourceOf(found[1]))}
		}
	}
	return emit.Context{Source: envelope.SourceOf(path.Base(name))}
}
