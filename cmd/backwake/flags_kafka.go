package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"
	"github.com/urfave/cli/v2"

	"backwake/ingest/kafka"
)

// passwordVariable has no flag, since any user can read a command line.
const passwordVariable = "BACKWAKE_SASL_PASSWORD"

// kafkaFlags say what to read, and how to reach it.
type kafkaFlags struct {
	brokers, topics               cli.StringSlice
	group                         string
	untilCaughtUp                 bool
	tls                           bool
	ca, cert, key                 string
	mechanism, user, passwordFile string
}

func (f *kafkaFlags) flags() []cli.Flag {
	const category = "Kafka:"
	text := func(into *string, name, usage string) *cli.StringFlag {
		return &cli.StringFlag{Name: name, Category: category, EnvVars: variableFor(name), Value: *into, Destination: into, Usage: usage}
	}
	f.group = "backwake"
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "brokers", Category: category, EnvVars: variableFor("brokers"), Destination: &f.brokers, Usage: "reach Kafka at `HOST:PORT,…`"},
		&cli.StringSliceFlag{Name: "topics", Category: category, EnvVars: variableFor("topics"), Destination: &f.topics, Usage: "read the topics `NAME,…`"},
		text(&f.group, "group", "share the partitions with the consumer group `NAME`"),
		&cli.BoolFlag{Name: "until-caught-up", Category: category, Destination: &f.untilCaughtUp, DisableDefaultText: true, Usage: "exit once the messages that are there now are stored"},
		&cli.BoolFlag{Name: "tls", Category: category, EnvVars: variableFor("tls"), Destination: &f.tls, DisableDefaultText: true, Usage: "use TLS, as the other --tls flags also do"},
		text(&f.ca, "tls-ca", "trust the certificates in `FILE`, not the system's"),
		text(&f.cert, "tls-cert", "present the client certificate in `FILE`"),
		text(&f.key, "tls-key", "read the client certificate's key from `FILE`"),
		text(&f.mechanism, "sasl-mechanism", "log in by `NAME`: plain, scram-sha-256 or scram-sha-512"),
		text(&f.user, "sasl-user", "log in as `NAME`"),
		text(&f.passwordFile, "sasl-password-file", "read the password from `FILE`, not from $"+passwordVariable),
	}
}

func variableFor(flag string) []string {
	return []string{"BACKWAKE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))}
}

func (f *kafkaFlags) options() (opts kafka.Options, err error) {
	opts = kafka.Options{
		Brokers: splitList(f.brokers.Value()), Topics: slices.Compact(slices.Sorted(slices.Values(splitList(f.topics.Value())))),
		Group: f.group, UntilCaughtUp: f.untilCaughtUp,
	}
	switch {
	case len(opts.Brokers) == 0 || len(opts.Topics) == 0:
		return opts, usagef("stream needs --brokers and --topics, such as: backwake stream --brokers localhost:9092 --topics kube-logs")
	case opts.Group == "":
		return opts, usagef("--group needs a name, such as backwake")
	}
	if opts.TLS, err = f.tlsConfig(); err != nil {
		return opts, err
	}
	opts.SASL, err = f.login()
	return opts, err
}

func (f *kafkaFlags) tlsConfig() (*tls.Config, error) {
	if !f.tls && f.ca+f.cert+f.key == "" {
		return nil, nil
	}
	config := &tls.Config{}
	if f.ca != "" {
		certificates, err := os.ReadFile(f.ca)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, usagef("--tls-ca: %s holds no certificate; give one in PEM form", f.ca)
		}
	}
	if (f.cert == "") != (f.key == "") {
		return nil, usagef("give --tls-cert and --tls-key together")
	}
	if f.cert != "" {
		pair, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (f *kafkaFlags) login() (sasl.Mechanism, error) {
	if f.mechanism+f.user+f.passwordFile == "" {
		return nil, nil
	}
	password := os.Getenv(passwordVariable)
	if f.passwordFile != "" {
		content, err := os.ReadFile(f.passwordFile)
		if err != nil {
			return nil, fmt.Errorf("--sasl-password-file: %w", err)
		}
		password = strings.TrimRight(string(content), "\r\n")
	}
	if f.user == "" || password == "" {
		return nil, usagef("SASL needs --sasl-user, and a password in $%s or --sasl-password-file", passwordVariable)
	}
	algorithm := scram.SHA512
	switch strings.ToLower(f.mechanism) {
	case "plain":
		return plain.Mechanism{Username: f.user, Password: password}, nil
	case "scram-sha-256":
		algorithm = scram.SHA256
	case "scram-sha-512":
	default:
		return nil, usagef("--sasl-mechanism must be plain, scram-sha-256 or scram-sha-512")
	}
	mechanism, err := scram.Mechanism(algorithm, f.user, password)
	if err != nil {
		// The library's error quotes the password.
		return nil, usagef("the SASL user or password holds a character that SCRAM does not allow")
	}
	return mechanism, nil
}
