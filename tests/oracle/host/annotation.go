package main

import (
	"compress/gzip"
	"encoding/base64"
	"io"
	"strings"

	"github.com/BurntSushi/toml"
)

// The bytes that the Go shim hashes for an annotation's value, and the algorithm that it takes.
func readAnnotation(value string) ([]string, error) {
	stream, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(value)))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(stream)
	if err != nil {
		return nil, err
	}
	var document struct {
		Version   string            `toml:"version"`
		Algorithm string            `toml:"algorithm"`
		Data      map[string]string `toml:"data"`
	}
	_, err = toml.Decode(string(text), &document)
	return []string{string(text), document.Algorithm}, err
}
