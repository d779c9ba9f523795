package redact

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"net/netip"
	"regexp"
	"strings"

	"backwake/schema"
	"backwake/schema/kube"
)

// address matches what spans several tokens: e-mail, and what may be IPv6.
var address = regexp.MustCompile(`[\pL\pN][\pL\pN._%+-]*@[\pL\pN-]+(?:\.[\pL\pN-]+)+|(?:\b[0-9A-Fa-f]{1,4})?(?::[0-9A-Fa-f]{0,4}){1,6}:(?:[0-9]+(?:\.[0-9]+){3}|[0-9A-Fa-f]{1,4}\b|:)`)

// shapes recognise, in a lower-case token, a name that nothing has announced.
var shapes = []struct {
	kind    schema.NameKind
	pattern *regexp.Regexp
}{
	{schema.NameAddress, regexp.MustCompile(`(?:^|[^0-9.])[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?:$|[^0-9])`)},
	{schema.NameNode, regexp.MustCompile(`^ip(?:-[0-9]{1,3}){4}|^i-[0-9a-f]{8,17}\b|^(?:gke|gk3|aks)-.+-.`)},
	{schema.NameAccount, regexp.MustCompile(`^[0-9]{12}$`)},
}

var (
	// otherShape matches host names, UUIDs, and the names that controllers give
	// to load balancers.
	otherShape   = regexp.MustCompile(`\.(?:com|net|org|io|co|dev|ai|cloud|edu|gov|eu|uk|de|cn|internal|local|corp|lan|svc)$|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-|^a[0-9a-f]{31}$|^k8s[0-9]?-.+-[0-9a-f]{8,}$`)
	generatedPod = regexp.MustCompile(kube.PodSuffix)
	ownerSuffix  = regexp.MustCompile(kube.HashSuffix + "|" + kube.ScheduleSuffix)
)

// remembered is how many tokens' pseudonyms are kept. A long report has millions of ids and numbers.
const remembered = 1 << 16

// replacer swaps names for pseudonyms.
type replacer struct {
	dictionary
	key []byte
	// seen has recent tokens' pseudonyms, which are empty if they need none.
	seen map[string]string
}

// text replaces every name in a text.
func (r *replacer) text(text string) string {
	const colonsInFullIPv6 = 7
	var out strings.Builder
	done := 0
	if strings.Contains(text, "@") || strings.Contains(text, "::") || strings.Count(text, ":") >= colonsInFullIPv6 {
		for _, at := range address.FindAllStringIndex(text, -1) {
			if alias, ok := r.address(text[at[0]:at[1]]); ok {
				r.replaceTokens(&out, text[done:at[0]])
				out.WriteString(alias)
				done = at[1]
			}
		}
	}
	r.replaceTokens(&out, text[done:])
	return out.String()
}

// value replaces the names in a field, whose key may say that it is one.
func (r *replacer) value(key, text string) string {
	_, known := r.kinds[text]
	if _, named := cueOf(key); named && known {
		return r.alias(text)
	}
	return r.text(text)
}

func (r *replacer) address(text string) (string, bool) {
	if strings.Contains(text, "@") {
		return r.pseudonym(schema.NameAccount, text), true
	}
	ip, err := netip.ParseAddr(text)
	return r.pseudonym(schema.NameAddress, ip.String()), err == nil && !ip.IsLoopback() && !ip.IsUnspecified()
}

func (r *replacer) replaceTokens(out *strings.Builder, text string) {
	done := 0
	for t := range tokens(text) {
		if alias := r.token(t); alias != "" {
			out.WriteString(text[done:t.start])
			out.WriteString(alias)
			done = t.start + len(t.text)
		}
	}
	out.WriteString(text[done:])
}

// token gives a token's pseudonym, or nothing if it may stay.
func (r *replacer) token(t token) string {
	if isOrdinary(t.text) {
		if kind, known := r.kinds[t.text]; !known || !t.standsAsName(kind) {
			return ""
		}
	} else if strings.HasPrefix(t.after, "…") && !isPublic(t.text) {
		// What is left of a name that was cut short is in no dictionary.
		return cmp.Or(r.alias(t.text), r.pseudonym(schema.NameOther, t.text))
	}
	if alias := r.alias(t.text); alias != "" && !t.isSyntax() {
		return alias
	}
	return ""
}

func (r *replacer) alias(text string) string {
	alias, ok := r.seen[text]
	if !ok {
		alias = r.newAlias(strings.ToLower(text))
		if len(r.seen) >= remembered {
			clear(r.seen)
		}
		// A part of a text would hold on to all of it.
		r.seen[strings.Clone(text)] = alias
	}
	return alias
}

func (r *replacer) newAlias(text string) string {
	if ending := fileEnding.FindString(text); ending != "" && r.kinds[text] == "" {
		if stem := strings.TrimSuffix(text, ending); !isOrdinary(stem) && r.alias(stem) != "" {
			return r.alias(stem) + ending
		}
		return ""
	}
	if isPublic(text) {
		return ""
	}
	kind := r.kinds[text]
	for _, shape := range shapes {
		if kind == "" && shape.pattern.MatchString(text) {
			kind = shape.kind
		}
	}
	if workload, ok := r.workloadOf(text); ok && (kind == "" || kind == schema.NameWorkload || kind == schema.NameOther) {
		const suffixLength = 5
		return workload + "-" + r.digest(text)[:suffixLength]
	}
	if kind == "" && (r.within(text) || otherShape.MatchString(text)) {
		kind = schema.NameOther
	}
	if kind == "" {
		return ""
	}
	return r.pseudonym(kind, text)
}

// workloadOf gives the pseudonym of the workload that a pod, ReplicaSet or Job
// is named after, so that a redacted report still shows what belongs together.
func (r *replacer) workloadOf(text string) (string, bool) {
	owner, generated := kube.OwnerOfPod(schema.Ref{Name: text})
	workload := kube.WorkloadOf(owner).Name
	if !generated {
		workload = ownerSuffix.ReplaceAllString(text, "")
	}
	kind, known := r.kinds[workload]
	switch {
	case workload == text || !known && !generatedPod.MatchString(text):
		return "", false
	case isPublic(workload):
		return workload, true
	}
	return r.pseudonym(cmp.Or(kind, schema.NameWorkload), workload), true
}

func (r *replacer) pseudonym(kind schema.NameKind, name string) string {
	const length = 7
	return string(kind) + "-" + r.digest(name)[:length]
}

func (r *replacer) digest(name string) string {
	mac := hmac.New(sha256.New, r.key)
	mac.Write([]byte(strings.ToLower(name)))
	return strings.ToLower(base32.StdEncoding.EncodeToString(mac.Sum(nil)))
}
