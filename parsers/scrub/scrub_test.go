package scrub

import (
	"strings"
	"testing"
)

// In each case ~ is a secret, and … what is left of it.
var messages = map[string]string{
	`&Pod{Env:[]EnvVar{EnvVar{Name:A,Value:~,ValueFrom:nil,},},Stdin:false}`:  `&Pod{Env:…,Stdin:false}`,
	`&Pod{Env:[]EnvVar{EnvVar{Name:A,Value:}},~,ValueFrom:nil,},},TTY:false}`: `&Pod{Env:…,},TTY:false}`,
	`Env:[]v1.EnvVar{v1.EnvVar{Name:"A", Value:"}}~"}}, Stdin:false`:          `Env:…, Stdin:false`,
	`Env:[{Name:A Value:~ ValueFrom:nil}] Stdin:false`:                        `Env:… Stdin:false`,
	`env:[map[name:A value:~]] image:x`:                                       `env:… image:x`,
	`Args:[--key ~],Image:x`:                                                  `Args:…,Image:x`,
	`Data:map[string][]byte{a: [~],},Type:Opaque`:                             `Data:…,Type:Opaque`,
	`"data":map[string]interface {}{"a":"~"}, "kind":"Secret"`:                `"data":…, "kind":"Secret"`,
	`"Got" pod={"env":[{"name":"A","value":"]~"}],"image":"x"} node="n"`:      `"Got" pod={"env":…,"image":"x"} node="n"`,
	`"Got" pod="{\"env\":[{\"value\":\"\\\"]~\"}]}" node="n"`:                 `"Got" pod="{\"env\":…}" node="n"`,
	`cut {"env":[{"name":"A","value":"~`:                                      `cut {"env":…`,
	"spec=<\n\tenv:\n\t- name: A\n\t  value: ~\n\timage: x\n >":               "spec=<\n\tenv:…\n\timage: x\n >",
	`map[kubectl.kubernetes.io/last-applied-configuration:{"a":"~"} b:c]`:     `map[kubectl.kubernetes.io/last-applied-configuration:… b:c]`,
	`"kubectl.kubernetes.io/last-applied-configuration":"{\"a\":\"~\"}","b"`:  `"kubectl.kubernetes.io/last-applied-configuration":"…","b"`,
	`curl -H "Authorization: Bearer ~" url`:                                   `curl -H "Authorization: Bearer …" url`,
	`presented eyJhbGciOi.~.c2ln to it`:                                       `presented … to it`,
	`FLAG: --etcd-password="~ ~"`:                                             `FLAG: --etcd-password="…"`,
	`GET /exec?command=~&command=~&stdin=true`:                                `GET /exec?command=…&command=…&stdin=true`,
	`{"access_token": "~"}`:                                                   `{"access_token": "…"}`,
	`{'password': '~ ~'}`:                                                     `{'password': '…'}`,
	`dial postgres://app:~@db:5432/shop failed`:                               `dial postgres://app:…@db:5432/shop failed`,
	`clone https://~~@host/repo`:                                              `clone https://…@host/repo`,
	`AWS_SECRET_ACCESS_KEY=~ JWT_SECRET=~`:                                    `AWS_SECRET_ACCESS_KEY=… JWT_SECRET=…`,
	`POST /login?client_secret=~&scope=a`:                                     `POST /login?client_secret=…&scope=a`,
	`X-Api-Key: ~`:                                                            `X-Api-Key: …`,
	`{"apiKey":"~"}`:                                                          `{"apiKey":"…"}`,
	`GET /a?X-Amz-Signature=~`:                                                `GET /a?X-Amz-Signature=…`,
	`hook ([login --token ~ now]) failed`:                                     `hook ([login --token … now]) failed`,
}

func TestMessageWithholdsSecrets(t *testing.T) {
	for message, want := range messages {
		// The screen samples every third byte.
		for _, prefix := range []string{"", " ", "a "} {
			got := Message(prefix + strings.ReplaceAll(message, "~", "S3cr3tValue"))
			if got != prefix+strings.ReplaceAll(want, "…", Withheld) {
				t.Errorf("%s\n got %s\nwant %s", message, got, want)
			}
		}
	}
}

func TestMessageKeepsTheRest(t *testing.T) {
	for _, message := range []string{
		`failed to get token: context deadline exceeded`,
		`invalid bearer token, service account token has expired`,
		`"Mounted" secret="shop/db" volume="kube-api-access"`,
		`"Got" object={"metadata":{"name":"a"}}`,
		`FLAG: --token-auth-file="/etc/tokens.csv"`,
		`FLAG: --password=""`,
		`"disrupting node(s)" command="Empty/1: delete: [n1]"`,
		`no metrics data: timed out`,
		`pulled docker://nginx:1.27@sha256:0a1b, ssh://git@host/repo and https://host:443/a@b`,
		`"Synced" key="shop/web" topology_key="zone" image_pull_secret="registry"`,
		`pass --token to log in`,
	} {
		if got := Message(message); got != message {
			t.Errorf("%s became %s", message, got)
		}
	}
}

func TestTheScreenFindsEveryTrigger(t *testing.T) {
	for _, trigger := range triggers() {
		for offset := range stride {
			if !suspicious(strings.Repeat(".", offset) + trigger) {
				t.Errorf("%q is missed at offset %d", trigger, offset)
			}
		}
	}
}

func TestProseKeepsSentences(t *testing.T) {
	for _, line := range []string{"Why do nodes flap?", "Note: it happens daily", `$ kubectl logs ca | grep "scale-up plan"`, "```yaml", "..."} {
		if got, ok := Prose(line); got != line || !ok {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func FuzzScrub(f *testing.F) {
	for message := range messages {
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Message(text); got != text && !strings.Contains(got, Withheld) {
			t.Errorf("%q lost text in silence: %q", text, got)
		}
		Prose(text)
	})
}
