package autoscaler

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/valyala/fastjson"
	"sigs.k8s.io/yaml"

	"backwake/parsers/emit"
	"backwake/parsers/jsonval"
	"backwake/parsers/stamp"
	"backwake/schema"
)

// textHeading opens the status of 1.29 and earlier. Later ones are YAML.
const textHeading = "Cluster-autoscaler status at "

// status is the autoscaler's status, in the shape of its YAML form.
type status struct {
	Time   string        `json:"time"`
	Groups []groupStatus `json:"nodeGroups"`
}

type groupStatus struct {
	Name   string `json:"name"`
	Health struct {
		Status string `json:"status"`
		Counts struct {
			Registered struct {
				Total *int32 `json:"total"`
				Ready *int32 `json:"ready"`
			} `json:"registered"`
		} `json:"nodeCounts"`
		Target *int32 `json:"cloudProviderTarget"`
		Min    *int32 `json:"minSize"`
		Max    *int32 `json:"maxSize"`
	} `json:"health"`
	ScaleUp struct {
		Status  string `json:"status"`
		Backoff struct {
			Code    string `json:"errorCode"`
			Message string `json:"errorMessage"`
		} `json:"backoffInfo"`
	} `json:"scaleUp"`
}

func configMapFacts(_ schema.Object, body *fastjson.Value) []schema.Fact {
	return parseStatus(jsonval.String(body, "data", "status")).facts()
}

// isBareStatus finds a status outside a whole ConfigMap: a paste that ends
// before the kind, or the value of data.status alone.
func isBareStatus(v *fastjson.Value) bool {
	text := jsonval.Peek(v, "data", "status")
	return v.Exists("autoscalerStatus") || strings.HasPrefix(text, textHeading) || strings.Contains(text, "autoscalerStatus")
}

func readBareStatus(v *fastjson.Value, out *emit.Output) error {
	text := jsonval.String(v, "data", "status")
	var w jsonval.Writer
	if text == "" {
		w.Value(v)
		text = w.Text()
		w.Reset()
	}
	w.Open('{')
	w.Object("data", func() { w.String("status", text) })
	w.Close('}')

	parsed := parseStatus(text)
	at := stamp.Parse(parsed.Time)
	out.Record(schema.Record{Time: at.Time, Slack: at.Slack, Source: schema.SourceObjects, Format: schema.FormatObject, Message: w.Text()})
	for _, fact := range parsed.facts() {
		out.Fact(fact)
	}
	return nil
}

func parseStatus(text string) status {
	if strings.HasPrefix(text, textHeading) {
		return parseTextStatus(text)
	}
	var parsed status
	if yaml.Unmarshal([]byte(text), &parsed) != nil {
		return status{}
	}
	return parsed
}

var textCount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w+)=(\d{1,9})`) })

func parseTextStatus(text string) status {
	heading, _, _ := strings.Cut(text, "\n")
	parsed := status{Time: strings.TrimSuffix(strings.TrimSpace(strings.TrimPrefix(heading, textHeading)), ":")}
	group := new(groupStatus) // Takes the cluster-wide lines, which are not kept.
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		switch words[0] {
		case "Name:":
			parsed.Groups = append(parsed.Groups, groupStatus{Name: words[1]})
			group = &parsed.Groups[len(parsed.Groups)-1]
		case "ScaleUp:":
			group.ScaleUp.Status = words[1]
		case "Health:":
			group.readHealth(words[1], line)
		}
	}
	return parsed
}

func (g *groupStatus) readHealth(state, line string) {
	counts := map[string]*int32{}
	for _, pair := range textCount().FindAllStringSubmatch(line, -1) {
		count, _ := strconv.ParseInt(pair[2], 10, 32) // Nine digits fit.
		counts[pair[1]] = new(int32(count))
	}
	health := &g.Health
	health.Status, health.Target, health.Min, health.Max = state, counts["cloudProviderTarget"], counts["minSize"], counts["maxSize"]
	health.Counts.Registered.Total, health.Counts.Registered.Ready = counts["registered"], counts["ready"]
}

func (s status) facts() []schema.Fact {
	at := stamp.Parse(s.Time)
	var facts []schema.Fact
	for _, group := range s.Groups {
		detail := schema.GroupStatus{
			Health: group.Health.Status, MinSize: group.Health.Min, ScaleUp: group.ScaleUp.Status,
			Ready: group.Health.Counts.Registered.Ready, Registered: group.Health.Counts.Registered.Total,
			Error: strings.TrimSpace(group.ScaleUp.Backoff.Code + " " + group.ScaleUp.Backoff.Message),
		}
		fact := schema.Fact{
			Kind: schema.FactGroupStatus, Actor: schema.ActorAutoscaler, Sighting: schema.Sighting{Time: at.Time, Slack: at.Slack},
			Group: group.Name, To: group.Health.Target, Max: group.Health.Max, Detail: schema.EncodeDetail(detail),
			Text: strings.Join(strings.Fields("status of "+group.Name+": "+detail.Health+" "+detail.ScaleUp+" "+detail.Error), " "),
		}
		facts = append(facts, fact)
		if detail.ScaleUp == "Backoff" {
			facts = append(facts, schema.Fact{
				Kind: schema.FactScaleUpBackoff, Actor: fact.Actor, Sighting: fact.Sighting, Group: fact.Group, Reason: detail.Error, Text: fact.Text,
			})
		}
	}
	return facts
}
