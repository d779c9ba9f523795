package live

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"backwake/internal/report/inert"
	"backwake/schema"
)

const postTimeout = 8 * time.Second

// Webhook posts each problem in a body that Slack and its like accept. The URL
// is a secret, so no error quotes it.
type Webhook struct {
	URL string
}

// webhookBody is a message for people, and the same for programs.
type webhookBody struct {
	Text     string              `json:"text"`
	ID       string              `json:"id"`
	Kind     schema.IncidentKind `json:"kind"`
	Severity schema.Severity     `json:"severity"`
	Cluster  string              `json:"cluster"`
	Subject  string              `json:"subject"`
	Start    *time.Time          `json:"start"`
	End      *time.Time          `json:"end"`
	Summary  string              `json:"summary"`
	Cause    schema.Cause        `json:"cause"`
}

// Name implements Destination.
func (Webhook) Name() string { return "webhook" }

// Key implements Destination. A URL that is put right gets what the wrong one refused.
func (w Webhook) Key() string { return fmt.Sprintf("%s %.8x", w.Name(), sha256.Sum256([]byte(w.URL))) }

// Send implements Destination. It tries again until the context ends.
func (w Webhook) Send(ctx context.Context, i schema.Incident) error {
	body, err := json.Marshal(webhookBody{chatText(i), i.ID, i.Kind, i.Severity, i.Cluster, i.Subject, i.Start, i.End, i.Summary, i.Cause})
	if err != nil {
		return err
	}
	var last error
	_, err = backoff.Retry(ctx, func() (struct{}, error) {
		if last = w.post(ctx, body); errors.Is(last, errRefused) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	})
	if err != nil {
		return last
	}
	return nil
}

func (w Webhook) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("%w, since the URL is malformed", errRefused)
	}
	request.Header.Set("Content-Type", "application/json")
	// Following a redirect would drop the body, and look like success.
	client := http.Client{Timeout: postTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	status := fmt.Sprintf("status %d", response.StatusCode)
	switch code := response.StatusCode; {
	case code < http.StatusMultipleChoices:
		return nil
	case code == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return fmt.Errorf("%s (%w)", status, backoff.RetryAfter(max(seconds, 1)))
	case code == http.StatusRequestTimeout || code >= http.StatusInternalServerError:
		return errors.New(status)
	}
	return fmt.Errorf("%w with %s; check --webhook", errRefused, status)
}

// chatText escapes what would otherwise make a link or a mention of log text.
func chatText(incident schema.Incident) string {
	title := incident.Title
	if incident.Cluster != "" {
		title += " (" + incident.Cluster + ")"
	}
	lines := []string{
		"Problem: " + title,
		incident.Summary,
		fmt.Sprintf("Cause (%s): %s", incident.Cause.Confidence, cmp.Or(incident.Cause.Explanation, string(incident.Cause.Type))),
	}
	if len(incident.Fixes) > 0 {
		lines = append(lines, "Fix: "+incident.Fixes[0].What)
	}
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	for i, line := range lines {
		lines[i] = escape.Replace(inert.Line(line))
	}
	return strings.Join(append(lines, "`backwake report "+incident.ID+"`"), "\n")
}
