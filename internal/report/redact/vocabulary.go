package redact

import (
	_ "embed"
	"regexp"
	"strings"
	"sync"
)

var (
	//go:embed public.txt
	publicText string
	//go:embed words.txt
	wordsText string

	publicNames = sync.OnceValue(func() map[string]bool { return wordSet(publicText) })
	words       = sync.OnceValue(func() map[string]bool { return wordSet(wordsText) })
)

var (
	// publicDomain matches API groups, label prefixes and the clouds' endpoints.
	publicDomain = regexp.MustCompile(`^(?:[a-z0-9-]+\.)*(?:(?:x-)?k8s\.io|kubernetes\.io|gke\.io|googleapis\.com|google\.com|karpenter\.sh|k8s\.aws)$|^[a-z0-9]+\.amazonaws\.com$|^Microsoft\.[A-Za-z]+$`)
	region       = regexp.MustCompile(`^[a-z]+(?:-gov)?-(?:north|south|east|west|central)+-?[0-9]+-?[a-z]?$`)
	apiVersion   = regexp.MustCompile(`^/v[0-9]+(?:(?:alpha|beta)[0-9]+)?\b`)
	fileEnding   = regexp.MustCompile(`(?:\.(?:log|jsonl?|ndjson|ya?ml|txt|csv|tsv|gz|zst|zip|tar|tgz))+$`)
)

func wordSet(text string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") {
			for word := range strings.FieldsSeq(line) {
				set[word] = true
			}
		}
	}
	return set
}

// isPublic reports whether a token is the same in every cluster.
func isPublic(token string) bool {
	return publicNames()[strings.ToLower(token)] || region.MatchString(token) || strings.Contains(token, ".") && publicDomain.MatchString(token)
}

// isOrdinary reports whether a token may be just a word, or a small number.
func isOrdinary(token string) bool {
	const shortestName, shortestNumber = 3, 6
	if len(token) < shortestName || len(token) < shortestNumber && strings.Trim(token, "0123456789") == "" {
		return true
	}
	return words()[token] || words()[strings.ToLower(token)]
}
