package main

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const initdataAnnotation = "io.katacontainers.config.hypervisor.cc_init_data"

var podPaths = map[string][]string{
	"Pod":        {},
	"Deployment": {"spec", "template"},
	"CronJob":    {"spec", "jobTemplate", "spec", "template"},
}

// The kind and the init-data annotation of each Pod, Deployment and CronJob that has one, as
// kubectl would send it.
func readManifest(text string) (found []string, err error) {
	utf8 := transform.NewReader(strings.NewReader(text), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	decoder := yaml.NewYAMLOrJSONDecoder(utf8, 4096)
	var visit func(runtime.Object) error
	visit = func(item runtime.Object) error {
		if list, ok := item.(runtime.Unstructured); ok && list.IsList() {
			return list.EachListItem(visit)
		}
		object := item.(*unstructured.Unstructured)
		path, runsPods := podPaths[object.GetKind()]
		if !runsPods {
			return nil
		}
		path = append(path[:len(path):len(path)], "metadata", "annotations", initdataAnnotation)
		value, _, err := unstructured.NestedFieldNoCopy(object.Object, path...)
		if text, isString := value.(string); isString && text != "" {
			found = append(found, object.GetKind(), text)
		} else if !isString && value != nil {
			return errors.New("the API server takes only a string as an annotation")
		}
		return err
	}
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, err
		}
		if len(document) == 0 || string(document) == "null" {
			continue
		}
		object, _, err := unstructured.UnstructuredJSONScheme.Decode(document, nil, nil)
		if err == nil {
			err = visit(object)
		}
		if err != nil {
			return nil, err
		}
	}
}
