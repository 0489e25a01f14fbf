// The oracle asks go-sev-guest and go-tdx-guest what they make of evidence, for
// tests/verifier/oracle_test.cc. It reads a line of JSON for each question and prints one for each
// answer. Both libraries get their collateral from files.
package main

import (
	"encoding/hex"
	"encoding/json"
	"log"
	"os"
	"time"
)

type question struct {
	TEE      string    `json:"tee"`
	Evidence string    `json:"evidence"` // Hexadecimal.
	At       time.Time `json:"at"`
	HostData string    `json:"host_data"` // Hexadecimal. If it is empty, any will do.
	// Paths. Without a CRL or a folder of collateral, the checks that need it are left out.
	Leaf         string `json:"leaf"`
	Intermediate string `json:"intermediate"`
	Root         string `json:"root"`
	CRL          string `json:"crl"`
	Collateral   string `json:"collateral"`
	// For a benchmark: judge it this many times more.
	Repeat int64 `json:"repeat"`
}

// fields has the names and the spelling of `verbatim verify --json`.
type fields map[string]any

type answer struct {
	Refusal     string `json:"refusal"`     // Empty if the evidence is accepted.
	Fields      fields `json:"fields"`      // Null if it was not parsed.
	Nanoseconds int64  `json:"nanoseconds"` // For each repeat.
}

var files = map[string][]byte{}

// read keeps each file, so that a benchmark times no disk.
func read(path string) []byte {
	if files[path] == nil {
		files[path] = must(os.ReadFile(path))
	}
	return files[path]
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	judges := map[string]func([]byte, question) (fields, error){"snp": judgeSNP, "tdx": judgeTDX}
	input := json.NewDecoder(os.Stdin)
	input.DisallowUnknownFields()
	for input.More() {
		var q question
		must(0, input.Decode(&q))
		evidence := must(hex.DecodeString(q.Evidence))
		roots = nil
		found, err := judges[q.TEE](evidence, q)
		a := answer{Fields: found}
		start := time.Now()
		for done := int64(1); done <= q.Repeat; done++ {
			_, err = judges[q.TEE](evidence, q)
			a.Nanoseconds = time.Since(start).Nanoseconds() / done
		}
		if err != nil {
			a.Refusal = err.Error()
		}
		must(0, json.NewEncoder(os.Stdout).Encode(a))
	}
}
