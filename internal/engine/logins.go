package engine

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
)

const loginsFile = "logins.json"

// Login is a ClickHouse user and its password.
type Login struct{ User, Password string }

// logins are random and known only to whoever can read the private directory.
type logins struct{ Owner, Reader Login }

func newLogins(h home) (logins, error) {
	l := logins{Owner: Login{"owner", rand.Text()}, Reader: Login{"reader", rand.Text()}}
	data, err := json.Marshal(l)
	if err != nil {
		return l, err
	}
	return l, os.WriteFile(h.path(loginsFile), data, privateFile)
}

func readLogins(h home) (logins, error) {
	var l logins
	data, err := os.ReadFile(h.path(loginsFile))
	if err != nil {
		return l, err
	}
	return l, json.Unmarshal(data, &l)
}

func passwordHash(l Login) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(l.Password)))
}
