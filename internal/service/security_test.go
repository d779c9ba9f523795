package service_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"backwake/internal/storetest"
)

// certificate is self-signed, and serves both ends of a loopback connection.
type certificate struct {
	pair tls.Certificate
	pool *x509.CertPool
	// alone and withKey are its files.
	alone, withKey string
}

func newCertificate(t *testing.T) certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	both := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), public...)
	made := certificate{pool: x509.NewCertPool(), alone: storetest.File(t, "ca.pem", string(public)), withKey: storetest.File(t, "key.pem", string(both))}
	made.pool.AppendCertsFromPEM(public)
	made.pair, err = tls.X509KeyPair(both, both)
	must(t, err)
	return made
}

func (c certificate) login(user, password string) []kgo.Opt {
	return []kgo.Opt{
		kgo.DialTLSConfig(&tls.Config{RootCAs: c.pool, Certificates: []tls.Certificate{c.pair}}),
		kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()),
	}
}

func TestKafkaTakesTLSAndEachLogin(t *testing.T) {
	t.Parallel()
	const password = "hunter2 =,"
	pem, into := newCertificate(t), embedded(t)
	address, at := newBroker(t).secure(t, pem, "ann", password)
	stream := func(flags ...[]string) *process {
		return start(t, slices.Concat([]string{"stream", "--brokers", address, "--topics", at.name, "--until-caught-up", "--listen=", into.flag}, slices.Concat(flags...))...)
	}
	trust, present := []string{"--tls-ca", pem.alone}, []string{"--tls-cert", pem.alone, "--tls-key", pem.withKey}
	login := func(mechanism, password string) []string {
		return []string{"--sasl-mechanism", mechanism, "--sasl-user", "ann", password}
	}
	inVariable, inFile := "BACKWAKE_SASL_PASSWORD="+password, "--sasl-password-file="+storetest.File(t, "password", password+"\n")

	mechanisms := []string{"SCRAM-SHA-256", "plain", "scram-sha-512"}
	for i, mechanism := range mechanisms {
		at.send(logLines(mechanism)...)
		stream(trust, present, login(mechanism, []string{inVariable, inFile}[i%2])).exits(0)
	}
	equal(t, "stored", into.messages(), mechanisms)

	for mistake, flags := range map[string][][]string{
		"no TLS":                 {login("plain", inFile)},
		"an unknown authority":   {present, login("plain", inFile)},
		"no client certificate":  {trust, login("plain", inFile)},
		"no login":               {trust, present},
		"a wrong PLAIN password": {trust, present, login("plain", inVariable+"x")},
		"a wrong SCRAM password": {trust, present, login("scram-sha-512", inVariable+"x")},
	} {
		said := stream(flags...).exits(1).stderr.String()
		if !strings.Contains(said, "TLS and SASL flags") || strings.Contains(said, "hunter2") {
			t.Errorf("with %s: %s", mistake, said)
		}
	}
}

func TestClickHouseTakesTLS(t *testing.T) {
	t.Parallel()
	pem := newCertificate(t)
	at, into := sharedBroker(t).topic(t, 1, nil), newServer(t, &tls.Config{Certificates: []tls.Certificate{pem.pair}})
	at.send(logLines("one")...)
	contains(t, start(t, at.stream(into.clickHouse)...).exits(1).stderr.String(), "certificate")
	at.drain(into.clickHouse, "SSL_CERT_FILE="+pem.alone)
	equal(t, "stored", into.messages(), []string{"one"})
}

func TestHelpShowsNoSecret(t *testing.T) {
	t.Parallel()
	help := run(t, "stream", "--help", "BACKWAKE_WEBHOOK=http://127.0.0.1:1/hunter2", "BACKWAKE_CLICKHOUSE=clickhouse://ann:hunter2@127.0.0.1:1").stdout.String()
	if !strings.Contains(help, "--webhook") || strings.Contains(help, "hunter2") {
		t.Error(help)
	}
}
