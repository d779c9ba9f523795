package schema

// NameKind says what a name is the name of.
type NameKind string

// The kinds of name. Each is also how its pseudonyms start.
const (
	NameCluster   NameKind = "cluster"
	NameNamespace NameKind = "ns"
	NameNode      NameKind = "node"
	NameGroup     NameKind = "group"
	NameWorkload  NameKind = "workload"
	NameAccount   NameKind = "account"
	NameAddress   NameKind = "ip"
	NameOther     NameKind = "name"
)

// Name is something that a redacted report must not show.
type Name struct {
	Kind NameKind `ch:"kind"`
	Text string   `ch:"text"`
}
