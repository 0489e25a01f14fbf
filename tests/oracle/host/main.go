// Answers questions with the libraries that read a manifest before the guest does: kubectl's, and
// those of Kata's Go shim. tests/support/oracle.h describes the protocol.
package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
)

func readQuestion(input *bufio.Reader) ([]string, error) {
	var count, size int
	if _, err := fmt.Fscanf(input, "%d\n", &count); err != nil {
		return nil, err
	}
	parts := make([]string, count)
	for i := range parts {
		if _, err := fmt.Fscanf(input, "%d\n", &size); err != nil {
			return nil, err
		}
		part := make([]byte, size)
		if _, err := io.ReadFull(input, part); err != nil {
			return nil, err
		}
		parts[i] = string(part)
	}
	return parts, nil
}

func main() {
	answerers := map[string]func(string) ([]string, error){
		"annotation": readAnnotation,
		"manifest":   readManifest,
	}
	input, output := bufio.NewReader(os.Stdin), bufio.NewWriter(os.Stdout)
	for {
		question, err := readQuestion(input)
		if err != nil {
			return
		}
		parts, err := answerers[question[0]](question[1])
		parts = append([]string{"value"}, parts...)
		if err != nil {
			parts = []string{"error", err.Error()}
		}
		fmt.Fprintf(output, "%d\n", len(parts))
		for _, part := range parts {
			fmt.Fprintf(output, "%d\n%s", len(part), part)
		}
		if output.Flush() != nil {
			return
		}
	}
}
