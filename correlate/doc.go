// Package correlate holds what the correlators share. Each package below it
// answers one question: actions in, incidents out, with no I/O.
package correlate
