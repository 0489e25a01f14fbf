// The oracle asks go-eventlog whether a log replays to some registers, for
// tests/verifier/boot_oracle_test.cc.
//
// Usage: eventlog-oracle tdx|vtpm INDEX=HEX... < LOG
//
// It prints the digests of those registers' events, in order, or fails.
package main

import (
	"crypto"
	"encoding/hex"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/google/go-eventlog/register"
	"github.com/google/go-eventlog/tcg"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var registers []register.MR
	for _, argument := range os.Args[2:] {
		name, text, _ := strings.Cut(argument, "=")
		index, value := must(strconv.Atoi(name)), must(hex.DecodeString(text))
		if os.Args[1] == "tdx" {
			registers = append(registers, register.RTMR{Index: index, Digest: value})
		} else {
			registers = append(registers, register.PCR{Index: index, Digest: value, DigestAlg: crypto.SHA256})
		}
	}
	parsed := must(tcg.ParseEventLog(must(io.ReadAll(os.Stdin)), tcg.ParseOpts{AllowPadding: true}))
	for _, event := range must(parsed.Verify(registers)) {
		fmt.Printf("%x\n", event.Digest)
	}
}
